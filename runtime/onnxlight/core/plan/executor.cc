#include "onnxlight/core/plan/executor.h"

#include <chrono>
#include <exception>
#include <optional>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/selection.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

using State = RuntimeContext::State;

constexpr size_t kMostInputsShown = 8;

const Value& ValueOf(const Operand& operand, const Value* slots) {
  return operand.constant != nullptr ? operand.constant->value : slots[operand.slot];
}

bool HasKernelOfContext(const Step& step, const State::Position& at) {
  return at.custom != nullptr && step.op != kControlFlow && at.custom[step.op] != nullptr;
}

// A kernel has accepted its node by now, so what it refuses is the values. Nothing is known of the
// failures of a custom one.
wire::Blame BlameForRun(const Step& step, const State::Position& at, const std::exception& error) {
  // An error from a subgraph has been given its type there.
  if (step.op == kControlFlow) {
    const bool is_from_subgraph = dynamic_cast<const std::nested_exception*>(&error) != nullptr;
    return is_from_subgraph ? wire::kOther : wire::kBadInput;
  }
  const bool is_custom = HasKernelOfContext(step, at) || at.plan->ops[step.op].is_custom;
  return is_custom ? wire::kOther : wire::kBadInput;
}

void RunKernel(const Step& step, RuntimeContext& rt, const State::Position& at) {
  if (HasKernelOfContext(step, at)) {
    (*at.custom[step.op])(*step.node, rt);
  } else {
    step.kernel->Run(rt);
  }
}

void RunProfiled(const Step& step, RuntimeContext& rt) {
  State& state = rt.state();
  const int64_t profiled_before = state.profiled_nanoseconds;
  const auto start = std::chrono::steady_clock::now();
  RunKernel(step, rt, state.at);
  const int64_t total = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  state.profiler(*step.node, total - (state.profiled_nanoseconds - profiled_before));
  state.profiled_nanoseconds = profiled_before + total;
}

void RunSteps(const Block& block, RuntimeContext& rt, const Selection* selection) {
  State& state = rt.state();
  const State::Bookmark bookmark(state);
  Value* slots = state.at.slots;
  std::list<Value> dropped_outputs;
  state.at.dropped_outputs = &dropped_outputs;
  for (const Step& step : block.steps) {
    if (selection != nullptr && !selection->runs_step[&step - block.steps.data()]) {
      for (const Slot slot : step.dead) slots[slot].Reset();
      continue;
    }
    if (state.poll || state.is_cancelled.load(std::memory_order_relaxed)) rt.ThrowIfCancelled();
    state.at.step = &step;
    try {
      if (state.profiler && !state.at.is_trial) {
        RunProfiled(step, rt);
      } else {
        RunKernel(step, rt, state.at);
      }
      for (const Slot& output : step.outputs) {
        if (output != kNoSlot && !slots[output].is_set()) {
          wire::Fail(wire::kUnsupported,
                     {"its kernel did not set output ", &output - step.outputs.data()});
        }
      }
    } catch (const std::exception& error) {
      RethrowAt(step, BlameForRun(step, state.at, error),
                step.op == kControlFlow ? "" : DescribeInputs(step, slots));
    }
    for (const Slot slot : step.dead) slots[slot].Reset();
    if (!dropped_outputs.empty()) dropped_outputs.clear();
  }
}

void RunSelected(const Block& block, RuntimeContext& rt, std::vector<Value>& values,
                 const Selection* selection) {
  rt.ThrowIfCancelled();
  Value* slots = rt.state().at.slots;
  for (size_t index = 0; index < block.inputs.size(); ++index) {
    slots[block.inputs[index]] = std::move(values[index]);
  }
  values.clear();
  for (const Slot slot : block.dead_on_entry) slots[slot].Reset();
  RunSteps(block, rt, selection);
  for (const Operand& output : block.outputs) values.push_back(ValueOf(output, slots));
  for (const Slot slot : block.dead) slots[slot].Reset();
}

}  // namespace

std::string DescribeInputs(const Step& step, const Value* slots) {
  std::string list;
  size_t count = 0;
  for (const Operand& operand : step.inputs) {
    if (!operand.exists() || !ValueOf(operand, slots).is_set()) continue;
    if (++count > kMostInputsShown) return " for inputs " + list + ", ...";
    list += (count == 1 ? "" : ", ") + ValueOf(operand, slots).Describe();
  }
  if (count == 0) return "";
  return (count == 1 ? " for input " : " for inputs ") + list;
}

void RethrowAt(const Step& step, wire::Blame blame, const std::string& ending) {
  const auto message = [&](const char* cause) {
    return DescribeNode(*step.node, step.opset, step.call) + ": " + cause + ending;
  };
  try {
    throw;
  } catch (const RunCancelled&) {
    throw;
  } catch (const MemoryLimitError& error) {
    throw MemoryLimitError(message(error.what()));
  } catch (const std::bad_alloc&) {
    throw MemoryLimitError(message("out of memory"));
  } catch (const std::exception& error) {
    const std::string text = message(error.what());
    blame = wire::BlameOf(error, blame);
    if (blame == wire::kBadModel) std::throw_with_nested(utils::BadModelError(text));
    if (blame == wire::kUnsupported) std::throw_with_nested(utils::UnsupportedError(text));
    if (blame == wire::kBadInput) std::throw_with_nested(utils::BadInputError(text));
    std::throw_with_nested(std::runtime_error(text));
  }
}

void RunBlock(const Block& block, RuntimeContext& rt, std::vector<Value>& values) {
  RunSelected(block, rt, values, nullptr);
}

void RunPlan(const Plan& plan, RuntimeContext& rt, std::vector<Value>& values,
             const RunChoices& choices) {
  State& state = rt.state();
  std::vector<const CustomKernelFn*> custom;
  if (!state.custom_kernels.empty()) {
    for (const Operator& op : plan.ops) {
      const auto found = state.custom_kernels.find(op.key);
      custom.push_back(found != state.custom_kernels.end() ? &found->second : nullptr);
    }
  }
  // Only a run that ends well leaves all slots empty, and hands them back.
  std::vector<Value> slots = std::move(state.spare_slots);
  if (std::ssize(slots) <= plan.slot_count) slots.resize(plan.slot_count + 1);
  const std::shared_ptr<utils::ThreadPool> threads = state.threads;
  std::optional<utils::ThreadPool::Awake> awake;
  if (threads) awake.emplace(*threads);
  const State::Bookmark bookmark(state);
  state.at = {.plan = &plan,
              .slots = slots.data(),
              .custom = custom.empty() ? nullptr : custom.data(),
              .buffers = choices.buffers};
  RunSelected(plan.main, rt, values, choices.selection);
  state.spare_slots = std::move(slots);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
