// LSTM and GRU in their usual form: constant float weights, the default activations, and sequences
// of one length with the time first.
#include "onnxlight/cpu/recurrent/recurrent.h"

#include <algorithm>
#include <vector>

#include "onnxlight/cpu/gemm/gemm.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

enum Input : uint8_t { kX, kW, kR, kB, kLengths, kInitialHidden, kInitialMemory, kPeepholes };

constexpr Activation kSigmoid{Activation::kSigmoid};
constexpr Activation kTanh{Activation::kTanh};

// Some rows of W or R, for each direction.
class Gates {
 public:
  Gates(RuntimeContext& rt, const Tensor& weights, int64_t first, int64_t count)
      : count_(count),
        depth_(weights.dim(2)),
        packed_(AllocatePacked(rt, BytesFor(weights, count))) {
    for (int64_t direction = 0; direction < weights.dim(0); ++direction) {
      const float* rows = weights.Data<float>() + (direction * weights.dim(1) + first) * depth_;
      PackRows({rows, RightMatrix::kColumns, depth_}, 0, depth_, depth_, count, Of(direction));
    }
  }

  // Holds nothing if there is no room. The input stays, as the plain kernel may need it.
  static PackedForm<Gates> Pack(RuntimeContext& rt, int input, int64_t first, int64_t count) {
    const Tensor& weights = *rt.ConstantInput(input);
    const Packing packing{.inputs = {input},
                          .form = wire::Concat({"gates ", first, " ", count}),
                          .bytes = BytesFor(weights, count),
                          .replaces_inputs = false};
    return {rt, packing, [&] { return Gates(rt, weights, first, count); }};
  }

  // `rest` has all of the product but these weights and the stride of a.
  void Apply(RuntimeContext& rt, int64_t direction, Product rest) const {
    rest.n = count_;
    rest.k = rest.a_stride = depth_;
    rest.b = {Of(direction)};
    Multiply(rt, rest);
  }
  void AddTo(RuntimeContext& rt, int64_t direction, const float* state, int64_t batch, float* sums,
             int64_t stride) const {
    Apply(rt, direction,
          {.m = batch,
           .a = state,
           .c = sums,
           .c_stride = stride,
           .addend = sums,
           .addend_stride = stride});
  }

  // Whether the weights are too many for a core's own cache, and are each used only a few times.
  bool PressOnCache(int64_t batch) const { return batch <= 4 && count_ * depth_ >= 96 * 1024; }
  // AddTo on this thread, by parts of the weights. Going back and forth over them, each step starts
  // with those that the cache still holds.
  void AddInParts(int64_t direction, const float* state, int64_t batch, float* sums, int64_t stride,
                  bool goes_back) const {
    const int64_t width = 4 * PanelWidth();
    const int64_t parts = CeilDiv(count_, width);
    for (int64_t i = 0; i < parts; ++i) {
      const int64_t first = (goes_back ? parts - 1 - i : i) * width;
      Multiply({.m = batch,
                .n = std::min(width, count_ - first),
                .k = depth_,
                .a = state,
                .a_stride = depth_,
                .b = {Of(direction) + first * depth_},
                .c = sums + first,
                .c_stride = stride,
                .addend = sums + first,
                .addend_stride = stride});
    }
  }

 private:
  static size_t BytesFor(const Tensor& weights, int64_t count) {
    return static_cast<size_t>(weights.dim(0) * PackedSize(weights.dim(2), count)) * sizeof(float);
  }
  float* Of(int64_t direction) const {
    return static_cast<float*>(packed_.get()) + direction * PackedSize(depth_, count_);
  }

  int64_t count_;
  int64_t depth_;
  std::shared_ptr<void> packed_;
};

// What one run holds of the packed weights.
struct LayerGates {
  std::shared_ptr<const Gates> input;
  std::shared_ptr<const Gates> recurrent;
  std::shared_ptr<const Gates> candidate;  // A GRU has its last gate apart.
};

// Each array has a row for each sequence.
struct Step {
  int64_t direction;
  int64_t batch;
  float* gates;  // It comes with the share of the input and the bias.
  float* hidden;
  float* memory;  // The cell state of an LSTM. A GRU uses it for scratch.
  const float* candidate_bias;
};

class Recurrent final : public TunedKernel {
 public:
  Recurrent(Attributes& attrs, RuntimeContext& rt, const Tensor& w, const Tensor& r, bool is_lstm)
      : is_lstm_(is_lstm),
        resets_late_(!is_lstm && attrs.Bool("linear_before_reset", false)),
        is_reversed_(attrs.String("direction", "") == "reverse"),
        directions_(w.dim(0)),
        depth_(w.dim(2)),
        size_(r.dim(2)),
        width_(r.dim(1)) {
    const int64_t first_gates = is_lstm ? width_ : 2 * size_;
    input_gates_ = Gates::Pack(rt, kW, 0, width_);
    recurrent_gates_ = Gates::Pack(rt, kR, 0, first_gates);
    if (!is_lstm) candidate_gates_ = Gates::Pack(rt, kR, first_gates, size_);
  }

