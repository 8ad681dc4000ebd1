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

template <class TensorType>
void WriteTensorType(const Type& type, const SizeWriter& write, TensorType& proto) {
  if (type.element_type != 0) proto.set_elem_type(type.element_type);
  if (!type.shape) return;
  TensorShapeProto& shape = *proto.mutable_shape();
  for (const Size& size : *type.shape) {
    TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (size.is_number()) {
      dim.set_dim_value(size.number());
    } else if (size.is_named()) {
      dim.set_dim_param(write(size));
    }
  }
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

TypeProto WriteType(const Type& type, const SizeWriter& write) {
  TypeProto proto;
  switch (type.kind) {
    case Type::kTensor:
      WriteTensorType(type, write, *proto.mutable_tensor_type());
      break;
    case Type::kSparseTensor:
      WriteTensorType(type, write, *proto.mutable_sparse_tensor_type());
      break;
    case Type::kSequence:
      *proto.mutable_sequence_type()->mutable_elem_type() = WriteType(type.Item(), write);
      break;
    case Type::kMap:
      proto.mutable_map_type()->set_key_type(type.element_type);
      *proto.mutable_map_type()->mutable_value_type() = WriteType(type.Item(), write);
      break;
    case Type::kOptional:
      *proto.mutable_optional_type()->mutable_elem_type() = WriteType(type.Item(), write);
      break;
    case Type::kUnknown:
      break;
  }
  return proto;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
