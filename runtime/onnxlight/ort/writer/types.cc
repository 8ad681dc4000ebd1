#include "onnxlight/ort/writer/types.h"

#include <algorithm>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using analysis::Type;
using utils::Quoted;

bool IsComplete(const Type& type) {
  if (type.kind == Type::kSequence) return IsComplete(type.Item());
  if (type.kind == Type::kMap) return type.element_type != 0 && IsComplete(type.Item());
  return type.kind == Type::kTensor ? type.element_type != 0 : type.kind != Type::kUnknown;
}

// Null if the format holds the type.
const char* ForeignKindIn(const TypeProto& type) {
  if (type.has_sequence_type()) return ForeignKindIn(type.sequence_type().elem_type());
  if (type.has_map_type()) return ForeignKindIn(type.map_type().value_type());
  if (type.has_optional_type()) return "optional";
  if (type.has_sparse_tensor_type()) return "sparse";
  return type.has_opaque_type() ? "opaque" : nullptr;
}

[[noreturn]] void FailAt(const ir::Value& value, wire::Blame blame, const std::string& cause) {
  if (value.producer() == nullptr) wire::Fail(blame, {cause});
  wire::Fail(blame, {value.producer()->Describe(), ": ", cause});
}

void RequireHeld(const ir::Value& value) {
  const char* kind = value.type() != nullptr ? ForeignKindIn(*value.type()) : nullptr;
  if (kind == nullptr) return;
  FailAt(value, wire::kUnsupported,
         wire::Concat({"the type of ", Quoted(value.name()), " is ", kind,
                       ", which the .ort format cannot hold"}));
}

[[noreturn]] void FailUnknown(const ir::Value& value, const analysis::Shapes& shapes) {
  const auto& faults = shapes.faults();
  const auto fault = std::ranges::find(faults, value.producer(), &analysis::ShapeFault::node);
  const bool has_cause = value.producer() != nullptr && fault != faults.end();
  FailAt(value, has_cause ? wire::kBadModel : wire::kUnsupported,
         wire::Concat({"the type of ", Quoted(value.name()), " cannot be derived; ",
                       has_cause ? fault->message : "declare it in the graph"}));
}

// onnxruntime makes a sparse one dense.
TypeProto TypeOfInitializer(const ir::Value& value) {
  const SparseTensorProto* sparse = value.sparse_initializer();
  const TensorProto& tensor = sparse != nullptr ? sparse->values() : *value.initializer();
  const auto& dims = sparse != nullptr ? sparse->dims() : tensor.dims();
  return ir::TensorType(tensor.data_type(), ir::Shape(dims.begin(), dims.end()));
}

void DeclareType(ir::Value& value, const analysis::Shapes& shapes) {
  const bool is_stored = value.initializer() != nullptr || value.sparse_initializer() != nullptr;
  const Type declared = value.type() != nullptr ? Type::FromProto(*value.type()) : Type();
  if (is_stored && !(value.is_input() && IsComplete(declared))) {
    return value.set_type(TypeOfInitializer(value));
  }
  RequireHeld(value);
  const Type& inferred = shapes[&value];
  if (analysis::TypesConflict(declared, inferred)) {
    FailAt(
        value, wire::kBadModel,
        wire::Concat({Quoted(value.name()), " is declared as ", declared.WithoutShapes().ToString(),
                      ", but is ", inferred.WithoutShapes().ToString()}));
  }
  if (IsComplete(declared)) return;
  if (!IsComplete(inferred)) FailUnknown(value, shapes);
  value.set_type(inferred.WithoutShapes().ToProto());
  RequireHeld(value);
}

// Only numbers, since onnxruntime lets values whose sizes have equal names share memory.
void DeclareShape(ir::Value& value, const Type& inferred) {
  if (!inferred.shape || value.data_type() == 0 || value.shape()) return;
  ir::Shape shape;
  for (const analysis::Size& size : *inferred.shape) {
    shape.push_back(size.is_number() ? ir::Dim(size.number()) : ir::Dim());
  }
  value.set_type(ir::TensorType(value.data_type(), shape));
}

// A full build of onnxruntime infers these as it loads, but a minimal one cannot.
void DeclareShapesOfBody(const ir::Graph& body, const analysis::Shapes& shapes) {
  const std::vector<ir::Value*> outputs = body.outputs();
  size_t first_stacked = 0;
  if (body.owner()->Is("Loop")) {
    // The count of trips and the condition.
    for (size_t i = 0; i < 2 && i < body.inputs().size(); ++i) {
      DeclareShape(*body.inputs()[i], Type::Tensor(0, analysis::Sizes()));
    }
    first_stacked = std::max<size_t>(body.inputs().size(), 1) - 1;
  } else if (!body.owner()->Is("Scan")) {
    return;
  }
  for (size_t i = first_stacked; i < outputs.size(); ++i) {
    DeclareShape(*outputs[i], shapes[outputs[i]]);
  }
}

// In the order of a run, so that an error names the first value without a type.
void DeclareTypesIn(const ir::Graph& graph, const analysis::Shapes& shapes) {
  for (ir::Value* value : graph.inputs()) DeclareType(*value, shapes);
  for (ir::Value* value : graph.initializers()) DeclareType(*value, shapes);
  for (const ir::Node* node : graph.TopologicalOrder()) {
    for (const ir::Graph* subgraph : node->subgraphs()) {
      DeclareTypesIn(*subgraph, shapes);
      DeclareShapesOfBody(*subgraph, shapes);
    }
    for (ir::Value* value : node->outputs()) {
      if (value != nullptr) DeclareType(*value, shapes);
    }
  }
}

}  // namespace

std::vector<ir::Value*> ValuesOf(const ir::Graph& graph) {
  std::vector<ir::Value*> values = graph.initializers();
  std::erase_if(values, [](const ir::Value* value) { return value->is_input(); });
  values.insert(values.begin(), graph.inputs().begin(), graph.inputs().end());
  for (const ir::Node* node : graph.nodes()) {
    for (ir::Value* value : node->outputs()) {
      if (value != nullptr) values.push_back(value);
    }
  }
  return values;
}

analysis::Shapes DeclareTypes(ir::Model& model) {
  analysis::InferenceOptions options = analysis::InferenceOptions::ForEveryRun();
  options.declarations = analysis::InferenceOptions::kElementTypes;
  analysis::Shapes shapes(model, std::move(options));
  DeclareTypesIn(model.graph(), shapes);
  return shapes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
