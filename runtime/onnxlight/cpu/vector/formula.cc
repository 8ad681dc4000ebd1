// Runs all steps on one small block after the other, so that inner values stay in the first cache.
#include "onnxlight/cpu/vector/formula.h"

#include <array>
#include <bit>
#include <vector>

#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/arithmetic.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Each step after the first brings at most one more input, or joins two steps.
constexpr int kMostValues = 2 * kMostFormulaSteps + 1;
// A step joins two values at most, so no more are ever waiting.
constexpr int kScratchBlocks = kMostFormulaSteps / 2 + 1;
// The blocks in use share it, so most are larger.
constexpr int64_t kScratchSize = int64_t{512} * kScratchBlocks;
constexpr int64_t kLargestBlock = 2048;

struct FormulaStep {
  bool is_function;
  Operation operation;
  Activation function;
  int a;
  int b;
  int scratch;  // The block that takes its result.
};

// For each value: its elements if they are in memory, and null if each block computes its own.
using Leaves = std::array<const Tensor*, kMostValues>;

// The axes of the result from the innermost outward, merged where the same leaves move along them.
class BlockWalk {
 public:
  struct Place {
    const float* data;
    Broadcast::Operand operand;
  };
  using Places = std::array<Place, kMostValues>;

  BlockWalk(const Shape& shape, const Leaves& leaves) : leaves_(leaves) {
    for (int i = 0; i < kMostValues; ++i) present_ |= uint64_t{leaves[i] != nullptr} << i;
    for (int back = 1; back <= shape.rank(); ++back) {
      if (shape.end()[-back] == 1) continue;
      uint64_t movers = 0;
      for (uint64_t rest = present_; rest != 0; rest &= rest - 1) {
        const Shape& own = leaves[std::countr_zero(rest)]->shape();
        if (back <= own.rank() && own.end()[-back] != 1) movers |= rest & ~(rest - 1);
      }
      if (count_ == 0 || axes_[count_ - 1].movers != movers) axes_[count_++] = {1, movers};
      axes_[count_ - 1].size *= shape.end()[-back];
    }
    while (count_ < 2) axes_[count_++] = {1, present_};
  }

  // The block that starts at element `begin` of the result and does not pass `end`, and its place
  // in each leaf.
  Broadcast::Block At(int64_t begin, int64_t end, Places& places) const {
    int64_t position[kMostAxes];
    int64_t outer = begin;
    for (int i = 0; i < count_; outer /= axes_[i++].size) position[i] = outer % axes_[i].size;
    const int64_t along = axes_[0].size;
    const int64_t room = end - begin;
    Broadcast::Block block{{}, {}, 0, 1, std::min(along - position[0], room)};
    if (block.length == along) block.rows = std::min(axes_[1].size - position[1], room / along);
    for (uint64_t rest = present_; rest != 0; rest &= rest - 1) {
      const int leaf = std::countr_zero(rest);
      const auto moves = [&](int axis) { return (axes_[axis].movers >> leaf & 1) != 0; };
      int64_t first = 0;
      for (int i = count_; i-- > 0;) {
        if (moves(i)) first = first * axes_[i].size + position[i];
      }
      const int64_t row_size = moves(0) ? along : 1;
      places[leaf] = {static_cast<const float*>(leaves_[leaf]->address()) + first,
                      {0, moves(1) ? row_size : 0, moves(0)}};
    }
    return block;
  }

 private:
  // Each has at least two entries, so the limit on a shape allows no more.
  static constexpr int kMostAxes = 60;
  struct Axis {
    int64_t size;
    uint64_t movers;  // A bit for each leaf.
  };

  const Leaves& leaves_;
  uint64_t present_ = 0;
  Axis axes_[kMostAxes];
  int count_ = 0;
};

class Formula final : public TunedKernel {
 public:
  explicit Formula(Attributes& attrs)
      : inputs_(attrs.input_count()), needs_axes_(attrs.Bool("needs_axes", false)) {
    const std::vector<int64_t> codes = attrs.Ints("steps");
    const std::vector<float> functions = attrs.Floats("functions");
    const auto count = static_cast<int>(std::min<size_t>(codes.size() / 3, kMostValues));
    // A file may name this operator too.
    Require(count > 0 && count <= kMostFormulaSteps && inputs_ + count <= kMostValues &&
                functions.size() == codes.size(),
            {"the lists of steps do not fit"});
    for (int i = 0; i < count; ++i) {
      const int64_t* code = codes.data() + ptrdiff_t{3} * i;
      Require(code[0] >= kFunctionStep && code[0] <= static_cast<int64_t>(Operation::kMin) &&
                  std::min(code[1], code[2]) >= 0 && std::max(code[1], code[2]) < inputs_ + i &&
                  (code[0] != kFunctionStep || code[1] == code[2]),
              {"step ", i, " is not valid"});
      steps_.push_back({code[0] == kFunctionStep, static_cast<Operation>(code[0]),
                        Activation::From({functions.data() + ptrdiff_t{3} * i, 3}),
                        static_cast<int>(code[1]), static_cast<int>(code[2]), 0});
    }
    AssignScratch();
  }

 private:
  int step_count() const { return static_cast<int>(steps_.size()); }

