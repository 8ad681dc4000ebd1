#include "native/values.h"

#include <type_traits>

#include "native/arrays.h"
#include "onnxlight/core/exchange.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using core::runtime::Map;
using core::runtime::Sequence;
using core::runtime::Tensor;
using core::runtime::Value;

Tensor TensorAs(PyObject* object, int32_t type) {
  return TensorOf(Ref(AsArray(object, static_cast<tensors::DataType>(type))).get());
}

Sequence SequenceOf(PyObject* object, const TypeProto& element) {
  const Ref items(PySequence_Tuple(object));
  Sequence sequence;
  sequence.element_type = static_cast<tensors::DataType>(element.tensor_type().elem_type());
  for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(items.get()); ++index) {
    sequence.items.push_back(ValueOf(PyTuple_GET_ITEM(items.get(), index), element));
  }
  return sequence;
}

Map MapOf(PyObject* dict, const TypeProto::Map& declared) {
  const Ref copy(PyDict_Copy(dict));  // Converting a key may run code that edits the original.
  return {TensorAs(Ref(PyDict_Keys(copy.get())).get(), declared.key_type()),
          TensorAs(Ref(PyDict_Values(copy.get())).get(),
                   declared.value_type().tensor_type().elem_type())};
}

Ref ListOf(const Tensor& tensor) {
  return Ref(PyObject_CallMethod(Ref(ArrayOf(tensor)).get(), "tolist", nullptr));
}

PyObject* DictOf(const Map& map) {
  const Ref keys = ListOf(map.keys);
  const Ref values = ListOf(map.values);
  Ref dict(PyDict_New());
  for (Py_ssize_t index = 0; index < map.keys.size(); ++index) {
    Check(PyDict_SetItem(dict.get(), Checked(PyList_GetItem(keys.get(), index)),
                         Checked(PyList_GetItem(values.get(), index))));
  }
  return dict.release();
}

template <class Managed>
struct Capsule {
  static constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
  static constexpr const char* kName = kIsVersioned ? "dltensor_versioned" : "dltensor";
  static constexpr const char* kUsedName =
      kIsVersioned ? "used_dltensor_versioned" : "used_dltensor";

  static bool IsUnused(PyObject* capsule) { return PyCapsule_IsValid(capsule, kName) != 0; }
  static Managed* ContentOf(PyObject* capsule) {
    return static_cast<Managed*>(PyCapsule_GetPointer(capsule, kName));
  }

  static PyObject* New(Managed* managed) {
    PyObject* capsule = PyCapsule_New(managed, kName, [](PyObject* self) {
      if (IsUnused(self)) ContentOf(self)->deleter(ContentOf(self));
    });
    if (capsule == nullptr) managed->deleter(managed);
    return Checked(capsule);
  }

  static Tensor Take(PyObject* capsule) {
    Tensor tensor = core::runtime::FromDLPack(ContentOf(capsule));
    Check(PyCapsule_SetName(capsule, kUsedName));
    return tensor;
  }
};

}  // namespace

Value ValueOf(PyObject* object, const TypeProto& declared) {
  if (object == Py_None) return Value::None();
  if (IsArray(object)) return TensorOf(object);
  const TypeProto& type =
      declared.has_optional_type() ? declared.optional_type().elem_type() : declared;
  if (PyDict_Check(object)) return MapOf(object, type.map_type());
  if (PyList_Check(object) || PyTuple_Check(object)) {
    if (type.has_sequence_type()) return SequenceOf(object, type.sequence_type().elem_type());
    return TensorAs(object, type.tensor_type().elem_type());
  }
  // Other arrays keep their type, so that a wrong one is an error.
  if (PyObject_HasAttrString(object, "__array__") != 0) return TensorOf(object);
  if (PyNumber_Check(object) == 0 && PyUnicode_Check(object) == 0) {
    Raise(PyExc_TypeError, "an input cannot be of type %s", Py_TYPE(object)->tp_name);
  }
  return TensorAs(object, type.tensor_type().elem_type());
}

PyObject* ObjectOf(Value& value) {
  if (value.is_tensor()) return ArrayOf(value.mutable_tensor());
  if (value.is_map()) return DictOf(value.map());
  if (!value.is_sequence()) Py_RETURN_NONE;
  Ref list(PyList_New(0));
  Sequence sequence = value.sequence();
  for (Value& item : sequence.items) {
    Check(PyList_Append(list.get(), Ref(ObjectOf(item)).get()));
  }
  return list.release();
}

PyObject* NewDLPackCapsule(const Tensor& tensor, bool versioned) {
  if (!versioned) return Capsule<DLManagedTensor>::New(core::runtime::ToDLPack(tensor));
  DLManagedTensorVersioned* managed = core::runtime::ToDLPackVersioned(tensor);
  if (tensor.is_writable()) managed->flags = 0;
  return Capsule<DLManagedTensorVersioned>::New(managed);
}

Tensor TakeDLPackCapsule(PyObject* capsule) {
  Tensor tensor;
  bool is_writable = true;  // Before DLPack 1.0, a producer hands out nothing else.
  if (Capsule<DLManagedTensorVersioned>::IsUnused(capsule)) {
    const DLManagedTensorVersioned* managed = Capsule<DLManagedTensorVersioned>::ContentOf(capsule);
    tensor = Capsule<DLManagedTensorVersioned>::Take(capsule);
    is_writable = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0;
  } else if (Capsule<DLManagedTensor>::IsUnused(capsule)) {
    tensor = Capsule<DLManagedTensor>::Take(capsule);
  } else {
    Raise(PyExc_TypeError, "expected an unused DLPack capsule, got %R", capsule);
  }
  // The producer's deleter may run Python code, so it must wait as the release of any object does.
  const Ref owner(NewOwner(tensor));
  void* data = const_cast<void*>(tensor.bytes());
  const Tensor taken =
      Tensor::BorrowWritable(tensor.type(), tensor.shape(), data, Hold(owner.get()));
  return is_writable ? taken : taken.ReadOnly();
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
