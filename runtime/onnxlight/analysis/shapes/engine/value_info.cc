// Writes what inference found into a model.
#include "onnxlight/analysis/shapes.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

template <class TensorType>
void OverlayTensor(const TensorType& found, TensorType& declared) {
  if (found.elem_type() != 0) declared.set_elem_type(found.elem_type());
  if (!found.has_shape()) return;
  if (!declared.has_shape() || declared.shape().dim_size() != found.shape().dim_size()) {
    *declared.mutable_shape() = found.shape();
  }
  for (int axis = 0; axis < found.shape().dim_size(); ++axis) {
    const TensorShapeProto::Dimension& dim = found.shape().dim(axis);
    TensorShapeProto::Dimension& old = *declared.mutable_shape()->mutable_dim(axis);
    if (dim.has_dim_value()) old.set_dim_value(dim.dim_value());
    if (dim.has_dim_param()) old.set_dim_param(dim.dim_param());
  }
}

// Field by field, so that denotations and the names of unknown sizes stay.
void Overlay(const TypeProto& found, TypeProto& declared) {
  if (found.has_tensor_type()) {
    OverlayTensor(found.tensor_type(), *declared.mutable_tensor_type());
  } else if (found.has_sparse_tensor_type()) {
    OverlayTensor(found.sparse_tensor_type(), *declared.mutable_sparse_tensor_type());
  } else if (found.has_sequence_type()) {
    Overlay(found.sequence_type().elem_type(),
            *declared.mutable_sequence_type()->mutable_elem_type());
  } else if (found.has_optional_type()) {
    Overlay(found.optional_type().elem_type(),
            *declared.mutable_optional_type()->mutable_elem_type());
  } else if (found.has_map_type()) {
    if (found.map_type().key_type() != 0) {
      declared.mutable_map_type()->set_key_type(found.map_type().key_type());
    }
    Overlay(found.map_type().value_type(), *declared.mutable_map_type()->mutable_value_type());
  }
}

// Other tools refuse a declaration without an element type.
bool HasElementType(const Type& type) {
  return type.item != nullptr ? HasElementType(*type.item) : type.element_type != 0;
}

}  // namespace

bool IsOutdated(const Type& type, const ir::Value& value) {
  if (value.type() == nullptr) return false;
  const Type declared = Type::FromProto(*value.type());
  if (TypesConflict(declared, type) || ShapesConflict(declared, type)) return true;
  // A number where the size follows the inputs was written before they were made dynamic.
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Size size = type.size(axis);
    if (size.is_named() && !size.is_number() && declared.size(axis).is_number()) return true;
  }
  return false;
}

bool Declare(const Type& type, ir::Value& value) {
  const TypeProto* old = value.type();
  if (!HasElementType(type)) return false;
  TypeProto proto = type.ToProto();
  if (old != nullptr && !IsOutdated(type, value)) {
    TypeProto merged = *old;
    Overlay(proto, merged);
    proto = std::move(merged);
  }
  if (old != nullptr && *old == proto) return false;
  value.set_type(std::move(proto));
  return true;
}

size_t WriteValueInfo(const Shapes& shapes, ir::Model& model) {
  size_t changed = 0;
  const auto declare = [&](const std::vector<ir::Value*>& values) {
    for (ir::Value* value : values) changed += value != nullptr && Declare(shapes[value], *value);
  };
  for (const ir::Graph* graph : model.graph().graphs()) {
    if (graph->owner() != nullptr) declare(graph->inputs());
    for (const ir::Node* node : graph->nodes()) declare(node->outputs());
  }
  return changed;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
