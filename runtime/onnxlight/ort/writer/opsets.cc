#include "onnxlight/ort/writer/opsets.h"

#include <algorithm>
#include <map>

#include "onnxlight/ir/opset_change.h"
#include "onnxlight/ort/writer/kernels.h"
#include "onnxlight/ort/writer/steps.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

// The name of the input that took the place of an attribute.
std::string_view InputNameFor(std::string_view attribute) {
  if (attribute == "value") return "constant_value";
  return attribute == "k" ? "K" : attribute;
}

// Clip and Pad once took as floats what they now take in the type of their input.
bool HasFloatsToMove(const ir::Node& node, int64_t own, int64_t opset) {
  return (node.Is("Clip") || node.Is("Pad")) && own < 11 && opset >= 11;
}

// Many attributes became inputs: axes, pads, the bounds of Clip and Slice.
void MoveAttributesToInputs(ir::Node& node, int64_t own, const ops::Operator& to) {
  const bool casts_floats = HasFloatsToMove(node, own, node.opset());
  Steps out(node);
  for (const ir::Attribute& attribute : std::vector(node.attributes())) {
    const auto input =
        std::ranges::find(to.inputs, InputNameFor(attribute.name()), &ops::Parameter::name);
    if (to.Attribute(attribute.name()) != nullptr || input == to.inputs.end()) continue;
    const AttributeProto& given = attribute.proto();
    ir::Value* value = nullptr;
    if (attribute.type() == AttributeProto::INTS) {
      value = out.Integers({given.ints().begin(), given.ints().end()});
    } else if (attribute.type() == AttributeProto::INT) {
      value = node.Is("TopK") ? out.Integers({given.i()}) : out.Integer(given.i());
    } else if (attribute.type() == AttributeProto::FLOAT) {
      value = out.Real(given.f(), tensors::kFloat);
      if (casts_floats) value = out.Add("CastLike", {value, out.Input(0)});
    } else {
      continue;
    }
    node.SetInput(input - to.inputs.begin(), value);
    node.RemoveAttribute(attribute.name());
  }
}

// Before opset 13, the axes from `axis` on form one row.
void SpellOutRows(ir::Node& node) {
  Steps out(node);
  ir::Value* rows = out.Add("Flatten", {out.Input(0)}, {{"axis", node.Int("axis", 1)}});
  out.Finish(
      {out.Add("Reshape", {out.Add(node.op_type(), {rows}), out.Add("Shape", {out.Input(0)})})});
}

// From opset `own` to the one that the model now has, which is no older than its operator.
void Upgrade(ir::Node& node, int64_t own) {
  const int64_t opset = node.opset();
  const std::string conflict = ir::OpsetConflict(node, own, opset);
  if (conflict.empty()) return;
  if (node.Is("Softmax") || node.Is("LogSoftmax") || node.Is("Hardmax")) return SpellOutRows(node);
  const ops::Operator* from = ops::FindOperator(node.domain(), node.op_type(), own);
  const ops::Operator* to = ops::FindOperator(node.domain(), node.op_type(), opset);
  bool is_equal = to != nullptr && !to->Is(ops::kDeprecated);
  if (is_equal) {
    if (!node.Is("Clip")) AddDefaults(node, *from);  // Its bounds default to those of float.
    MoveAttributesToInputs(node, own, *to);
    if (node.Is("Split") && opset >= 18 && node.input(1) == nullptr) {
      node.SetAttribute({"num_outputs", node.outputs().size()});
    }
    is_equal = node.Is("Split") || ir::OpsetConflict(node, own, opset).empty();
  }
  if (!is_equal) {
    wire::Fail(wire::kUnsupported, {node.Describe(), " is of opset ", own,
                                    ", but with its functions inlined the model ", "needs opset ",
                                    opset, ", where ", conflict});
  }
}

// What the newest versions allow and the table does not tell. Empty if the node uses none of it.
std::string_view NewFeatureOf(const ir::Node& node, const analysis::Shapes& shapes) {
  if (node.Is("Gemm") && shapes[node.input(0)].rank() != 2) {
    return "its first input must be known to have rank 2";
  }
  const bool is_scatter = node.Is("ScatterND") || node.Is("ScatterElements");
  if (is_scatter && node.String("reduction") == "mean") return "it has no reduction \"mean\"";
  return {};
}

