#include "onnxlight/cpu/fusion/rewriter.h"

#include <algorithm>

#include "onnxlight/cpu/fusion/original.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// No fused kernel takes these, so its node would always fall back.
bool HasTunedTypes(const ir::Node& node) {
  return std::ranges::none_of(node.inputs(), [](const ir::Value* input) {
    const int32_t type = input != nullptr ? input->data_type() : 0;
    return type == kDouble || type == kBfloat16;
  });
}

const std::string& LabelOf(const ir::Node& node) {
  return node.name().empty() && node.output() != nullptr ? node.output()->name() : node.name();
}

}  // namespace

Rewriter::Rewriter(ir::Model& model, RuntimeContext& rt)
    : model_(model), rt_(rt), graphs_(model.graph().graphs()) {
  originals_.reserve(model.graph().node_count());
  for (const ir::Graph* graph : graphs_) {
    originals_.insert(graph->nodes().begin(), graph->nodes().end());
  }
  if (HasAny({"Conv", "ConvTranspose", "FusedConv", "QLinearConv", "FusedMatMul",
              "TransposeMatMul"})) {
    analysis::InferenceOptions options = analysis::InferenceOptions::ForEveryRun();
    options.covers_empty_tensors = false;
    types_.emplace(model, options);
  }
}

const analysis::Type& Rewriter::TypeOf(const ir::Value* value) const {
  static const analysis::Type unknown;
  return types_ ? (*types_)[value] : unknown;
}

void Rewriter::Import(std::string_view domain) {
  if (model_.graph().opset(domain) == 0) model_.SetOpset(domain, 1);
}

bool Rewriter::HasAny(std::initializer_list<std::string_view> op_types) const {
  for (const ir::Graph* graph : graphs_) {
    for (const ir::Node* node : graph->nodes()) {
      if (std::ranges::count(op_types, node->op_type()) != 0) return true;
    }
  }
  return false;
}

bool Rewriter::CanRun(std::string_view op_type) const { return IsBuiltIn(rt_, "", op_type); }

void Rewriter::Apply(std::string_view goal, const Pattern& pattern, Rule rule) {
  const auto explain = [&](ir::Node& root, const ir::Value& value) {
    Leave(root, goal, utils::Quoted(value.name()) + " is needed elsewhere");
  };
  const ir::pattern::MatchOptions options{HasTunedTypes, explain};
  for (ir::Graph* graph : graphs_) {
    ForEachMatch(
        *graph, pattern, [&](const Match& match) { rule(*this, match); }, options);
  }
}

void Rewriter::ApplyTo(ir::Node& node, const Pattern& pattern, Rule rule) {
  if (const std::optional<Match> match = Find(pattern, node.output())) rule(*this, *match);
}

ir::Node& Rewriter::Fuse(ir::Node& last, std::string_view op_type, std::vector<ir::Value*> inputs,
                         std::vector<ir::Attribute> attributes) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  const Original original = OriginalBetween(inputs, last);
  attributes.emplace_back(kOriginalAttribute, original.function);
  return Replace(last, {op_type, kFusedDomain}, inputs, std::move(attributes), original.nodes);
}

ir::Node& Rewriter::Replace(ir::Node& old, ir::Op op, const std::vector<ir::Value*>& inputs,
                            std::vector<ir::Attribute> attributes,
                            const std::vector<ir::Node*>& absorbed) {
  ir::Graph& graph = old.graph();
  ir::Node& heir = *graph.InsertNode(&old, op, inputs, std::move(attributes), 0);
  heir.set_name(old.name());
  if (absorbed.empty()) Absorb(heir, old);
  for (ir::Node* node : absorbed) Absorb(heir, *node);
  const std::vector<ir::Value*> read = old.inputs();
  heir.SetOutput(0, old.output());
  graph.Remove(&old);
  for (ir::Value* value : read) graph.RemoveIfUnused(value);
  return heir;
}

ir::Value* Rewriter::Derived(ir::Value& constant, std::string_view form,
                             utils::FunctionRef<TensorProto(const TensorProto&)> make) {
  ir::Value*& derived = derived_[{&constant, std::string(form)}];
  if (derived == nullptr || derived->is_removed()) {
    TensorProto tensor = make(*constant.constant());
    tensor.set_name(constant.name());
    derived = constant.graph().AddInitializer(std::move(tensor));
  }
  return derived;
}

void Rewriter::Absorb(ir::Node& heir, ir::Node& node) {
  if (&heir == &node) return;
  if (const auto reason = reasons_.find(&node);
      reason != reasons_.end() && heir.Is(node.op_type())) {
    reasons_.try_emplace(&heir, std::string(reason->second));
  }
  std::vector<OriginalNode>& list = absorbed_[&heir];
  if (originals_.contains(&node)) {
    list.push_back({node.op_type(), LabelOf(node)});
  } else if (const auto found = absorbed_.find(&node); found != absorbed_.end()) {
    list.insert(list.end(), found->second.begin(), found->second.end());
  }
}

void Rewriter::Absorb(ir::Node& heir, const Match& match) {
  std::for_each(match.nodes().rbegin(), match.nodes().rend(),
                [&](ir::Node* node) { Absorb(heir, *node); });
}

void Rewriter::Leave(ir::Node& node, std::string_view goal, std::string_view cause) {
  reasons_.try_emplace(&node, wire::Concat({"not fused into ", goal, ": ", cause}));
}

void Rewriter::Note(std::string_view text) { AddNote(rt_, text); }

void Rewriter::Finish() {
  for (const auto& [node, originals] : absorbed_) {
    // A node that has only moved to another layout is not a fused one.
    const bool is_same = originals.size() == 1 && originals[0].op_type == node->op_type() &&
                         node->domain() != kFusedDomain;
    if (node->is_removed() || is_same) continue;
    for (const OriginalNode& original : originals) {
      AddFusedFrom(node->mutable_details(), original.op_type, original.name);
    }
  }
  for (const auto& [node, reason] : reasons_) {
    if (!node->is_removed()) SetReason(node->mutable_details(), reason);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
