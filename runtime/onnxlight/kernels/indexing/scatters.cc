// Operators that write at given indices. Updates are applied in order, so the last one wins.
#include <algorithm>
#include <cmath>
#include <complex>
#include <span>
#include <type_traits>

#include "onnxlight/kernels/indexing/indices.h"
#include "onnxlight/kernels/indexing/parts.h"
#include "onnxlight/kernels/indexing/row_means.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum class Reduction : uint8_t { kNone, kAdd, kMul, kMax, kMin, kMean };

Reduction ReadReduction(Attributes& attrs) {
  if (attrs.String("reduction", "").empty()) return Reduction::kNone;
  return attrs.Choice<Reduction>("reduction", {"none", "add", "mul", "max", "min", "mean"});
}

template <class T>
T Reduced(Reduction reduction, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    const auto wide_a = static_cast<uint64_t>(+a);
    const auto wide_b = static_cast<uint64_t>(+b);
    if (reduction == Reduction::kAdd) return static_cast<T>(wide_a + wide_b);
    if (reduction == Reduction::kMul) return static_cast<T>(uint64_t{wide_a * wide_b});
  } else {
    if (reduction == Reduction::kAdd) return a + b;
    if (reduction == Reduction::kMul) return a * b;
  }
  if constexpr (std::is_arithmetic_v<T>) {
    if (std::is_floating_point_v<T> && std::isnan(b)) return b;
    return reduction == Reduction::kMax ? std::max(a, b) : std::min(a, b);
  } else {
    Fail(wire::kUnsupported, {"complex numbers have no maximum or minimum"});
  }
}

template <class T, class Apply>
void ApplyRows(Tensor& y, std::span<const int64_t> rows, const Tensor& updates, Apply apply) {
  const int64_t width = updates.size() / std::ssize(rows);
  const T* in = static_cast<const T*>(updates.bytes());
  T* out = static_cast<T*>(y.mutable_bytes());
  for (const int64_t row : rows) {
    apply(in, width, out + row * width);
    in += width;
  }
}

void ReduceRows(Tensor& y, std::span<const int64_t> rows, const Tensor& updates,
                Reduction reduction) {
  const auto reduce = [&]<class T>() {
    ApplyRows<T>(y, rows, updates, [reduction](const T* in, int64_t width, T* out) {
      for (int64_t i = 0; i < width; ++i) out[i] = Reduced(reduction, out[i], in[i]);
    });
  };
  if (y.type() == kComplex64) return reduce.operator()<std::complex<float>>();
  if (y.type() == kComplex128) return reduce.operator()<std::complex<double>>();
  if (y.type() != kString) return Dispatch(Numbers::With<bool>(), y.type(), reduce);
  Fail(wire::kUnsupported, {"strings allow no reduction"});
}

void AssignRows(Tensor& y, std::span<const int64_t> rows, const Tensor& updates) {
  DispatchWidth(y.type(), [&]<class T>() {
    ApplyRows<T>(y, rows, updates, [](const T* in, int64_t width, T* out) {
      if (width == 1) {
        *out = *in;
      } else {
        std::copy_n(in, width, out);
      }
    });
  });
}

// Sets the output to input 0 with its `rows` updated: in place if nothing else sees that input.
void Scatter(RuntimeContext& rt, const Tensor& rows, const Tensor& given, Reduction reduction) {
  const DataType type = rt.Input(0).type();
  RequireType(given, type, "the updates");
  if (given.empty()) return rt.SetOutput(0, rt.Input(0));
  const bool assigns = reduction == Reduction::kNone;
  const auto working_form = [&](const Tensor& x) {
    return assigns ? Unpacked(rt, x) : Convert(rt, x, Widened(type));
  };
  const Tensor updates = working_form(given);
  Tensor y = working_form(rt.TakeInput(0).tensor());
  if (!y.is_unshared()) {
    const Tensor shared = std::exchange(y, rt.Allocate(y.type(), y.shape()));
    CopyElements(shared, 0, y, 0, y.size());
  }
  if (assigns) {
    AssignRows(y, rows.Values<int64_t>(), updates);
  } else if (reduction == Reduction::kMean) {
    AverageRows(rt, y, rows.Values<int64_t>(), updates);
  } else {
    ReduceRows(y, rows.Values<int64_t>(), updates, reduction);
  }
  rt.SetOutput(0, assigns ? Packed(rt, y, type) : Convert(rt, y, type));
}

class ScatterElements final : public KernelBase {
 public:
  explicit ScatterElements(Attributes& attrs)
      : axis_(attrs.Int("axis", 0)), reduction_(ReadReduction(attrs)) {}

  void Run(RuntimeContext& rt) override {
    const Shape& shape = rt.Input(0).shape();
    RequireShape(rt.Input(2), rt.Input(1).shape(), "updates");
    const Tensor rows = ElementPositions(rt, shape, rt.Input(1), Axis(axis_, shape.rank()));
    Scatter(rt, rows, rt.Input(2), reduction_);
  }

 private:
  int64_t axis_;
  Reduction reduction_;
};

class ScatterND final : public KernelBase {
 public:
  explicit ScatterND(Attributes& attrs) : reduction_(ReadReduction(attrs)) {}

  void Run(RuntimeContext& rt) override {
    const AddressedSlices slices = TuplePositions(rt, rt.Input(0).shape(), rt.Input(1), 0);
    RequireShape(rt.Input(2), slices.shape, "updates");
    Scatter(rt, slices.rows, rt.Input(2), reduction_);
  }

 private:
  Reduction reduction_;
};

class TensorScatter final : public KernelBase {
 public:
  explicit TensorScatter(Attributes& attrs)
      : axis_(attrs.Int("axis", -2)),
        circular_(attrs.Choice("mode", {"linear", "circular"}) == 1) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& update = rt.Input(1);
    Shape shape = rt.Input(0).shape();
    const int axis = Axis(axis_, shape.rank());
    Require(axis > 0, {"axis must not be that of the batch"});
    RequireRank(update, shape.rank(), "update");
    const int64_t steps = update.dim(axis);
    const int64_t capacity = std::exchange(shape[axis], steps);
    RequireShape(update, shape, "update");
    Require(steps <= capacity, {"update has ", steps, " steps, and the cache only ", capacity});
    if (rt.HasInput(2)) RequireShape(rt.Input(2), {shape[0]}, "write_indices");
    const Shape starts = rt.HasInput(2) ? ReadInts(rt.Input(2), "write_indices") : Shape();
    for (const int64_t start : starts) {
      Require(circular_ || (start >= 0 && start <= capacity - steps),
              {"write index ", start, " is outside [0, ", capacity - steps, "]"});
    }

    const int64_t lines = update.empty() ? 0 : shape.Product(0, axis);
    const int64_t lines_per_batch = shape.Product(1, axis);
    Tensor rows = rt.Allocate(kInt64, {lines * steps});
    auto* out = rows.MutableData<int64_t>();
    for (int64_t line = 0; line < lines; ++line) {
      const int64_t start =
          starts.empty() ? 0 : starts[line / lines_per_batch] % capacity + capacity;
      for (int64_t i = 0; i < steps; ++i) *out++ = line * capacity + (start + i) % capacity;
    }
    Scatter(rt, rows, update, Reduction::kNone);
  }

 private:
  int64_t axis_;
  bool circular_;
};

}  // namespace

void RegisterScatters() {
  Register<ScatterElements>("Scatter", {3, 3});
  Register<ScatterElements>("ScatterElements", {3, 3});
  Register<ScatterND>("ScatterND", {3, 3});
  Register<TensorScatter>("TensorScatter", {2, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
