#include "onnxlight/core/plan/trial.h"

#include <algorithm>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

using State = RuntimeContext::State;

// Whether no kernel of it has a state or an effect, as far as can be told.
bool IsPure(const Block& block, const State::Position& at) {
  return std::ranges::all_of(block.steps, [&](const Step& step) {
    if (step.op == kControlFlow) {
      return std::ranges::all_of(step.blocks,
                                 [&](const auto& inner) { return IsPure(*inner, at); });
    }
    if (at.plan->ops[step.op].is_custom) return false;
    if (at.custom != nullptr && at.custom[step.op] != nullptr) return false;
    const ops::Operator* op = ops::FindOperator(step.node->domain(), step.node->op_type());
    return op != nullptr ? !op->Is(ops::kRandom) : step.backend != nullptr;
  });
}

// A loop mostly makes no trip because what it walks through is empty. That gets one entry of zeros.
void FillIfEmpty(RuntimeContext& rt, Value& value) {
  if (value.is_tensor() && value.tensor().empty()) {
    Shape shape = value.tensor().shape();
    std::replace(shape.begin(), shape.end(), 0, 1);
    value = rt.Zeros(value.tensor().type(), shape);
  } else if (value.is_sequence() && value.sequence().items.empty() &&
             value.sequence().element_type != kUndefined) {
    value.mutable_sequence().items.emplace_back(rt.Zeros(value.sequence().element_type, {}));
  }
}

// Copies what the block reads from the graphs around it. Inner values are not set yet.
void CopyCaptures(RuntimeContext& rt, const Block& block, const Value* from, Value* to) {
  const auto copy = [&](const Operand& operand) {
    if (operand.slot == kNoSlot || to[operand.slot].is_set()) return;
    FillIfEmpty(rt, to[operand.slot] = from[operand.slot]);
  };
  for (const Step& step : block.steps) {
    std::ranges::for_each(step.inputs, copy);
    for (const auto& capture : step.captures) copy(capture.second);
    for (const auto& inner : step.blocks) CopyCaptures(rt, *inner, from, to);
  }
  std::ranges::for_each(block.outputs, copy);
}

}  // namespace

void FindEntryTypes(RuntimeContext& rt, const Block& body,
                    utils::FunctionRef<std::vector<Value>()> first_inputs, size_t first,
                    std::span<Stack> scans) {
  State& state = rt.state();
  if (std::ranges::all_of(scans, &Stack::is_declared) || !IsPure(body, state.at)) return;
  const State::Bookmark bookmark(state);
  std::vector<Value> slots(state.at.plan->slot_count);
  try {
    CopyCaptures(rt, body, state.at.slots, slots.data());
    std::vector<Value> inputs = first_inputs();
    for (Value& input : inputs) FillIfEmpty(rt, input);
    state.at.slots = slots.data();
    state.at.is_trial = true;
    RunBlock(body, rt, inputs);
    for (size_t scan = 0; scan < scans.size(); ++scan) {
      scans[scan].TakeTypeOf(inputs[first + scan].tensor());
    }
  } catch (const RunCancelled&) {
    throw;
  } catch (const std::runtime_error&) {
    // The model never asked for this trip, so its failure is no error.
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
