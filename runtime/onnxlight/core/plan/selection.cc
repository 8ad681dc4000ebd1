#include "onnxlight/core/plan/selection.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// The slots whose present values are read later, in a walk from the last step to the first.
class NeededSlots {
 public:
  explicit NeededSlots(Slot count) : is_needed_(count) {}

  bool Has(Slot slot) const { return slot != kNoSlot && is_needed_[slot]; }
  void Read(const Operand& operand) { Set(operand.slot, true); }

  void StepBack(const Step& step) {
    for (const Slot slot : step.outputs) Set(slot, false);
    for (const auto& inner : step.blocks) StepBack(*inner);
    for (const Operand& operand : step.inputs) Read(operand);
    for (const auto& capture : step.captures) Read(capture.second);
  }

 private:
  // A subgraph runs whole.
  void StepBack(const Block& block) {
    for (const Operand& operand : block.outputs) Read(operand);
    for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) StepBack(*step);
    for (const Slot slot : block.inputs) Set(slot, false);
  }

  void Set(Slot slot, bool is_needed) {
    if (slot != kNoSlot) is_needed_[slot] = is_needed;
  }

  std::vector<bool> is_needed_;
};

}  // namespace

Selection Select(const Plan& plan, const std::vector<bool>& wants_output) {
  const Block& main = plan.main;
  NeededSlots needed(plan.slot_count);
  for (size_t index = 0; index < main.outputs.size(); ++index) {
    if (wants_output[index]) needed.Read(main.outputs[index]);
  }
  Selection selection;
  selection.runs_step.resize(main.steps.size());
  for (size_t index = main.steps.size(); index-- > 0;) {
    const Step& step = main.steps[index];
    if (std::ranges::none_of(step.outputs, [&](Slot slot) { return needed.Has(slot); })) continue;
    selection.runs_step[index] = true;
    needed.StepBack(step);
  }
  for (const Slot slot : main.inputs) selection.needs_input.push_back(needed.Has(slot));
  return selection;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
