#include "onnxlight/kernels/recurrent/layer.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "onnxlight/kernels/toolkit/matrix.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum Input { kX, kW, kR, kB, kLengths, kInitialHidden, kInitialMemory, kPeepholes };

Tensor ReadLengths(RuntimeContext& rt, int64_t batch, int64_t steps) {
  RequireType(rt.Input(kLengths), kInt32, "sequence_lens");
  RequireShape(rt.Input(kLengths), {batch}, "sequence_lens");
  for (const int32_t length : rt.Input(kLengths).Values<int32_t>()) {
    Require(length >= 0 && length <= steps,
            {"sequence_lens has ", length, ", which is outside [0, ", steps, "]"});
  }
  return rt.Input(kLengths);
}

}  // namespace

// All real ones have the widened type, with the time first.
struct RecurrentLayer::Operands {
  int64_t Length(int64_t row) const {
    return lengths.empty() ? steps : lengths.Data<int32_t>()[row];
  }

  int64_t steps = 0;
  int64_t batch = 0;
  int64_t size = 0;
  Tensor x, w, r, bias, lengths, initial_hidden, initial_memory, peepholes;
  Tensor y, last_hidden, last_memory;
};

RecurrentLayer::RecurrentLayer(Attributes& attrs, CellKind kind)
    : options_{kind, attrs.Float("clip", INFINITY)},
      // The first schema of GRU has this spelling as its default.
      direction_(
          attrs.String("direction", "") == "foward"
              ? Direction::kForward
              : attrs.Choice<Direction>("direction", {"forward", "reverse", "bidirectional"})),
      batch_first_(attrs.Bool("layout", false)) {
  // The RNN of onnxruntime takes a negative one for none.
  if (kind == CellKind::kRnn && options_.clip < 0) options_.clip = INFINITY;
  Require(options_.clip > 0, {"clip must be positive"});
  if (kind == CellKind::kGru)
    options_.linear_before_reset = attrs.Bool("linear_before_reset", false);
  if (kind == CellKind::kLstm) options_.input_forget = attrs.Bool("input_forget", false);
  if (attrs.Has("hidden_size")) hidden_size_ = attrs.Int("hidden_size");
  attrs.Ignore("output_sequence");  // The node's outputs say the same.
  ReadActivations(attrs);
}

void RecurrentLayer::ReadActivations(Attributes& attrs) {
  std::vector<std::string> defaults{"Sigmoid", "Tanh", "Tanh"};
  if (options_.kind == CellKind::kGru) defaults.pop_back();
  if (options_.kind == CellKind::kRnn) defaults = {"Tanh"};
  const size_t count = defaults.size() * direction_count();
  const std::vector<std::string> names = attrs.Strings("activations");
  // The default of RNN lists two, whatever the direction.
  const bool is_rnn_pair = options_.kind == CellKind::kRnn && names.size() == 2;
  Require(names.empty() || names.size() == count || is_rnn_pair,
          {"activations has ", names.size(), " entries; expected ", count});
  const std::vector<float> all_alphas = attrs.Floats("activation_alpha");
  const std::vector<float> all_betas = attrs.Floats("activation_beta");
  std::span<const float> alphas = all_alphas;
  std::span<const float> betas = all_betas;
  for (size_t i = 0; i < count; ++i) {
    activations_.emplace_back(names.empty() ? defaults[i % defaults.size()] : names[i], alphas,
                              betas);
  }
}

Tensor RecurrentLayer::SwapLayout(RuntimeContext& rt, const Tensor& x) const {
  return batch_first_ ? Transposed(rt, x, {1, 0, 2}) : x;
}

RecurrentLayer::Operands RecurrentLayer::ReadOperands(RuntimeContext& rt) const {
  const DataType type = rt.Input(kX).type();
  if (!IsReal(type)) FailType(type);
  const DataType wide = Widened(type);
  const auto read = [&](int index, const Shape& shape, const char* what) {
    if (!rt.HasInput(index)) return rt.Zeros(wide, shape);
    const Tensor given = index <= kR ? Factor(rt, index) : rt.Input(index);
    RequireType(given, type, what);
    RequireShape(given, shape, what);
    return Convert(rt, given, wide);
  };
  RequireRank(rt.Input(kX), 3, "X");
  RequireRank(rt.Input(kR), 3, "R");
  Operands in;
  in.x = SwapLayout(rt, Convert(rt, Factor(rt, kX), wide));
  in.steps = in.x.dim(0);
  in.batch = in.x.dim(1);
  in.size = hidden_size_ ? *hidden_size_ : Factor(rt, kR).dim(2);
  const int64_t directions = direction_count();
  const int64_t width = CheckedMul(options_.gate_count(), in.size);
  in.w = read(kW, {directions, width, in.x.dim(2)}, "W");
  in.r = read(kR, {directions, width, in.size}, "R");
  in.bias = read(kB, {directions, 2 * width}, "B");
  if (rt.HasInput(kLengths)) in.lengths = ReadLengths(rt, in.batch, in.steps);
  const Shape state{directions, in.batch, in.size};
  const Shape given = batch_first_ ? Shape{in.batch, directions, in.size} : state;
  in.initial_hidden = SwapLayout(rt, read(kInitialHidden, given, "initial_h"));
  in.initial_memory = SwapLayout(rt, read(kInitialMemory, given, "initial_c"));
  if (rt.HasInput(kPeepholes)) in.peepholes = read(kPeepholes, {directions, 3 * in.size}, "P");
  // Steps past a sequence's end stay 0, and so does the last state of an empty one.
  if (rt.HasOutput(0)) in.y = rt.Zeros(wide, {in.steps, directions, in.batch, in.size});
  in.last_hidden = rt.Zeros(wide, state);
  in.last_memory = rt.Zeros(wide, state);
  return in;
}

