// Turns the open sizes of a model's inputs into numbers, and carries them through the graph.
#include <algorithm>
#include <optional>
#include <set>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/functions.h"
#include "onnxlight/passes/editing.h"
#include "onnxlight/passes/settled/simplifier.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

// Another type for a value.
struct Retyping {
  ir::Value* value;
  TypeProto type;
};

// Afterwards the list holds the old types, so a second call undoes the first.
void Exchange(std::vector<Retyping>& retypings) {
  for (auto& [value, type] : retypings) {
    TypeProto old = *value->type();
    value->set_type(std::exchange(type, std::move(old)));
  }
}

void RequireDefaultFits(const Retyping& input) {
  const TensorProto* fallback = input.value->initializer();
  if (fallback == nullptr || !input.value->is_input()) return;
  const analysis::Sizes sizes(fallback->dims().begin(), fallback->dims().end());
  const analysis::Type wanted = analysis::Type::FromProto(input.type);
  if (!ShapesConflict(wanted, analysis::Type::Tensor(fallback->data_type(), sizes))) return;
  wire::Fail(wire::kBadInput,
             {"input ", utils::Quoted(input.value->name()), " cannot be ", wanted.ToString(),
              ", since its default has the shape ", analysis::ToString(sizes)});
}

// The model stays as it is, so that a refusal leaves nothing half done.
std::vector<Retyping> PlanRetypings(ir::Model& model, const analysis::InputSizes& sizes) {
  GraphProto sized;
  for (const ir::Value* value : model.graph().inputs()) {
    ValueInfoProto& input = *sized.add_input();
    input.set_name(value->name());
    if (value->type() != nullptr) *input.mutable_type() = *value->type();
  }
  const auto dims = analysis::SetInputSizes(sized, sizes, analysis::Declarations::kStrict);
  std::map<const ir::Value*, TypeProto> shaped;
  for (const ValueInfoProto& input : sized.input()) {
    if (sizes.shapes.contains(input.name())) {
      shaped.emplace(model.graph().FindValue(input.name()), input.type());
    }
  }

  std::vector<Retyping> retypings;
  const auto plan = [&](ir::Value* value) {
    if (value == nullptr || value->type() == nullptr) return;
    const auto given = shaped.find(value);
    Retyping retyping = {value, given != shaped.end() ? given->second : *value->type()};
    if (!analysis::SetDimensions(retyping.type, dims) && given == shaped.end()) return;
    RequireDefaultFits(retyping);
    retypings.push_back(std::move(retyping));
  };
  for (const ir::Graph* graph : AllGraphs(model)) {
    std::ranges::for_each(graph->inputs(), plan);
    for (const ir::Node* node : graph->nodes()) std::ranges::for_each(node->outputs(), plan);
  }
  return retypings;
}

// Nothing unless the node is an If that takes the same branch in every run.
std::optional<bool> ConditionOf(const ir::Node& node, const analysis::Type& condition) {
  const analysis::Sizes* truth = node.Is("If") ? condition.integers() : nullptr;
  if (truth == nullptr || truth->size() != 1 || !truth->front().is_number()) return std::nullopt;
  return truth->front().number() != 0;
}

// The faults that no run gets past. Inference reports none in a branch that is ruled out.
std::vector<analysis::ShapeFault> FatalFaults(const analysis::Shapes& shapes) {
  using Fault = analysis::ShapeFault;
  std::vector<Fault> faults = shapes.faults();
  std::erase_if(faults, [&](const Fault& fault) {
    if (fault.kind != Fault::kInconsistent && fault.kind != Fault::kCannotRun) return true;
    if (fault.node == nullptr || (fault.is_conditional && !fault.calls.empty())) return true;
    const ir::Node* owner = fault.node->graph().owner();
    while (owner != nullptr && ConditionOf(*owner, shapes[owner->input(0)]).has_value()) {
      owner = owner->graph().owner();
    }
    return owner != nullptr;
  });
  return faults;
}

// Throws for a fault that the model, which has its old types, does not have by itself.
void RefuseNewFaults(const ir::Model& model, const std::vector<analysis::ShapeFault>& faults) {
  const analysis::Shapes before(model);
  std::set<const ir::Node*> faulty;
  for (const analysis::ShapeFault& fault : FatalFaults(before)) faulty.insert(fault.node);
  for (const analysis::ShapeFault& fault : faults) {
    if (faulty.contains(fault.node)) continue;
    wire::Fail(wire::kBadInput, {"the model cannot run with these sizes: ", fault.node->Describe(),
                                 ": ", fault.message});
  }
}

// onnxruntime infers both branches, and refuses a model whose sizes do not fit the one not taken.
// Returns whether any If has gone.
bool TakeSettledBranches(ir::Model& model) {
  if (model.graph().graphs().size() == 1) return false;
  const FoldOptions options;
  Folding folding;
  const settled::Simplifier simplifier(model, options, folding);
  bool is_any_settled = false;
  for (ir::Graph* graph : simplifier.graphs()) {
    for (ir::Node* node : graph->nodes()) {
      const std::optional<bool> truth = ConditionOf(*node, simplifier.TypeOf(node->input(0)));
      if (!truth) continue;
      node->SetInput(0, graph->AddInitializer(tensors::MakeTensor<bool>("taken", {}, {*truth})));
      is_any_settled = true;
    }
  }
  if (!is_any_settled) return false;
  FoldBranches(model);
  // What made the conditions, and what only the other branches read.
  RemoveDeadNodes(model);
  return true;
}

}  // namespace

void FixSizes(ir::Model& model, const analysis::InputSizes& sizes) {
  std::vector<Retyping> retypings = PlanRetypings(model, sizes);
  Exchange(retypings);
  analysis::Shapes shapes(model);
  if (const std::vector<analysis::ShapeFault> faults = FatalFaults(shapes); !faults.empty()) {
    Exchange(retypings);
    RefuseNewFaults(model, faults);
    Exchange(retypings);
  }
  if (TakeSettledBranches(model)) shapes = analysis::Shapes(model);
  analysis::WriteValueInfo(shapes, model);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
