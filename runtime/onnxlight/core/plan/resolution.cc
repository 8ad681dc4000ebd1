// Finds and makes the kernel of each step.
#include <algorithm>
#include <map>

#include "onnxlight/core/exchange.h"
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

// Empty if nothing is registered.
NodeKernelFn FindFactory(const std::string& key, symbolic::Device device) {
  if (const auto custom = GlobalCustomKernels().find(key); custom != GlobalCustomKernels().end()) {
    return [run = std::make_shared<CustomKernelFn>(custom->second)](
               const NodeProto&, RuntimeContext&) { return std::make_unique<CustomKernel>(run); };
  }
  const auto& table = KernelDispatchTable();
  auto entry = table.end();
  if (!symbolic::IsHost(device))
    entry = table.find(wire::Concat({key, ":", static_cast<int>(device)}));
  if (entry == table.end()) entry = table.find(key);
  return entry != table.end() ? entry->second : nullptr;
}

template <class Visit>
void ForEachStep(Block& block, const Visit& visit) {
  for (Step& step : block.steps) {
    for (const auto& inner : step.blocks) ForEachStep(*inner, visit);
    visit(step);
  }
}

// Gives a factory for each operator that the context has no kernel of its own for.
std::vector<NodeKernelFn> FindFactories(Plan& plan, const RuntimeContext& rt, bool only_deferred) {
  std::vector<NodeKernelFn> factories(plan.ops.size());
  std::vector<bool> is_missing(plan.ops.size());
  for (size_t op = 0; op < plan.ops.size(); ++op) {
    if (only_deferred && !plan.ops[op].is_deferred) continue;
    if (rt.state().custom_kernels.contains(plan.ops[op].key)) continue;
    factories[op] = FindFactory(plan.ops[op].key, rt.device());
    is_missing[op] = !factories[op];
  }
  if (std::find(is_missing.begin(), is_missing.end(), true) == is_missing.end()) return factories;

  std::map<std::string_view, std::pair<const Step*, int64_t>> uses;
  ForEachStep(plan.main, [&](const Step& step) {
    if (step.op == kControlFlow || !is_missing[step.op]) return;
    ++uses.try_emplace(plan.ops[step.op].key, &step, 0).first->second.second;
  });
  std::string message = wire::Concat(
      {"no kernel for ", uses.size(), uses.size() == 1 ? " operator" : " operators",
       KernelDispatchTable().empty() ? " (the table is empty; RegisterKernelFunctions fills it):"
                                     : ":"});
  for (const auto& [key, use] : uses) {
    const auto& [first, count] = use;
    message += wire::Concat({"\n  ", utils::Printable(key), ", in ",
                             DescribeNode(*first->node, first->opset, first->call)});
    if (count > 1) message += wire::Concat({" and ", count - 1, " more"});
  }
  wire::Fail({message});
}

void Load(Constant* constant) try {
  if (constant == nullptr || constant->value.is_set()) return;
  if (constant->sparse != nullptr) {
    constant->value = FromProto(*constant->sparse);
    return;
  }
  constant->value = FromProto(*constant->dense);
  if (constant->may_empty_message) const_cast<TensorProto*>(constant->dense)->clear_raw_data();
} catch (const std::logic_error& error) {
  wire::Fail({error.what()});  // The fault is the model's, not the caller's.
}

void LoadOutputs(const Block& block) {
  for (const Operand& operand : block.outputs) Load(operand.constant);
}

void MakeKernel(Step& step, const NodeKernelFn& factory, RuntimeContext& rt,
                std::vector<int>* released_inputs) {
  rt.ThrowIfCancelled();
  const RuntimeContext::State::Bookmark bookmark(rt.state());
  rt.state().at = {.step = &step, .released_inputs = released_inputs};
  try {
    step.kernel = step.op == kControlFlow ? MakeControlFlowKernel(step) : factory(*step.node, rt);
    if (!step.kernel) wire::Fail({"its factory made no kernel"});
    step.kernel->set_node(*step.node);
  } catch (const std::exception&) {
    RethrowAt(step, "");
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

void MakeKernels(Plan& plan, RuntimeContext& rt, bool may_release) {
  const std::vector<NodeKernelFn> factories = FindFactories(plan, rt, false);
  for (size_t op = 0; op < plan.ops.size(); ++op) plan.ops[op].is_deferred = !factories[op];
  std::vector<int> released;
  ForEachStep(plan.main, [&](Step& step) {
    for (const Operand& operand : step.inputs) Load(operand.constant);
    for (const auto& capture : step.captures) Load(capture.second.constant);
    for (const auto& inner : step.blocks) LoadOutputs(*inner);
    if (step.op == kControlFlow) return MakeKernel(step, nullptr, rt, nullptr);
    if (!factories[step.op]) return;
    MakeKernel(step, factories[step.op], rt, may_release ? &released : nullptr);
    ReleaseConstants(plan, step, released);
  });
  LoadOutputs(plan.main);
  for (Constant* constant : plan.defaults) Load(constant);
}

void MakeDeferredKernels(Plan& plan, RuntimeContext& rt) {
  const std::vector<NodeKernelFn> factories = FindFactories(plan, rt, true);
  if (std::ranges::none_of(factories, [](const NodeKernelFn& fn) { return bool{fn}; })) return;
  ForEachStep(plan.main, [&](Step& step) {
    if (step.op != kControlFlow && factories[step.op]) {
      MakeKernel(step, factories[step.op], rt, nullptr);
    }
  });
  for (size_t op = 0; op < plan.ops.size(); ++op) {
    if (factories[op]) plan.ops[op].is_deferred = false;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
