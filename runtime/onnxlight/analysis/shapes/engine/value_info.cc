// Writes what inference found into a model.
#include "onnxlight/analysis/shapes.h"
#include "onnxlight/analysis/shapes/engine/declarations.h"
#include "onnxlight/analysis/shapes/engine/type_protos.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// Other tools refuse a declaration without an element type.
bool HasElementType(const Type& type) {
  return type.item != nullptr ? HasElementType(*type.item) : type.element_type != 0;
}

}  // namespace

// A number where the size follows the inputs was written before they were made dynamic.
bool IsOutdated(const Type& type, const ir::Value& value) {
  return value.type() != nullptr && CompareWithDeclared(type, *value.type()) != Agreement::kAgrees;
}

bool Declare(const Type& type, ir::Value& value) {
  if (!HasElementType(type)) return false;
  const bool is_outdated = IsOutdated(type, value);
  TypeProto& declared = *value.mutable_info().mutable_type();
  if (is_outdated) declared.Clear();
  if (!WriteType(type, declared)) return false;
  // This also brings up to date the value's other declarations, as an output and in value_info.
  value.set_type(std::move(declared));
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