 private:
  bool Covers(const RuntimeContext& rt) const {
    const Tensor& x = rt.Input(kX);
    if (x.type() != kFloat || x.rank() != 3 || x.empty() || x.dim(2) != depth_) return false;
    const auto fits = [&](int index, DataType type, const Shape& shape) {
      const Tensor* input = rt.OptionalInput(index);
      return input == nullptr || (input->type() == type && input->shape() == shape);
    };
    const Shape state{directions_, x.dim(1), size_};
    return fits(kB, kFloat, {state[0], 2 * width_}) && fits(kInitialHidden, kFloat, state) &&
           fits(kInitialMemory, kFloat, state) && fits(kLengths, kInt32, {x.dim(1)}) &&
           (!rt.HasInput(kLengths) ||
            std::ranges::count(rt.Input(kLengths).Values<int32_t>(), x.dim(0)) == x.dim(1));
  }

  bool TryRun(RuntimeContext& rt) override {
    if (!Covers(rt)) return false;
    const LayerGates weights{input_gates_.Get(), recurrent_gates_.Get(), candidate_gates_.Get()};
    if (!weights.input || !weights.recurrent || (!is_lstm_ && !weights.candidate)) {
      Fail({kNoRoomToPack});
    }
    const Tensor& x = rt.Input(kX);
    const int64_t count = directions_;
    const auto copy_or_zeros = [&](int index, const Shape& shape) {
      Tensor copy = rt.Zeros(kFloat, shape);
      if (rt.HasInput(index)) CopyElements(rt.Input(index), 0, copy, 0, copy.size());
      return copy;
    };
    Tensor hidden = copy_or_zeros(kInitialHidden, {count, x.dim(1), size_});
    Tensor memory = copy_or_zeros(kInitialMemory, hidden.shape());
    Tensor bias = copy_or_zeros(kB, {count, 2 * width_});
    Tensor y = rt.Allocate(kFloat, {x.dim(0), count, x.dim(1), size_});
    const int64_t state = x.dim(1) * size_;
    const double cost = static_cast<double>(x.dim(0) * state) * static_cast<double>(width_) / 8;
    rt.ParallelFor(count, cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Step step{i,
                        x.dim(1),
                        nullptr,
                        hidden.MutableData<float>() + i * state,
                        memory.MutableData<float>() + i * state,
                        nullptr};
        RunDirection(rt, x, weights, step, bias.MutableData<float>() + i * 2 * width_,
                     y.MutableData<float>());
      }
    });
    rt.SetOutput(0, std::move(y));
    rt.SetOutput(1, std::move(hidden));
    rt.SetOutput(2, std::move(memory));
    return true;
  }

  // `bias` has that of W and then that of R, and is used up.
  void RunDirection(RuntimeContext& rt, const Tensor& x, const LayerGates& weights, Step step,
                    float* bias, float* y) const {
    const int64_t index = step.direction;
    for (int64_t i = 0; i < (resets_late_ ? 2 * size_ : width_); ++i) bias[i] += bias[width_ + i];
    step.candidate_bias = bias + width_ + 2 * size_;
    const int64_t steps = x.dim(0);
    Tensor gates = rt.Allocate(kFloat, {steps, step.batch, width_});
    weights.input->Apply(rt, index,
                         {.m = steps * step.batch,
                          .a = x.Data<float>(),
                          .c = gates.MutableData<float>(),
                          .c_stride = width_,
                          .bias = bias});
    const int64_t state = step.batch * size_;
    const bool has_one_thread = rt.num_threads() <= directions_;
    for (int64_t i = 0; i < steps; ++i) {
      rt.ThrowIfCancelled();
      const int64_t time = index == 1 || is_reversed_ ? steps - 1 - i : i;
      step.gates = gates.MutableData<float>() + time * step.batch * width_;
      if (has_one_thread && weights.recurrent->PressOnCache(step.batch)) {
        weights.recurrent->AddInParts(index, step.hidden, step.batch, step.gates, width_,
                                      i % 2 != 0);
      } else {
        weights.recurrent->AddTo(rt, index, step.hidden, step.batch, step.gates, width_);
      }
      is_lstm_ ? FinishLstm(step) : FinishGru(rt, *weights.candidate, step);
      std::copy_n(step.hidden, state, y + (time * directions_ + index) * state);
    }
  }

  void FinishLstm(const Step& step) const {
    const int64_t size = size_;
    for (int64_t row = 0; row < step.batch; ++row) {
      float* input = step.gates + row * width_;
      const float* output = input + size;
      const float* forget = output + size;
      float* candidate = input + 3 * size;
      float* cell = step.memory + row * size;
      float* hidden = step.hidden + row * size;
      Activate(kSigmoid, input, input, 3 * size);
      Activate(kTanh, candidate, candidate, size);
      for (int64_t i = 0; i < size; ++i) cell[i] = forget[i] * cell[i] + input[i] * candidate[i];
      Activate(kTanh, cell, hidden, size);
      for (int64_t i = 0; i < size; ++i) hidden[i] *= output[i];
    }
  }

  void FinishGru(RuntimeContext& rt, const Gates& weights, const Step& step) const {
    const int64_t size = size_;
    float* candidates = step.gates + 2 * size;
    Activate(kSigmoid, step.gates, step.gates, 2 * size, step.batch, width_);
    if (resets_late_) {
      weights.Apply(rt, step.direction,
                    {.m = step.batch,
                     .a = step.hidden,
                     .c = step.memory,
                     .c_stride = size,
                     .bias = step.candidate_bias});
    }
    for (int64_t row = 0; row < step.batch; ++row) {
      const float* reset = step.gates + row * width_ + size;
      float* scratch = step.memory + row * size;
      if (resets_late_) {
        for (int64_t i = 0; i < size; ++i) candidates[row * width_ + i] += reset[i] * scratch[i];
      } else {
        for (int64_t i = 0; i < size; ++i) scratch[i] = reset[i] * step.hidden[row * size + i];
      }
    }
    if (!resets_late_)
      weights.AddTo(rt, step.direction, step.memory, step.batch, candidates, width_);
    Activate(kTanh, candidates, candidates, size, step.batch, width_);
    for (int64_t row = 0; row < step.batch; ++row) {
      const float* update = step.gates + row * width_;
      const float* candidate = update + 2 * size;
      float* hidden = step.hidden + row * size;
      for (int64_t i = 0; i < size; ++i) {
        hidden[i] = (1 - update[i]) * candidate[i] + update[i] * hidden[i];
      }
    }
  }

  bool is_lstm_;
  bool resets_late_;
  bool is_reversed_;
  int64_t directions_;
  int64_t depth_;
  int64_t size_;
  int64_t width_;
  PackedForm<Gates> input_gates_;
  PackedForm<Gates> recurrent_gates_;
  PackedForm<Gates> candidate_gates_;
};

