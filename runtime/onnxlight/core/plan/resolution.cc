// Finds and makes the kernel of each step.
#include <algorithm>
#include <map>

#include "onnxlight/core/plan/constants.h"
#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/control_flow.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/planner.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

class CustomKernel final : public KernelBase {
 public:
  explicit CustomKernel(std::shared_ptr<CustomKernelFn> run) : run_(std::move(run)) {}
  void Run(RuntimeContext& rt) override { (*run_)(node(), rt); }

 private:
  std::shared_ptr<CustomKernelFn> run_;
};

struct Candidate {
  NodeKernelFn factory;
  const Backend* backend = nullptr;  // Only a backend may decline.
  bool is_custom = false;
};

// The factories for one operator, in the order in which they are asked.
using Candidates = std::vector<Candidate>;

Candidates FindCandidates(const KernelSources& sources, const Backends& backends,
                          const std::string& key, symbolic::Device device) {
  if (const auto custom = sources.custom_kernels.find(key);
      custom != sources.custom_kernels.end()) {
    const auto factory = [run = std::make_shared<CustomKernelFn>(custom->second)](const NodeProto&,
                                                                                  RuntimeContext&) {
      return std::make_unique<CustomKernel>(run);
    };
    return {{.factory = factory, .is_custom = true}};
  }
  Candidates candidates;
  // Returns whether the table has it, after which nothing is asked.
  const auto add = [&](const std::string& full_key) {
    for (const auto& backend : backends) {
      const auto entry = backend->kernels.find(full_key);
      if (entry != backend->kernels.end()) candidates.push_back({entry->second, backend.get()});
    }
    const auto entry = sources.table->find(full_key);
    if (entry == sources.table->end() || !entry->second) return false;
    candidates.push_back({entry->second});
    return true;
  };
  if (symbolic::IsHost(device) || !add(wire::Concat({key, ":", static_cast<int>(device)}))) {
    add(key);
  }
  return candidates;
}

template <class Visit>
void ForEachStep(Block& block, const Visit& visit) {
  for (Step& step : block.steps) {
    for (const auto& inner : step.blocks) ForEachStep(*inner, visit);
    visit(step);
  }
}

[[noreturn]] void FailMissing(Plan& plan, const std::vector<bool>& is_missing) {
  std::map<std::string_view, std::pair<const Step*, int64_t>> uses;
  ForEachStep(plan.main, [&](const Step& step) {
    if (step.op == kControlFlow || !is_missing[step.op]) return;
    ++uses.try_emplace(plan.ops[step.op].key, &step, 0).first->second.second;
  });
  std::string message = wire::Concat(
      {"no kernel for ", uses.size(), uses.size() == 1 ? " operator" : " operators",
       plan.sources->table->empty() ? " (the table is empty; RegisterKernelFunctions fills it):"
                                    : ":"});
  for (const auto& [key, use] : uses) {
    const auto& [first, count] = use;
    message += wire::Concat({"\n  ", utils::Printable(key), ", in ",
                             DescribeNode(*first->node, first->opset, first->call)});
    if (count > 1) message += wire::Concat({" and ", count - 1, " more"});
  }
  wire::Fail(wire::kUnsupported, {message});
}

// Gives candidates for each operator that the context has no kernel of its own for.
std::vector<Candidates> FindFactories(Plan& plan, const RuntimeContext& rt, bool only_deferred) {
  std::vector<Candidates> factories(plan.ops.size());
  std::vector<bool> is_missing(plan.ops.size());
  for (size_t op = 0; op < plan.ops.size(); ++op) {
    const std::string& key = plan.ops[op].key;
    if (only_deferred && !plan.ops[op].is_deferred) continue;
    if (rt.state().custom_kernels.contains(key)) continue;
    factories[op] = FindCandidates(*plan.sources, plan.sources->backends, key, rt.device());
    // An entry that came after the session was prepared may fill a gap, as that changes no result.
    if (factories[op].empty()) {
      factories[op] = FindCandidates(*RegisteredSources(), {}, key, rt.device());
    }
    is_missing[op] = factories[op].empty();
  }
  if (std::ranges::count(is_missing, true) != 0) FailMissing(plan, is_missing);
  return factories;
}

