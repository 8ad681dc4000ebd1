// TensorProto to and from arrays, and the class behind OrtValue.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "native/arrays.h"
#include "native/bindings.h"
#include "native/values.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/wire/reflection.h"
#include "onnxlight/workbench/hosted/owned_values.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using core::runtime::Tensor;
using core::runtime::Value;
using Sizes = std::vector<int64_t>;

void CollectTensors(MessageObject& object, bool only_initializers, std::vector<Ref>& found) {
  for (const Field& field : object.of->fields) {
    const int count =
        field.message_class != nullptr ? wire::CountValues(*object.message, *field.entry) : 0;
    if (count == 0 || !field.entry->message().Is(wire::kHoldsBlob)) continue;
    const bool holds_tensors = field.entry->message().Is(wire::kIsTensor);
    if (holds_tensors && only_initializers && field.descriptor->name() != "initializer") continue;
    const Ref child(ChildOf(object, field));
    for (int index = 0; index < count; ++index) {
      Ref item(field.entry->is_repeated()
                   ? ElementOf(*static_cast<RepeatedObject*>(child.get()), index)
                   : Py_NewRef(child.get()));
      if (holds_tensors) {
        found.push_back(std::move(item));
      } else {
        CollectTensors(*static_cast<MessageObject*>(item.get()), only_initializers, found);
      }
    }
  }
}

nb::list TensorsIn(nb::handle message, bool only_initializers) {
  std::vector<Ref> found;
  CollectTensors(AsMessage(message.ptr()), only_initializers, found);
  nb::list list;
  for (const Ref& tensor : found) list.append(nb::handle(tensor.get()));
  return list;
}

// The object is released when the last holder of the payload lets go.
void TieToPayload(nb::handle tensor, nb::handle object) {
  MessageObject& found = AsMessage(tensor.ptr(), ClassOf(TensorProto::default_instance()));
  const wire::FieldEntry& field = *TensorProto::_table.Find(wire::kRawDataNumber);
  auto* payload = static_cast<utils::ByteSpan*>(wire::MutableValue(Writable(found), field));
  payload->AddCleanup([held = Hold(object.ptr())] {});
}

bool FillsItsShape(nb::handle message) {
  const auto& tensor = Peek<TensorProto>(message);
  try {
    if (tensor.data_type() == tensors::kString) {
      tensors::ReadStrings(tensor);
    } else {
      tensors::RawBytes(tensor);
    }
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

// Of the singular field that holds the message; empty for a root or an element.
const char* FieldNameOf(nb::handle message) {
  const Field* field = AsMessage(message.ptr()).field;
  return field != nullptr ? field->name() : "";
}

tensors::DataType TypeNumbered(int number) {
  if (tensors::InfoOf(number).category == tensors::Category::kUnknown) {
    Raise(PyExc_ValueError, "ONNX has no element type %d", number);
  }
  return static_cast<tensors::DataType>(number);
}

Value Zeros(int type, const Sizes& shape) {
  Tensor tensor(TypeNumbered(type), shape);
  tensor.Zero();
  return tensor;
}

// As in onnxruntime, the caller answers for the memory.
Value AtAddress(int type, const Sizes& shape, uintptr_t address) {
  if (type == tensors::kString) Raise(PyExc_ValueError, "strings cannot be bound by their address");
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is how the API takes memory
  return Tensor::BorrowWritable(TypeNumbered(type), shape, reinterpret_cast<void*>(address));
}

void Overwrite(Value& target, const Value& source) {
  if (target.element_type() != source.element_type() || target.shape() != source.shape()) {
    wire::Fail(wire::kBadInput, {"cannot update ", target.Describe(), " from ", source.Describe()});
  }
  workbench::CopyElements(source.tensor(), target.mutable_tensor());
}

const char* KindOf(const Value& value) {
  if (value.is_tensor()) return "tensor";
  if (value.is_sequence()) return "seq";
  return value.is_map() ? "map" : "none";
}

std::string TypeNameOf(const Value& value) {
  if (value.is_tensor()) return "tensor(" + tensors::NameOf(value.element_type()) + ")";
  if (value.is_map()) {
    return wire::Concat({"map(", tensors::NameOf(value.map().keys.type()), ",",
                         TypeNameOf(value.map().values), ")"});
  }
  const core::runtime::Sequence& sequence = value.sequence();
  if (sequence.items.empty()) return "seq(tensor(" + tensors::NameOf(sequence.element_type) + "))";
  return "seq(" + TypeNameOf(sequence.items[0]) + ")";
}

void AddValues(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def(nb::init<const Value&>())
      .def_static("of_array", [](nb::handle array) { return Value(TensorOf(array.ptr())); })
      .def_static("of_capsule",
                  [](nb::handle capsule) { return Value(TakeDLPackCapsule(capsule.ptr())); })
      .def_static("of_message",
                  [](nb::handle tensor) {
                    return Value(core::runtime::FromProto(Peek<TensorProto>(tensor)));
                  })
      .def_static("none", Value::None)
      .def_static("zeros", Zeros)
      .def_static("at_address", AtAddress)
      .def("kind", KindOf)
      .def("data_type", TypeNameOf)
      .def("element_type", [](const Value& self) { return int{self.element_type()}; })
      .def("shape",
           [](const Value& self) { return Sizes(self.shape().begin(), self.shape().end()); })
      .def("data_ptr",
           [](Value& self) { return reinterpret_cast<uintptr_t>(self.mutable_tensor().address()); })
      .def("tensor_size_in_bytes", [](const Value& self) { return self.tensor().byte_size(); })
      .def("copied", [](const Value& self) { return Value(workbench::CopyOf(self.tensor())); })
      .def("reinterpreted",
           [](const Value& self, int type) {
             return Value(self.tensor().Reinterpreted(TypeNumbered(type)));
           })
      .def("overwrite", Overwrite)
      .def("to_object", [](Value& self) { return nb::steal(ObjectOf(self)); })
      .def("to_message",
           [](const Value& self) { return ToPython(core::runtime::ToProto(self.tensor())); })
      .def("to_capsule", [](Value& self, bool versioned) {
        return nb::steal(NewDLPackCapsule(self.mutable_tensor(), versioned));
      });
}

}  // namespace

void AddTensors(nb::module_& module) {
  AddValues(module);
  module.def("to_array",
             [](nb::handle tensor) { return nb::steal(ArrayOf(Peek<TensorProto>(tensor))); });
  module.def("type_of_dtype", [](nb::handle dtype) { return int{TypeOfDtype(dtype.ptr())}; });
  module.def("type_name", [](int type) { return tensors::NameOf(type); });
  module.def("tensors_in", TensorsIn);
  module.def("payload_size",
             [](nb::handle tensor) { return Peek<TensorProto>(tensor).raw_data().size(); });
  module.def("fills_its_shape", FillsItsShape);
  module.def("field_name_of", FieldNameOf);
  module.def("tie_to_payload", TieToPayload);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
