#include "onnxlight/core/plan/planner.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

class SlotSharing {
 public:
  explicit SlotSharing(Slot value_count) : values_(value_count) {}

  // A read inside a subgraph counts as one by the step that runs it, in the value's own block.
  void FindLastReads(Block& block) {
    const size_t depth = cursors_.size();
    cursors_.push_back(0);
    for (const Slot value : block.inputs) values_[value] = {depth, block.steps.size()};
    for (Step& step : block.steps) {
      for (const Operand& operand : step.inputs) NoteRead(operand);
      for (const auto& capture : step.captures) NoteRead(capture.second);
      for (const auto& inner : step.blocks) FindLastReads(*inner);
      for (const Slot value : step.outputs) {
        if (value != kNoSlot) values_[value] = {depth, cursors_[depth]};
      }
      ++cursors_[depth];
    }
    for (const Operand& operand : block.outputs) NoteRead(operand);
    cursors_.pop_back();
  }

  void Assign(Block& block, size_t depth) {
    for (Slot& value : block.inputs) value = TakeSlot(value, block);
    for (size_t index = 0; index < block.steps.size(); ++index) {
      Step& step = block.steps[index];
      for (Operand& operand : step.inputs) Resolve(operand, depth, index);
      for (auto& capture : step.captures) Resolve(capture.second, depth, index);
      for (Slot& value : step.outputs) {
        if (value != kNoSlot) value = TakeSlot(value, block);
      }
      for (const auto& inner : step.blocks) Assign(*inner, depth + 1);
      free_.insert(free_.end(), step.dead.begin(), step.dead.end());
    }
    for (Operand& operand : block.outputs) Resolve(operand, depth, block.steps.size());
    free_.insert(free_.end(), block.dead.begin(), block.dead.end());
  }

  Slot slot_count() const { return slot_count_; }

 private:
  struct Life {
    size_t depth = 0;
    size_t last_step = 0;  // One past the steps for an output of the block.
    int reads_in_last_step = 0;
    Slot slot = kNoSlot;
  };

  void NoteRead(const Operand& operand) {
    if (operand.constant != nullptr) ++operand.constant->readers;
    if (operand.slot == kNoSlot) return;
    Life& life = values_[operand.slot];
    if (life.last_step != cursors_[life.depth]) life.reads_in_last_step = 0;
    life.last_step = cursors_[life.depth];
    ++life.reads_in_last_step;
  }

  Slot TakeSlot(Slot value, Block& block) {
    if (free_.empty()) free_.push_back(slot_count_++);
    Life& life = values_[value];
    life.slot = free_.back();
    free_.pop_back();
    if (life.last_step < block.steps.size()) {
      block.steps[life.last_step].dead.push_back(life.slot);
    } else {
      block.dead.push_back(life.slot);
    }
    return life.slot;
  }

  void Resolve(Operand& operand, size_t depth, size_t step) const {
    if (operand.slot == kNoSlot) return;
    const Life& life = values_[operand.slot];
    operand.slot = life.slot;
    operand.is_last_read =
        life.depth == depth && life.last_step == step && life.reads_in_last_step == 1;
  }

  std::vector<Life> values_;
  std::vector<size_t> cursors_;  // The current step of each block that is open.
  std::vector<Slot> free_;
  Slot slot_count_ = 0;
};

}  // namespace

void ShareSlots(Plan& plan) {
  SlotSharing sharing(plan.slot_count);
  sharing.FindLastReads(plan.main);
  sharing.Assign(plan.main, 0);
  plan.slot_count = sharing.slot_count();
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
