#include "onnxlight/core/plan/trial.h"

#include <algorithm>
#include <optional>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// Whether no kernel of it has a state or an effect, as far as can be told.
bool IsPure(const Block& block, const RuntimeContext::State::Position& at) {
  return std::ranges::all_of(block.steps, [&](const Step& step) {
    if (step.op == kControlFlow) {
      const auto is_pure = [&](const auto& inner) { return IsPure(*inner, at); };
      return std::ranges::all_of(step.blocks, is_pure);
    }
    if (at.plan->ops[step.op].is_custom) return false;
    if (at.custom != nullptr && at.custom[step.op] != nullptr) return false;
    const ops::Operator* op = ops::FindOperator(step.node->domain(), step.node->op_type());
    return op != nullptr ? !op->Is(ops::kRandom) : step.backend != nullptr;
  });
}

// One run of a body, on slots of its own. A varied one changes the sizes that the model leaves
// open.
class Trial {
 public:
  Trial(RuntimeContext& rt, bool is_varied)
      : rt_(rt), is_varied_(is_varied), slots_(rt.state().at.plan->slot_count) {}

  // The body's outputs, or nothing: the model never asked for this trip, so a failure is no error.
  std::optional<std::vector<Value>> Run(const Block& body, FirstInputs first_inputs) try {
    std::vector<Value> values = first_inputs();
    // The body of a Scan has its shapes from the node's inputs, whatever it declares.
    const bool varies_inputs = is_varied_ && rt_.state().at.step->node->op_type() == "Loop";
    for (size_t index = 0; index < values.size(); ++index) {
      Fill(values[index]);
      if (varies_inputs) Vary(values[index], body.graph->input(static_cast<int>(index)).type());
    }
    CopyCaptures(body);
    const RuntimeContext::State::Bookmark bookmark(rt_.state());
    rt_.state().at.slots = slots_.data();
    rt_.state().at.is_trial = true;
    RunBlock(body, rt_, values);
    return values;
  } catch (const RunCancelled&) {
    throw;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }

 private:
  // A loop mostly makes no trip because what it walks through is empty. That gets some zeros.
  void Fill(Value& value) {
    if (value.is_tensor() && value.tensor().empty()) {
      Shape shape = value.tensor().shape();
      std::replace(shape.begin(), shape.end(), 0, is_varied_ ? 2 : 1);
      value = rt_.Zeros(value.tensor().type(), shape);
    } else if (value.is_sequence() && value.sequence().items.empty() &&
               value.sequence().element_type != kUndefined) {
      value.mutable_sequence().items.emplace_back(rt_.Zeros(value.sequence().element_type, {}));
    }
  }

  void Vary(Value& value, const TypeProto& type) {
    // The number of the trip is a scalar, whatever is declared.
    if (!value.is_tensor() || value.tensor().rank() == 0) return;
    Shape shape = value.tensor().shape();
    const TensorShapeProto& declared = type.tensor_type().shape();
    for (int axis = 0; axis < std::min(shape.rank(), declared.dim_size()); ++axis) {
      if (!declared.dim(axis).has_dim_value()) ++shape[axis];
    }
    if (!type.tensor_type().has_shape()) shape.insert(0, 1);
    if (shape != value.tensor().shape()) value = rt_.Zeros(value.tensor().type(), shape);
  }

  // Takes what the block reads from the graphs around it. Inner values are not set yet.
  void CopyCaptures(const Block& block) {
    const auto copy = [&](const Operand& operand) {
      if (operand.slot == kNoSlot || slots_[operand.slot].is_set()) return;
      slots_[operand.slot] = rt_.state().at.slots[operand.slot];
      Fill(slots_[operand.slot]);
    };
    for (const Step& step : block.steps) {
      std::ranges::for_each(step.inputs, copy);
      for (const auto& capture : step.captures) copy(capture.second);
      for (const auto& inner : step.blocks) CopyCaptures(*inner);
    }
    std::ranges::for_each(block.outputs, copy);
  }

  RuntimeContext& rt_;
  bool is_varied_;
  std::vector<Value> slots_;
};

// Sizes that differ are 0, and a rank that differs is unknown.
std::optional<Shape> CommonShape(Shape shape, const Shape& other) {
  if (shape.rank() != other.rank()) return std::nullopt;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != other[axis]) shape[axis] = 0;
  }
  return shape;
}

}  // namespace

void FindEntryTypes(RuntimeContext& rt, const Block& body, FirstInputs first_inputs, size_t first,
                    std::span<Stack> scans) {
  if (std::ranges::all_of(scans, &Stack::is_declared) || !IsPure(body, rt.state().at)) return;
  const std::optional<std::vector<Value>> plain = Trial(rt, false).Run(body, first_inputs);
  if (!plain) return;
  // Two trials at each level of nested loops would take exponential time.
  const std::optional<std::vector<Value>> varied =
      rt.state().at.is_trial ? std::nullopt : Trial(rt, true).Run(body, first_inputs);
  for (size_t scan = 0; scan < scans.size(); ++scan) {
    const Value& entry = (*plain)[first + scan];
    const Value& other = varied ? (*varied)[first + scan] : entry;
    if (!entry.is_tensor() || !other.is_tensor()) continue;
    scans[scan].SetFound(entry.tensor().type(),
                         CommonShape(entry.tensor().shape(), other.tensor().shape()));
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
