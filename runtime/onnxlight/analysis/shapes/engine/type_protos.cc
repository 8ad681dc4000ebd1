#include "onnxlight/analysis/shapes/engine/type_protos.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

template <class TensorType>
Type ReadTensorType(Type::Kind kind, const TensorType& proto, const SizeReader& read) {
  Type type = Type::Tensor(proto.elem_type());
  type.kind = kind;
  const auto rank = static_cast<size_t>(proto.shape().dim_size());
  if (!proto.has_shape() || rank > kMaxInferredRank) return type;
  type.shape.emplace().reserve(rank);
  for (const TensorShapeProto::Dimension& dim : proto.shape().dim()) {
    Size& size = type.shape->emplace_back();
    // Some exporters write -1 for "unknown".
    if (dim.has_dim_value() && dim.dim_value() >= 0) size = dim.dim_value();
    if (dim.has_dim_param()) size = read(dim.dim_param());
  }
  return type;
}

bool WriteSize(const Size& size, TensorShapeProto::Dimension& dim) {
  if (!size.is_named()) return false;
  if (size.is_number()) {
    if (dim.has_dim_value() && dim.dim_value() == size.number()) return false;
    dim.set_dim_value(size.number());
    return true;
  }
  std::string text = size.ToString();
  if (dim.dim_param() == text) return false;
  dim.set_dim_param(std::move(text));
  return true;
}

template <class TensorType>
bool WriteTensorType(const Type& type, TensorType& proto) {
  bool is_changed = type.element_type != 0 && proto.elem_type() != type.element_type;
  if (is_changed) proto.set_elem_type(type.element_type);
  if (!type.shape) return is_changed;
  is_changed |= !proto.has_shape();
  TensorShapeProto& shape = *proto.mutable_shape();
  for (int axis = 0; axis < type.rank(); ++axis) {
    auto& dim = axis < shape.dim_size() ? *shape.mutable_dim(axis) : *shape.add_dim();
    is_changed |= WriteSize((*type.shape)[axis], dim);
  }
  return is_changed;
}

}  // namespace

Type ReadType(const TypeProto& proto, const SizeReader& read) {
  switch (proto.value_case()) {
    case TypeProto::kTensorType:
      return ReadTensorType(Type::kTensor, proto.tensor_type(), read);
    case TypeProto::kSparseTensorType:
      return ReadTensorType(Type::kSparseTensor, proto.sparse_tensor_type(), read);
    case TypeProto::kSequenceType:
      return Type::Sequence(ReadType(proto.sequence_type().elem_type(), read));
    case TypeProto::kMapType:
      return Type::Map(proto.map_type().key_type(), ReadType(proto.map_type().value_type(), read));
    case TypeProto::kOptionalType:
      return Type::Optional(ReadType(proto.optional_type().elem_type(), read));
    default:
      return {};
  }
}

bool WriteType(const Type& type, TypeProto& proto) {
  switch (type.kind) {
    case Type::kTensor:
      return WriteTensorType(type, *proto.mutable_tensor_type());
    case Type::kSparseTensor:
      return WriteTensorType(type, *proto.mutable_sparse_tensor_type());
    case Type::kSequence:
      return WriteType(type.Item(), *proto.mutable_sequence_type()->mutable_elem_type());
    case Type::kOptional:
      return WriteType(type.Item(), *proto.mutable_optional_type()->mutable_elem_type());
    case Type::kMap: {
      TypeProto::Map& map = *proto.mutable_map_type();
      const bool has_new_key = type.element_type != 0 && map.key_type() != type.element_type;
      if (has_new_key) map.set_key_type(type.element_type);
      return WriteType(type.Item(), *map.mutable_value_type()) || has_new_key;
    }
    default:
      return false;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
