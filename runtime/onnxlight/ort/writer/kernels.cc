#include "onnxlight/ort/writer/kernels.h"

#include <algorithm>

#include "onnxlight/ort/writer/expansions.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

// The table has the types of each constraint, but not which go together. The kernels of these want
// one floating-point type for all inputs.
bool TakesOneFloatType(const ops::Operator& op) {
  return op.domain.empty() &&
         (op.name == "Attention" || op.name == "LayerNormalization" ||
          op.name == "RMSNormalization" || op.name == "SimplifiedLayerNormalization");
}

bool MixesFloatTypes(const ir::Node& node, bool widened) {
  int32_t first = 0;
  for (const ir::Value* input : node.inputs()) {
    int32_t type = input != nullptr ? input->data_type() : 0;
    if (!IsHalf(type) && type != tensors::kFloat && type != tensors::kDouble) continue;
    if (widened && IsHalf(type)) type = tensors::kFloat;
    if (first == 0) first = type;
    if (type != first) return true;
  }
  return false;
}

// With `widened`, as if its 16-bit floats were floats.
bool HasKernel(const ir::Node& node, const ops::Operator& op, bool widened) {
  if (!op.Is(ops::kOnnxruntimeKernel)) return false;
  if (TakesOneFloatType(op) && MixesFloatTypes(node, widened)) return false;
  // As in onnxruntime, the first value of each constraint decides.
  std::vector<bool> is_decided(op.constraints.size());
  const auto fits = [&](const ir::Value* value, const ops::Parameter& parameter) {
    if (value == nullptr || is_decided[parameter.constraint]) return true;
    is_decided[parameter.constraint] = true;
    const ops::TypeSet& taken = op.constraints[parameter.constraint].onnxruntime_types;
    if (taken.empty()) return true;
    return widened && IsHalf(value->data_type()) ? taken.Has(tensors::kFloat)
                                                 : taken.Admits(*value->type());
  };
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!fits(node.input(i), *op.Input(i))) return false;
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (!fits(node.output(i), *op.Output(i))) return false;
  }
  return true;
}

bool UsesBfloat16(const ir::Node& node) {
  const auto is_bfloat16 = [](const ir::Value* value) {
    return value != nullptr && value->data_type() == tensors::kBfloat16;
  };
  return std::ranges::any_of(node.inputs(), is_bfloat16) ||
         std::ranges::any_of(node.outputs(), is_bfloat16);
}

[[noreturn]] void FailOperator(const ir::Node& node) {
  wire::Fail(wire::kUnsupported, {node.Describe(), ": onnxruntime has no such operator in opset ",
                                  node.opset(), " of the domain ", utils::Quoted(node.domain())});
}

}  // namespace

std::vector<ir::Node*> AllNodes(ir::Model& model) {
  std::vector<ir::Node*> nodes;
  for (const ir::Graph* graph : model.graph().graphs()) {
    nodes.insert(nodes.end(), graph->nodes().begin(), graph->nodes().end());
  }
  return nodes;
}

const ops::Operator& OperatorOf(const ir::Node& node) {
  const ops::Operator* op = ops::FindOperator(node.domain(), node.op_type(), node.opset());
  if (op == nullptr) FailOperator(node);
  if ((!node.inputs().empty() && op->Input(node.inputs().size() - 1) == nullptr) ||
      (!node.outputs().empty() && op->Output(node.outputs().size() - 1) == nullptr)) {
    wire::Fail(wire::kBadModel,
               {node.Describe(), ": it has more inputs or outputs than its operator takes"});
  }
  return *op;
}

void AddDefaults(ir::Node& node, const ops::Operator& op) {
  for (const ops::AttributeSpec& spec : op.attributes) {
    if (!spec.default_value || node.attribute(spec.name) != nullptr) continue;
    node.SetAttribute(ir::Attribute(*spec.default_value));
  }
}

Support SupportOf(const ir::Node& node) {
  const ops::Operator& op = OperatorOf(node);
  if (!op.Is(ops::kOnnxruntimeSchema)) FailOperator(node);
  const bool is_function = op.Is(ops::kFunction) || IsFunctionInOnnxruntime(op);
  if (op.Is(ops::kDeprecated) && !is_function) {
    wire::Fail(wire::kBadModel, {node.Describe(), ": it was removed in opset ", op.since_version});
  }
  if (node.Is("Constant")) {
    wire::Fail(wire::kBadModel, {node.Describe(), ": it needs one value and one output"});
  }
  if (HasKernel(node, op, false)) return Support::kAsItIs;
  // onnxruntime casts float16 itself, but bfloat16 only where the body of a function does.
  const bool may_widen = is_function || !UsesBfloat16(node);
  if (may_widen && HasKernel(node, op, true)) return Support::kWiden;
  return is_function ? Support::kExpand : Support::kAsItIs;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
