#include "onnxlight/core/type_check.h"

#include "onnxlight/ops/type_text.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

bool FitsElements(DataType elements, int32_t type) { return type == 0 || elements == type; }

template <class Shaped>
bool FitsTensor(const Value& value, const Shaped& type) {
  if (!value.is_tensor() || !FitsElements(value.element_type(), type.elem_type())) return false;
  if (!type.has_shape()) return true;
  const Shape& shape = value.shape();
  if (shape.rank() != type.shape().dim_size()) return false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    // Some exporters write -1 for a dimension that is free.
    const TensorShapeProto::Dimension& dim = type.shape().dim(axis);
    if (dim.has_dim_value() && dim.dim_value() >= 0 && dim.dim_value() != shape[axis]) return false;
  }
  return true;
}

bool FitsMap(const Value& value, const TypeProto::Map& type) {
  if (!value.is_map()) return false;
  const Map& map = value.map();
  return FitsElements(map.keys.type(), type.key_type()) &&
         (map.keys.empty() ||
          FitsElements(map.values.type(), type.value_type().tensor_type().elem_type()));
}

}  // namespace

const Value* FindMisfit(const Value& value, const TypeProto& type) {
  switch (type.value_case()) {
    case TypeProto::kTensorType:
      return FitsTensor(value, type.tensor_type()) ? nullptr : &value;
    case TypeProto::kSparseTensorType:
      return FitsTensor(value, type.sparse_tensor_type()) ? nullptr : &value;
    case TypeProto::kMapType:
      return FitsMap(value, type.map_type()) ? nullptr : &value;
    case TypeProto::kOptionalType:
      return value.is_none() ? nullptr : FindMisfit(value, type.optional_type().elem_type());
    case TypeProto::kSequenceType: {
      if (!value.is_sequence()) return &value;
      // Exporters declare one shape for items that differ, and onnxruntime does not mind.
      TypeProto item_type = type.sequence_type().elem_type();
      if (item_type.has_tensor_type()) item_type.mutable_tensor_type()->clear_shape();
      for (const Value& item : value.sequence().items) {
        if (const Value* misfit = FindMisfit(item, item_type)) return misfit;
      }
      return nullptr;
    }
    default:
      return nullptr;
  }
}

std::string TypeText(const TypeProto& type, size_t longest_name) {
  return ops::TypeText(type, longest_name);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
