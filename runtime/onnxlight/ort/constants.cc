#include "onnxlight/ort/constants.h"

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

template <class T>
TensorProto Scalar(const T& value) {
  return tensors::MakeTensor<T>("", {}, {value});
}

template <class List>
TensorProto Vector(const List& list) {
  return tensors::MakeTensor<typename List::value_type>("", {list.size()},
                                                        {list.begin(), list.end()});
}

TensorProto TakeValue(AttributeProto& value) {
  const std::string& name = value.name();
  if (name == "value") return std::move(*value.mutable_t());
  if (name == "value_float") return Scalar(value.f());
  if (name == "value_int") return Scalar(value.i());
  if (name == "value_string") return Scalar(value.s());
  if (name == "value_floats") return Vector(value.floats());
  if (name == "value_ints") return Vector(value.ints());
  if (name == "value_strings") return Vector(value.strings());
  wire::Fail({"its attribute ", utils::Quoted(name), " is no value"});
}

}  // namespace

void LiftConstant(NodeProto& node, GraphProto& graph, Scope& scope) {
  if (node.attribute_size() != 1 || node.output_size() != 1) {
    wire::Fail({"it needs one attribute and one output"});
  }
  const std::string& name = node.output(0);
  if (name.empty()) return;
  AttributeProto& value = *node.mutable_attribute(0);
  if (value.name() == "sparse_value") {
    SparseTensorProto& sparse = *graph.add_sparse_initializer() =
        std::move(*value.mutable_sparse_tensor());
    sparse.mutable_values()->set_name(name);
    scope.DefineInitializer(name, sparse.values().data_type(), sparse.dims());
  } else {
    TensorProto& tensor = *graph.add_initializer() = TakeValue(value);
    tensor.set_name(name);
    scope.DefineInitializer(name, tensor.data_type(), tensor.dims());
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
