#include "onnxlight/cpu/vector/softmax.h"

#include <cmath>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/permutation.h"
#include "onnxlight/cpu/vector/vector.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/softmax.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/elementary-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr float kHidden = -Activation::kInfinity;
constexpr int64_t kSoftmaxColumns = 128;

// The lanes past the end are hidden, and so add nothing.
HWY_INLINE Floats LoadRest(const float* from, int64_t count) {
  return hn::IfThenElse(FirstLanes(count), LoadFirst(from, count), Splat(kHidden));
}

// It may pass over a NaN, which reaches the sum in any case.
HWY_INLINE float Peak(const float* x, int64_t length) {
  Floats even = Splat(kHidden);
  Floats odd = even;
  int64_t i = 0;
  for (; i + 2 * kLanes <= length; i += 2 * kLanes) {
    even = hn::Max(even, Load(x + i));
    odd = hn::Max(odd, Load(x + i + kLanes));
  }
  for (; i + kLanes <= length; i += kLanes) even = hn::Max(even, Load(x + i));
  if (i < length) odd = hn::Max(odd, LoadRest(x + i, length - i));
  return hn::GetLane(hn::MaxOfLanes(kFloats, hn::Max(even, odd)));
}

// Returns their sum.
HWY_INLINE float StoreExponentials(const float* x, float* y, int64_t length, float peak) {
  constexpr int64_t kPart = 4096;  // A sum of sums keeps the error small in a long row.
  const Floats top = Splat(peak);
  Floats total = Zeros();
  int64_t i = 0;
  while (i + kLanes <= length) {
    Floats sum = Zeros();
    for (const int64_t end = std::min(length, i + kPart); i + kLanes <= end; i += kLanes) {
      const Floats e = ExpOfNegative(Load(x + i) - top);
      Store(e, y + i);
      sum = sum + e;
    }
    total = total + sum;
  }
  if (i < length) {
    const Floats e = ExpOfNegative(LoadRest(x + i, length - i) - top);
    StoreFirst(e, y + i, length - i);
    total = total + e;
  }
  return Sum(total);
}

void Softmaxes(const float* in, float* out, int64_t rows, int64_t length, ZeroRows zero_rows) {
  // Each pass ends in a long wait, so it goes over several rows before the next begins.
  constexpr int64_t kMostAtOnce = 8;
  const int64_t at_once = length <= 512 ? kMostAtOnce : 1;
  for (int64_t row = 0; row < rows; row += at_once) {
    const int64_t count = std::min(at_once, rows - row);
    const float* x = in + row * length;
    float* y = out + row * length;
    float peaks[kMostAtOnce];
    float sums[kMostAtOnce];
    for (int64_t r = 0; r < count; ++r) peaks[r] = Peak(x + r * length, length);
    for (int64_t r = 0; r < count; ++r) {
      const float* from = x + r * length;
      const bool is_hidden = zero_rows == ZeroRows::kAllHidden && peaks[r] == kHidden &&
                             std::count(from, from + length, kHidden) == length;
      sums[r] = is_hidden ? 0 : StoreExponentials(from, y + r * length, length, peaks[r]);
    }
    for (int64_t r = 0; r < count; ++r, y += length) {
      if (sums[r] == 0 || (zero_rows == ZeroRows::kAllWithNan && std::isnan(sums[r]))) {
        std::fill_n(y, length, 0.0F);
        continue;
      }
      const Floats factor = Splat(1 / sums[r]);
      for (int64_t i = 0; i < length; i += kLanes) {
        StoreUpTo(LoadUpTo(y + i, length - i) * factor, y + i, length - i);
      }
    }
  }
}

// Of the exponentials of x - top.
HWY_INLINE float LogOfSum(const float* x, int64_t length, Floats top) {
  const auto term = [&](Floats v) HWY_ATTR { return ExpOfNegative(v - top); };
  // The peak's own term is 1, and in one sum with it the others could be rounded away.
  const float rest = SumOver(
      x, length, [&](Floats v) HWY_ATTR { return hn::IfThenZeroElse(hn::Eq(v, top), term(v)); });
  const float peaks = SumOver(
      x, length, [&](Floats v) HWY_ATTR { return hn::IfThenElseZero(hn::Eq(v, top), Splat(1)); });
  return std::log1p(rest + (peaks - 1));
}

void LogSoftmaxes(const float* x, float* y, int64_t rows, int64_t length) {
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    const Floats top = Splat(Peak(x, length));
    const Floats log_sum = Splat(LogOfSum(x, length, top));
    for (int64_t i = 0; i < length; i += kLanes) {
      StoreUpTo(LoadUpTo(x + i, length - i) - top - log_sum, y + i, length - i);
    }
  }
}