void Downgrade(ir::Node& node, int64_t opset, const analysis::Shapes& shapes) {
  const ops::Operator& from = OperatorOf(node);
  const ops::Operator* to = ops::FindOperator(node.domain(), node.op_type(), opset);
  if (to == &from) return;
  for (const ops::AttributeSpec& spec : from.attributes) {
    const ir::Attribute* given = node.attribute(spec.name);
    const bool is_default = given != nullptr && given->proto() == spec.default_value;
    if (is_default && to != nullptr && to->Attribute(spec.name) == nullptr) {
      node.RemoveAttribute(spec.name);
    }
  }
  std::string conflict = ir::OpsetConflict(node, opset);
  if (conflict.empty()) conflict = NewFeatureOf(node, shapes);
  if (conflict.empty()) return;
  wire::Fail(wire::kUnsupported, {node.Describe(), " is of opset ", node.opset(),
                                  ", but onnxruntime's newest is ", opset, ", where ", conflict});
}

}  // namespace

void ShareOneOpset(ir::Model& model,
                   const std::unordered_map<const ir::Node*, int64_t>& own_opsets) {
  if (own_opsets.empty()) return;
  std::vector<std::pair<ir::Node*, int64_t>> nodes;
  for (ir::Node* node : AllNodes(model)) {
    const auto found = own_opsets.find(node);
    nodes.emplace_back(node, found != own_opsets.end() ? found->second : node->opset());
  }
  for (const auto& [node, own] : nodes) {
    const ops::Operator* op = ops::FindOperator(node->domain(), node->op_type(), own);
    if (op == nullptr) continue;
    // What an opset past the table's means is not known, so it stays, to be refused.
    const int64_t needed = own > ops::NewestOpset(op->domain) ? own : op->since_version;
    if (needed > node->opset()) model.SetOpset(op->domain, needed);
  }
  constexpr int64_t kOpsetOfCastLike = 15;
  for (const auto& [node, own] : nodes) {
    if (HasFloatsToMove(*node, own, node->opset()) && node->opset() < kOpsetOfCastLike) {
      model.SetOpset("", kOpsetOfCastLike);
    }
  }
  for (const auto& [node, own] : nodes) Upgrade(*node, own);
}

void SettleImports(ir::Model& model) {
  std::map<std::string, int64_t, std::less<>> opsets;
  for (const OperatorSetIdProto& import : model.metadata().opset_imports) {
    opsets.emplace(ops::NormalDomain(import.domain()), model.graph().opset(import.domain()));
  }
  const std::vector<ir::Node*> nodes = AllNodes(model);
  for (const ir::Node* node : nodes) {
    const ops::Domain* domain = ops::FindDomain(node->domain());
    if (domain == nullptr) continue;
    // onnxruntime imports these itself.
    if (!domain->name.empty()) opsets.emplace(domain->name, domain->newest_opset);
    const auto opset = opsets.find(domain->name);
    if (opset == opsets.end()) {
      wire::Fail(wire::kBadModel, {node->Describe(), ": the model imports no opset for it"});
    }
    if (opset->second > domain->newest_opset) {
      wire::Fail(wire::kUnsupported,
                 {node->Describe(), ": its opset is ", opset->second,
                  ", but the newest that can be written is ", domain->newest_opset});
    }
  }
  // For our casts and expansions; and onnxruntime may bring in its own operators as it loads.
  constexpr int64_t kOpsetOfAddedNodes = 21;
  opsets.emplace("", kOpsetOfAddedNodes);
  opsets.emplace(ops::kMicrosoftDomain, 1);
  model.metadata().opset_imports.Clear();
  for (const auto& [domain, version] : opsets) model.SetOpset(domain, version);
  for (const ir::Node* node : nodes) OperatorOf(*node);
}

void LimitOpsets(ir::Model& model, const analysis::Shapes& shapes) {
  for (const ops::Domain& domain : ops::Domains()) {
    const int newest = domain.newest_in_onnxruntime;
    if (newest == 0 || model.graph().opset(domain.name) <= newest) continue;
    for (ir::Node* node : AllNodes(model)) {
      if (ops::NormalDomain(node->domain()) == domain.name) Downgrade(*node, newest, shapes);
    }
    model.SetOpset(domain.name, newest);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