  void AssignScratch() {
    std::array<int, kMostValues> last_reader{};
    for (int i = 0; i < step_count(); ++i) last_reader[steps_[i].a] = last_reader[steps_[i].b] = i;
    for (int value = 0; value + 1 < inputs_ + step_count(); ++value) {
      Require(value < inputs_ || last_reader[value] != 0, {"a step has no reader"});
    }
    std::array<int, kScratchBlocks> busy_until{};
    for (int i = 0; i < step_count(); ++i) {
      const auto free = std::ranges::find_if(busy_until, [&](int step) { return step <= i; });
      Require(free != busy_until.end(), {"too many values are waiting"});
      *free = last_reader[inputs_ + i];
      steps_[i].scratch = static_cast<int>(free - busy_until.begin());
      block_size_ = std::min(block_size_, kScratchSize / (steps_[i].scratch + 1) / 64 * 64);
    }
  }

  bool TryRun(RuntimeContext& rt) override {
    Leaves leaves{};
    for (int i = 0; i < inputs_; ++i) {
      leaves[i] = &rt.Input(i);
      if (leaves[i]->type() != kFloat) return false;
    }
    std::array<Shape, kMostFormulaSteps> shapes;
    const auto shape_of = [&](int value) -> const Shape& {
      return value < inputs_ ? leaves[value]->shape() : shapes[value - inputs_];
    };
    for (int i = 0; i < step_count(); ++i) {
      const FormulaStep& step = steps_[i];
      shapes[i] = BroadcastShapes(shape_of(step.a), shape_of(step.b));
      // The constants of a function may give a scalar an axis.
      if (needs_axes_ && step.is_function && shapes[i].empty()) return false;
    }
    const Shape& shape = shapes[step_count() - 1];
    const int64_t size = shape.ElementCount();
    if (size == 0) {
      rt.Output(0, kFloat, shape);
      return true;
    }
    // A step on fewer elements, such as on one for each channel, is done once and ahead.
    std::array<Tensor, kMostFormulaSteps> smaller;
    for (int i = 0; i < step_count(); ++i) {
      if (shapes[i].Product(0, shapes[i].rank()) == size) continue;
      smaller[i] = RunWhole(rt, steps_[i], leaves);
      leaves[inputs_ + i] = &smaller[i];
    }
    const BlockWalk walk(shape, leaves);
    float* y = rt.OutputInPlace(0, kFloat, shape).MutableData<float>();
    constexpr int64_t kChunk = 64;  // Threads part at whole vectors.
    rt.ParallelFor(CeilDiv(size, kChunk), 16.0 * step_count(), [&](int64_t begin, int64_t end) {
      RunBlocks(walk, leaves, begin * kChunk, std::min(size, end * kChunk), y);
    });
    return true;
  }

  static Tensor RunWhole(RuntimeContext& rt, const FormulaStep& step, const Leaves& leaves) {
    const Tensor& a = *leaves[step.a];
    if (!step.is_function) return Combined(rt, step.operation, a, *leaves[step.b]);
    Tensor y = rt.Allocate(kFloat, a.shape());
    Activate(rt, step.function, a.Data<float>(), y.MutableData<float>(), y.size());
    return y;
  }

  void RunBlocks(const BlockWalk& walk, const Leaves& leaves, int64_t begin, int64_t end,
                 float* y) const {
    alignas(64) float scratch[kScratchSize];
    OperationLoop loops[kMostFormulaSteps];
    for (int i = 0; i < step_count(); ++i) {
      loops[i] = steps_[i].is_function ? nullptr : LoopOf(steps_[i].operation);
    }
    BlockWalk::Places places;
    while (begin < end) {
      const Broadcast::Block block = walk.At(begin, std::min(end, begin + block_size_), places);
      const int64_t count = block.rows * block.length;
      const auto is_compact = [&](const Broadcast::Operand& operand) {
        return operand.moves && operand.row_stride == block.length;
      };
      const auto is_single = [](const Broadcast::Operand& operand) {
        return !operand.moves && operand.row_stride == 0;
      };
      for (int i = 0; i < step_count(); ++i) {
        if (leaves[inputs_ + i] != nullptr) continue;
        const FormulaStep& step = steps_[i];
        const BlockWalk::Place& a = places[step.a];
        const BlockWalk::Place& b = places[step.b];
        float* out = i + 1 == step_count() ? y + begin : scratch + step.scratch * block_size_;
        if (step.is_function) {
          Activate(step.function, a.data, out, count);
        } else if ((is_compact(a.operand) || is_single(a.operand)) &&
                   (is_compact(b.operand) || is_single(b.operand))) {
          loops[i]({a.operand, b.operand, 0, 1, count}, a.data, b.data, out);
        } else {
          loops[i]({a.operand, b.operand, 0, block.rows, block.length}, a.data, b.data, out);
        }
        places[inputs_ + i] = {out, {0, block.length, true}};
      }
      begin += count;
    }
  }

  int inputs_;
  bool needs_axes_;
  int64_t block_size_ = kLargestBlock;
  std::vector<FormulaStep> steps_;
};

}  // namespace

void RegisterFormula(Backend& backend) { RegisterFused(backend, "Formula", Make<Formula>); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