template <class T>
void RecurrentLayer::RunDirection(RuntimeContext& rt, Operands& operands, int direction) const {
  const int64_t batch = operands.batch;
  const int64_t size = operands.size;
  const int64_t width = options_.gate_count() * size;
  const int64_t depth = operands.x.dim(2);
  const T* bias = operands.bias.Data<T>() + direction * 2 * width;

  Tensor projected = rt.Zeros(kTypeOf<T>, {operands.steps, batch, width});
  const MatrixView<T> w{operands.w.Data<T>() + direction * width * depth, depth};
  AddProduct<T>(rt, operands.steps * batch, width, depth, {operands.x.Data<T>(), depth},
                w.Transposed(), projected.MutableData<T>(), width);

  Tensor gates = rt.Zeros(kTypeOf<T>, {batch, width});
  Tensor states = rt.Allocate(kTypeOf<T>, {2, batch, size});
  Tensor hidden = states.Part(0, {batch, size});
  const int64_t first = direction * batch * size;
  const Cell<T> cell{
      options_,
      &activations_[activations_.size() / direction_count() * direction],
      batch,
      size,
      operands.r.Data<T>() + direction * width * size,
      bias + width,
      operands.peepholes.empty() ? nullptr : operands.peepholes.Data<T>() + direction * 3 * size,
      states.MutableData<T>(),
      states.MutableData<T>() + batch * size};
  std::copy_n(operands.initial_hidden.Data<T>() + first, batch * size, cell.hidden);
  std::copy_n(operands.initial_memory.Data<T>() + first, batch * size, cell.memory);

  const bool is_reversed = direction == 1 || direction_ == Direction::kReverse;
  for (int64_t step = 0; step < operands.steps; ++step) {
    rt.ThrowIfCancelled();
    const auto time_of = [&](int64_t row) {
      return is_reversed ? operands.Length(row) - 1 - step : step;
    };
    // A row whose sequence has ended is computed on, and never read.
    for (int64_t row = 0; row < batch; ++row) {
      if (step >= operands.Length(row)) continue;
      const T* shares = projected.Data<T>() + (time_of(row) * batch + row) * width;
      std::transform(shares, shares + width, bias, gates.MutableData<T>() + row * width,
                     std::plus<>());
    }
    PrepareHidden(hidden);
    cell.Step(rt, gates.MutableData<T>());
    for (int64_t row = 0; row < batch; ++row) {
      const int64_t place = first + row * size;
      // So that it has no say in how PrepareHidden rounds the other rows.
      if (step >= operands.Length(row)) std::fill_n(cell.hidden + row * size, size, T{0});
      if (step < operands.Length(row) && !operands.y.empty()) {
        std::copy_n(
            cell.hidden + row * size, size,
            operands.y.MutableData<T>() + time_of(row) * operands.last_hidden.size() + place);
      }
      if (step + 1 != operands.Length(row)) continue;
      std::copy_n(cell.hidden + row * size, size, operands.last_hidden.MutableData<T>() + place);
      std::copy_n(cell.memory + row * size, size, operands.last_memory.MutableData<T>() + place);
    }
  }
}

void RecurrentLayer::Run(RuntimeContext& rt) {
  const DataType type = rt.Input(kX).type();
  Operands operands = ReadOperands(rt);
  Dispatch(Reals(), type, [&]<class T>() {
    if (operands.last_hidden.empty()) return;
    for (int i = 0; i < direction_count(); ++i) RunDirection<T>(rt, operands, i);
  });
  if (rt.HasOutput(0)) {
    SetOutputAs(rt, 0, batch_first_ ? Transposed(rt, operands.y, {2, 0, 1, 3}) : operands.y, type);
  }
  SetOutputAs(rt, 1, SwapLayout(rt, operands.last_hidden), type);
  SetOutputAs(rt, 2, SwapLayout(rt, operands.last_memory), type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