// Some exporters spell out the defaults.
bool HasDefaultActivations(Attributes& attrs, bool is_lstm) {
  // These are for other functions than the defaults.
  attrs.Ignore("activation_alpha");
  attrs.Ignore("activation_beta");
  const std::vector<std::string> names = attrs.Strings("activations");
  const size_t per_direction = is_lstm ? 3 : 2;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != (i % per_direction == 0 ? "Sigmoid" : "Tanh")) return false;
  }
  return true;
}

template <bool kIsLstm>
TunedKernel* MakeRecurrent(Attributes& attrs, RuntimeContext& rt) {
  const Tensor* w = rt.ConstantInput(kW);
  const Tensor* r = rt.ConstantInput(kR);
  for (const Tensor* weights : {w, r}) {
    if (weights == nullptr || weights->type() != kFloat || weights->rank() != 3 || weights->empty())
      return Decline(rt, "W and R are not constant floats");
  }
  attrs.Ignore("output_sequence");  // The node's outputs say the same.
  if (!HasDefaultActivations(attrs, kIsLstm)) return Decline(rt, "it has other activations");
  if (attrs.Bool("layout", false)) return Decline(rt, "the batch comes first");
  if (attrs.Has("clip") || attrs.Bool("input_forget", false) || rt.HasInput(kPeepholes)) {
    return Decline(rt, "it has a clip, coupled gates or peepholes");
  }
  const int64_t size = attrs.Int("hidden_size", r->dim(2));
  const int64_t directions = attrs.String("direction", "") == "bidirectional" ? 2 : 1;
  const Shape shape{directions, (kIsLstm ? 4 : 3) * r->dim(2), size};
  if (r->shape() != shape || w->shape() != Shape{shape[0], shape[1], w->dim(2)}) {
    return Decline(rt, "W and R do not fit the attributes");
  }
  return new Recurrent(attrs, rt, *w, *r, kIsLstm);
}

}  // namespace

void RegisterRecurrent(Backend& backend) {
  Replace(backend, "LSTM", MakeRecurrent<true>);
  Replace(backend, "GRU", MakeRecurrent<false>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