void AskCandidates(Step& step, const Candidates& candidates, RuntimeContext& rt) {
  RuntimeContext::State::Position& at = rt.state().at;
  std::string reasons;
  for (const Candidate& candidate : candidates) {
    std::string reason;
    at.decline_reason = &reason;
    step.kernel = candidate.factory(*step.node, rt);
    step.backend = candidate.backend;
    if (step.kernel != nullptr) break;
    if (candidate.backend == nullptr) wire::Fail({"its factory made no kernel"});
    if (at.released_inputs != nullptr) at.released_inputs->clear();
    reasons += wire::Concat({reasons.empty() ? "" : "; ", "backend ",
                             utils::Quoted(candidate.backend->name), " declined",
                             reason.empty() ? "" : ": ", utils::Printable(reason)});
  }
  if (step.kernel == nullptr) {
    wire::Fail(wire::kUnsupported, {"the table has no kernel for it, and ", reasons});
  }
  if (reasons.empty()) return;
  const std::lock_guard lock(at.plan->journal.mutex);
  at.plan->journal.decline_reasons[&step] = std::move(reasons);
}

void MakeKernel(const Plan& plan, Step& step, const Candidates& candidates, RuntimeContext& rt,
                std::vector<int>* released_inputs) {
  rt.ThrowIfCancelled();
  const RuntimeContext::State::Bookmark bookmark(rt.state());
  rt.state().at = {.plan = &plan, .step = &step, .released_inputs = released_inputs};
  try {
    if (step.op == kControlFlow) {
      step.kernel = MakeControlFlowKernel(step);
    } else {
      AskCandidates(step, candidates, rt);
    }
    step.kernel->set_node(*step.node);
  } catch (const std::exception&) {
    RethrowAt(step, wire::kBadModel, "");
  }
}

void ReleaseConstants(Plan& plan, const Step& step, std::vector<int>& inputs) {
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  for (const int index : inputs) {
    Constant& constant = *step.inputs[index].constant;
    if (--constant.readers != 0) continue;
    constant.value.tensor().ReleasePages();
    constant.value.Reset();
    plan.is_specialized = true;
  }
  inputs.clear();
}

}  // namespace

std::nullptr_t Decline(RuntimeContext& rt, std::string_view reason) {
  if (std::string* place = rt.state().at.decline_reason) *place = reason;
  return nullptr;
}

void MakeKernels(Plan& plan, RuntimeContext& rt, bool may_release) {
  const std::vector<Candidates> factories = FindFactories(plan, rt, false);
  for (size_t op = 0; op < plan.ops.size(); ++op) {
    plan.ops[op].is_deferred = factories[op].empty();
    plan.ops[op].is_custom = factories[op].empty() || factories[op][0].is_custom;
  }
  ConstantLoader loader(plan);
  const auto load_outputs = [&](const Block& block) {
    for (const Operand& operand : block.outputs) loader.Load(operand.constant);
  };
  std::vector<int> released;
  ForEachStep(plan.main, [&](Step& step) {
    for (const Operand& operand : step.inputs) loader.Load(operand.constant);
    for (const auto& capture : step.captures) loader.Load(capture.second.constant);
    for (const auto& inner : step.blocks) load_outputs(*inner);
    if (step.op == kControlFlow) return MakeKernel(plan, step, {}, rt, nullptr);
    if (factories[step.op].empty()) return;
    MakeKernel(plan, step, factories[step.op], rt, may_release ? &released : nullptr);
    ReleaseConstants(plan, step, released);
  });
  load_outputs(plan.main);
  for (Constant* constant : plan.defaults) loader.Load(constant);
}

void MakeDeferredKernels(Plan& plan, RuntimeContext& rt) {
  const std::vector<Candidates> factories = FindFactories(plan, rt, true);
  if (std::ranges::all_of(factories, [](const Candidates& each) { return each.empty(); })) return;
  ForEachStep(plan.main, [&](Step& step) {
    if (step.op != kControlFlow && !factories[step.op].empty()) {
      MakeKernel(plan, step, factories[step.op], rt, nullptr);
    }
  });
  for (size_t op = 0; op < plan.ops.size(); ++op) {
    if (factories[op].empty()) continue;
    plan.ops[op].is_deferred = false;
    plan.ops[op].is_custom = factories[op][0].is_custom;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