// Down `width` columns of rows that start `stride` apart. Each pass reads the rows in order.
template <bool kTakesLog>
void ColumnSoftmaxes(const float* x, float* y, int64_t length, int64_t stride, int64_t width) {
  float peaks[kSoftmaxColumns];
  float sums[kSoftmaxColumns];
  float peak_counts[kSoftmaxColumns];  // As in LogOfSum.
  for (int64_t i = 0; i < width; i += kLanes) {
    Store(Splat(kHidden), peaks + i);
    Store(Zeros(), sums + i);
    Store(Splat(-1), peak_counts + i);
  }
  const int64_t end = length * stride;
  for (int64_t row = 0; row < end; row += stride) {
    for (int64_t i = 0; i < width; i += kLanes) {
      Store(hn::Max(Load(peaks + i), LoadUpTo(x + row + i, width - i)), peaks + i);
    }
  }
  for (int64_t row = 0; row < end; row += stride) {
    for (int64_t i = 0; i < width; i += kLanes) {
      const Floats v = LoadUpTo(x + row + i, width - i);
      Floats e = ExpOfNegative(v - Load(peaks + i));
      if constexpr (kTakesLog) {
        const auto is_peak = hn::Eq(v, Load(peaks + i));
        Store(Load(peak_counts + i) + hn::IfThenElseZero(is_peak, Splat(1)), peak_counts + i);
        e = hn::IfThenZeroElse(is_peak, e);
      } else {
        StoreUpTo(e, y + row + i, width - i);
      }
      Store(Load(sums + i) + e, sums + i);
    }
  }
  for (int64_t i = 0; i < width; i += kLanes) {
    const Floats sum = Load(sums + i);
    Store(kTakesLog ? Log1p(sum + Load(peak_counts + i)) : Splat(1) / sum, sums + i);
  }
  for (int64_t row = 0; row < end; row += stride) {
    for (int64_t i = 0; i < width; i += kLanes) {
      const Floats v = LoadUpTo((kTakesLog ? x : y) + row + i, width - i);
      StoreUpTo(kTakesLog ? v - Load(peaks + i) - Load(sums + i) : v * Load(sums + i), y + row + i,
                width - i);
    }
  }
}

auto* ColumnsFunction(bool takes_log) {
  return takes_log ? ColumnSoftmaxes<true> : ColumnSoftmaxes<false>;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class Softmax final : public TunedKernel {
 public:
  Softmax(Attributes& attrs, int opset, bool takes_log)
      : flattens_(opset < 13),
        takes_log_(takes_log),
        axis_(attrs.Int("axis", flattens_ ? 1 : -1)) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!IsFloatOrHalf(x.type()) || x.empty()) return false;
    const int axis = Axis(axis_, x.rank());
    AroundAxis around(x.shape(), axis);
    if (flattens_) around.length *= std::exchange(around.inner, 1);
    const FloatInput in(rt, &x);
    // Few columns would not fill a vector, and one sum down a long one would lose too much.
    constexpr int64_t kLeastColumns = 8;
    constexpr int64_t kLongestColumn = 2048;
    if (around.inner > 1 && (around.inner < kLeastColumns || around.length > kLongestColumn)) {
      SetFloatOutput(rt, ByTransposing(rt, *in.tensor(), around), x.type());
      return true;
    }
    FloatOutputInPlace y(rt, x.type(), x.shape());
    if (around.inner == 1) {
      AlongRows(rt, in.data(), y.data(), around.outer, around.length);
    } else {
      DownColumns(rt, in.data(), y.data(), around);
    }
    return y.Finish();
  }

  void AlongRows(RuntimeContext& rt, const float* x, float* y, int64_t rows, int64_t length) const {
    rt.ParallelFor(rows, static_cast<double>(length + 32) * 2, [&](int64_t begin, int64_t end) {
      const float* from = x + begin * length;
      float* to = y + begin * length;
      if (takes_log_) return ONNXLIGHT_DISPATCH(LogSoftmaxes)(from, to, end - begin, length);
      SoftmaxRows(from, to, end - begin, length, ZeroRows::kNone);
    });
  }

  void DownColumns(RuntimeContext& rt, const float* x, float* y, const AroundAxis& around) const {
    constexpr int64_t kTile = HWY_STATIC_DISPATCH(kSoftmaxColumns);
    auto* const run = ONNXLIGHT_DISPATCH(ColumnsFunction)(takes_log_);
    const int64_t tiles = CeilDiv(around.inner, kTile);
    const auto cost = static_cast<double>(around.length * std::min(around.inner, kTile)) * 2;
    rt.ParallelFor(around.outer * tiles, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % tiles * kTile;
        const int64_t first = task / tiles * around.length * around.inner + column;
        run(x + first, y + first, around.length, around.inner,
            std::min(kTile, around.inner - column));
      }
    });
  }

  Tensor ByTransposing(RuntimeContext& rt, const Tensor& x, const AroundAxis& around) const {
    const auto [outer, length, inner] = around;
    const Tensor rows = Permuted(rt, x, {outer, inner, length}, {length * inner, 1, inner});
    Tensor results = rows.is_unshared() ? rows : rt.Allocate(kFloat, rows.shape());
    AlongRows(rt, rows.Data<float>(), results.MutableData<float>(), outer * inner, length);
    return Permuted(rt, results, {outer, length, inner}, {length * inner, 1, length})
        .Reshaped(x.shape());
  }

  bool flattens_;  // Before opset 13, the axes from axis_ onward form one row.
  bool takes_log_;
  int64_t axis_;
};

template <bool kTakesLog>
TunedKernel* MakeSoftmax(Attributes& attrs, RuntimeContext& rt) {
  return new Softmax(attrs, rt.opset(), kTakesLog);
}

}  // namespace

void SoftmaxRows(const float* in, float* out, int64_t rows, int64_t length, ZeroRows zero_rows) {
  ONNXLIGHT_DISPATCH(Softmaxes)(in, out, rows, length, zero_rows);
}

void RegisterSoftmax(Backend& backend) {
  Replace(backend, "Softmax", MakeSoftmax<false>);
  Replace(backend, "LogSoftmax", MakeSoftmax<true>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
