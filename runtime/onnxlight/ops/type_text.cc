#include "onnxlight/ops/type_text.h"

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

template <class Shaped>
std::string ShapedText(const Shaped& type, size_t longest_name) {
  std::string text = tensors::NameOf(type.elem_type());
  if (!type.has_shape()) return text;
  text += '[';
  for (const TensorShapeProto::Dimension& dim : type.shape().dim()) {
    if (&dim != &type.shape().dim(0)) text += ',';
    if (dim.has_dim_value()) {
      text += std::to_string(dim.dim_value());
    } else {
      const bool is_shown = !dim.dim_param().empty() && dim.dim_param().size() <= longest_name;
      text += is_shown ? dim.dim_param() : "?";
    }
  }
  return text + ']';
}

}  // namespace

std::string TypeText(const TypeProto& type, size_t longest_name) {
  switch (type.value_case()) {
    case TypeProto::kTensorType:
      return ShapedText(type.tensor_type(), longest_name);
    case TypeProto::kSparseTensorType:
      return "sparse " + ShapedText(type.sparse_tensor_type(), longest_name);
    case TypeProto::kSequenceType:
      return "sequence<" + TypeText(type.sequence_type().elem_type(), longest_name) + ">";
    case TypeProto::kOptionalType:
      return "optional<" + TypeText(type.optional_type().elem_type(), longest_name) + ">";
    case TypeProto::kMapType:
      return "map<" + tensors::NameOf(type.map_type().key_type()) + "," +
             TypeText(type.map_type().value_type(), longest_name) + ">";
    case TypeProto::VALUE_NOT_SET:
      return "?";
    default:
      return "opaque";
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
