// Finds where each value dies, and gives its slot to a later one.
#include <algorithm>

#include "onnxlight/core/plan/planner.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

struct Life {
  int depth = 0;         // Of the block that defines it.
  bool is_live = false;  // Something reads it after the place that the backward walk has reached.
  const Step* last_reader = nullptr;
  Operand* last_read = nullptr;
  Slot slot = kNoSlot;
};

// Walks backward, so the first read that it meets is the last one. A branch of an If runs at most
// once, so it may take a value of the graph around it; the body of a loop may not.
class Liveness {
 public:
  explicit Liveness(std::vector<Life>& lives) : lives_(lives) {}

  // Values from blocks less deep than `floor` lie outside the nearest loop.
  void Walk(Block& block, int depth, int floor) {
    for (const Slot value : block.inputs) lives_[value].depth = depth;
    for (const Step& step : block.steps) {
      for (const Slot value : step.outputs) {
        if (value != kNoSlot) lives_[value].depth = depth;
      }
    }
    const size_t start = found_.size();
    for (const Operand& operand : block.outputs) Read(operand);
    ListDying(start, floor, block.dead);
    for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
      Walk(*step, depth, floor);
    }
    for (const Slot value : block.inputs) {
      if (!lives_[value].is_live) block.dead_on_entry.push_back(value);
    }
    const auto is_own = [&](Slot value) { return lives_[value].depth == depth; };
    found_.erase(std::remove_if(FoundSince(start), found_.end(), is_own), found_.end());
  }

 private:
  void Walk(Step& step, int depth, int floor) {
    for (const Slot value : step.outputs) {
      if (value != kNoSlot && !lives_[value].is_live) step.dead.push_back(value);
    }
    const size_t start = found_.size();
    if (step.op == kControlFlow && step.node->op_type() == "If") {
      WalkBranches(step, depth + 1, floor);
    } else {
      for (const auto& body : step.blocks) Walk(*body, depth + 1, depth + 1);
    }
    for (const auto& capture : step.captures) Read(capture.second);
    for (Operand& operand : step.inputs) {
      const bool is_last = Read(operand);
      if (operand.slot == kNoSlot) continue;
      Life& life = lives_[operand.slot];
      if (is_last) {
        operand.is_last_read = life.depth >= floor;
        life.last_reader = &step;
        life.last_read = &operand;
      } else if (life.last_reader == &step) {
        life.last_read->is_last_read = false;  // The node reads it twice.
      }
    }
    ListDying(start, floor, step.dead);
  }

  // Each branch starts from what is live after the If.
  void WalkBranches(Step& step, int depth, int floor) {
    const size_t start = found_.size();
    std::vector<std::vector<Slot>> reads;
    for (const auto& branch : step.blocks) {
      Walk(*branch, depth, floor);
      reads.emplace_back(FoundSince(start), found_.end());
      found_.resize(start);
      SetLive(reads.back(), false);
    }
    for (const std::vector<Slot>& values : reads) {
      for (const Slot value : values) Read({.slot = value});
    }
    for (size_t index = 0; index < reads.size(); ++index) {
      SetLive(reads[index], false);
      for (auto value = FoundSince(start); value != found_.end(); ++value) {
        const Life& life = lives_[*value];
        const bool is_for_other_branch = life.is_live && life.depth >= floor;
        if (is_for_other_branch) step.blocks[index]->dead_on_entry.push_back(*value);
      }
      SetLive(reads[index], true);
    }
  }

  // Returns whether nothing reads the value later.
  bool Read(const Operand& operand) {
    if (operand.constant != nullptr) ++operand.constant->readers;
    if (operand.slot == kNoSlot || lives_[operand.slot].is_live) return false;
    lives_[operand.slot].is_live = true;
    found_.push_back(operand.slot);
    return true;
  }

  void SetLive(const std::vector<Slot>& values, bool is_live) {
    for (const Slot value : values) lives_[value].is_live = is_live;
  }

  template <class List>
  void ListDying(size_t start, int floor, List& dead) {
    for (auto value = FoundSince(start); value != found_.end(); ++value) {
      if (lives_[*value].depth >= floor) dead.push_back(*value);
    }
  }

  std::vector<Slot>::iterator FoundSince(size_t start) {
    return found_.begin() + static_cast<ptrdiff_t>(start);
  }

  std::vector<Life>& lives_;
  std::vector<Slot> found_;  // The live values, in the order in which the walk met them.
};

// Replaces the number of each value by that of a slot.
class SlotAssignment {
 public:
  explicit SlotAssignment(std::vector<Life>& lives) : lives_(lives) {}

  void Assign(Block& block, int depth) {
    for (Slot& value : block.inputs) TakeSlot(value);
    for (Slot& value : block.dead_on_entry) Retire(value, depth);
    for (Step& step : block.steps) {
      for (Operand& operand : step.inputs) Resolve(operand);
      for (auto& capture : step.captures) Resolve(capture.second);
      for (Slot& value : step.outputs) {
        if (value != kNoSlot) TakeSlot(value);
      }
      for (const auto& inner : step.blocks) Assign(*inner, depth + 1);
      for (Slot& value : step.dead) Retire(value, depth);
    }
    for (Operand& operand : block.outputs) Resolve(operand);
    for (Slot& value : block.dead) Retire(value, depth);
  }

  Slot slot_count() const { return slot_count_; }

 private:
  void TakeSlot(Slot& value) {
    if (free_.empty()) free_.push_back(slot_count_++);
    Life& life = lives_[value];
    value = life.slot = free_.back();
    free_.pop_back();
  }

  // A branch empties the slot of an outer value, which stays taken until the If has ended.
  void Retire(Slot& value, int depth) {
    const Life& life = lives_[value];
    value = life.slot;
    if (life.depth == depth) free_.push_back(life.slot);
  }

  void Resolve(Operand& operand) const {
    if (operand.slot != kNoSlot) operand.slot = lives_[operand.slot].slot;
  }

  std::vector<Life>& lives_;
  std::vector<Slot> free_;
  Slot slot_count_ = 0;
};

// While each value still has a slot of its own.
void FindProducers(Plan& plan) {
  std::vector<Step*> producer_of(plan.slot_count);
  for (Step& step : plan.main.steps) {
    for (const Slot value : step.outputs) {
      if (value != kNoSlot) producer_of[value] = &step;
    }
  }
  for (const Operand& output : plan.main.outputs) {
    Step* producer = output.slot != kNoSlot ? producer_of[output.slot] : nullptr;
    if (producer != nullptr) producer->is_producer = true;
    plan.producers.push_back(producer);
  }
}

}  // namespace

void ShareSlots(Plan& plan) {
  FindProducers(plan);
  std::vector<Life> lives(plan.slot_count);
  Liveness(lives).Walk(plan.main, 0, 0);
  SlotAssignment assignment(lives);
  assignment.Assign(plan.main, 0);
  plan.slot_count = assignment.slot_count();
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
