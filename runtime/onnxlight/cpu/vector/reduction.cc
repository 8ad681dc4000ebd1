#include "onnxlight/cpu/vector/reduction.h"

#include <array>
#include <cmath>
#include <limits>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/reduction.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

template <Fold kFold>
HWY_INLINE Floats EmptyFold() {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (kFold == Fold::kMax) return Splat(-kInfinity);
  return kFold == Fold::kMin ? Splat(kInfinity) : Zeros();
}

// A NaN wins.
template <Fold kFold>
HWY_INLINE Floats Folded(Floats total, Floats v, Floats center) {
  if (kFold == Fold::kSum) return total + v;
  if (kFold == Fold::kSquares) return hn::MulAdd(v - center, v - center, total);
  const Floats extreme = kFold == Fold::kMax ? AtLeast(total, v) : AtMost(total, v);
  return hn::IfThenElse(hn::Eq(v, v), extreme, v);
}

template <Fold kFold, int kVectors>
HWY_INLINE void FoldStrip(const float* x, int64_t rows, int64_t stride, int64_t lanes,
                          const float* centers, float* results) {
  Floats totals[kVectors];
  Floats middles[kVectors];
  ONNXLIGHT_UNROLLED
  for (int k = 0; k < kVectors; ++k) {
    totals[k] = EmptyFold<kFold>();
    const bool is_centered = kFold == Fold::kSquares && centers != nullptr;
    middles[k] = is_centered ? LoadUpTo(centers + k * kLanes, lanes) : Zeros();
  }
  for (int64_t row = 0; row < rows; ++row) {
    ONNXLIGHT_UNROLLED
    for (int k = 0; k < kVectors; ++k) {
      totals[k] =
          Folded<kFold>(totals[k], LoadUpTo(x + row * stride + k * kLanes, lanes), middles[k]);
    }
  }
  ONNXLIGHT_UNROLLED
  for (int k = 0; k < kVectors; ++k) StoreUpTo(totals[k], results + k * kLanes, lanes);
}

template <Fold kFold>
void FoldStrips(const float* x, int64_t rows, int64_t stride, int64_t width, const float* centers,
                float* results) {
  const auto from = [&](int64_t i) { return centers != nullptr ? centers + i : nullptr; };
  int64_t i = 0;
  for (; i + 4 * kLanes <= width; i += 4 * kLanes) {
    FoldStrip<kFold, 4>(x + i, rows, stride, kLanes, from(i), results + i);
  }
  for (; i < width; i += kLanes) {
    FoldStrip<kFold, 1>(x + i, rows, stride, width - i, from(i), results + i);
  }
}

template <Fold kFold>
float FoldRun(const float* x, int64_t length) {
  if constexpr (kFold == Fold::kSum || kFold == Fold::kSquares) {
    return SumOver(x, length, [](Floats v) HWY_ATTR { return kFold == Fold::kSum ? v : v * v; });
  } else {
    Floats best = EmptyFold<kFold>();
    int64_t i = 0;
    for (; i + kLanes <= length; i += kLanes) best = Folded<kFold>(best, Load(x + i), Zeros());
    const Floats rest = hn::IfThenElse(FirstLanes(length - i), LoadFirst(x + i, length - i), best);
    best = Folded<kFold>(best, rest, Zeros());
    if (!hn::AllTrue(kFloats, hn::Eq(best, best))) return std::numeric_limits<float>::quiet_NaN();
    return hn::GetLane(kFold == Fold::kMax ? hn::MaxOfLanes(kFloats, best)
                                           : hn::MinOfLanes(kFloats, best));
  }
}

auto* StripsFunction(Fold fold) {
  static constexpr std::array kFunctions{FoldStrips<Fold::kSum>, FoldStrips<Fold::kSquares>,
                                         FoldStrips<Fold::kMax>, FoldStrips<Fold::kMin>};
  return kFunctions[static_cast<int>(fold)];
}

auto* RunFunction(Fold fold) {
  static constexpr std::array kFunctions{FoldRun<Fold::kSum>, FoldRun<Fold::kSquares>,
                                         FoldRun<Fold::kMax>, FoldRun<Fold::kMin>};
  return kFunctions[static_cast<int>(fold)];
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class Reducer {
 public:
  enum Ending : uint8_t { kTotal, kMean, kRoot };

  Reducer(Fold fold, Ending ending, const AroundAxis& around)
      : fold_(fold), ending_(ending), around_(around) {}

  void Run(RuntimeContext& rt, const float* x, float* y) const {
    const auto [outer, length, inner] = around_;
    const int64_t tiles = CeilDiv(inner, kTile);
    auto* const fold_run = ONNXLIGHT_DISPATCH(RunFunction)(fold_);
    const auto cost = static_cast<double>(length * std::min(inner, kTile) + 64) / 4;
    rt.ParallelFor(outer * tiles, cost, [&](int64_t begin, int64_t end) {
      const int64_t count = around_.length;
      const int64_t width = around_.inner;
      for (int64_t task = begin; task < end; ++task) {
        if (width == 1) {
          y[task] = Finished(fold_run(x + task * count, count), x + task * count);
          continue;
        }
        const int64_t first = task % tiles * kTile;
        RunTile(x + task / tiles * count * width + first, std::min(kTile, width - first),
                y + task / tiles * width + first);
      }
    });
  }

 private:
  static constexpr int64_t kTile = 256;

  bool adds() const { return fold_ == Fold::kSum || fold_ == Fold::kSquares; }

  void RunTile(const float* x, int64_t width, float* y) const {
    double totals[kTile];
    float parts[kTile];
    for (int64_t row = 0; row < around_.length; row += kMostFoldedRows) {
      FoldColumns(fold_, x + row * around_.inner, std::min(kMostFoldedRows, around_.length - row),
                  around_.inner, width, nullptr, parts);
      if (row == 0) {
        std::copy_n(parts, width, totals);
      } else if (adds()) {
        for (int64_t i = 0; i < width; ++i) totals[i] += parts[i];
      } else {
        const auto join = fold_ == Fold::kMax ? Larger<double> : Smaller<double>;
        for (int64_t i = 0; i < width; ++i) totals[i] = join(totals[i], parts[i]);
      }
    }
    for (int64_t i = 0; i < width; ++i) y[i] = Finished(totals[i], x + i);
  }

  // The plain kernel sums in double, where no partial sum overflows and no square vanishes.
  float Finished(double total, const float* lane) const {
    constexpr double kLeastSquares = 1e-25;
    if (adds() && (!std::isfinite(total) || (fold_ == Fold::kSquares && total < kLeastSquares))) {
      total = 0;
      for (int64_t i = 0; i < around_.length; ++i) {
        const double value = lane[i * around_.inner];
        total += fold_ == Fold::kSum ? value : value * value;
      }
    }
    if (ending_ == kMean) total /= static_cast<double>(around_.length);
    return static_cast<float>(ending_ == kRoot ? std::sqrt(total) : total);
  }

  Fold fold_;
  Ending ending_;
  AroundAxis around_;
};

// For axes that lie side by side.
class Reduce final : public TunedKernel {
 public:
  Reduce(Attributes& attrs, Fold fold, Reducer::Ending ending)
      : fold_(fold),
        ending_(ending),
        keeps_axes_(attrs.Bool("keepdims", true)),
        empty_means_none_(attrs.Bool("noop_with_empty_axes", false)),
        axes_(attrs.Ints("axes")) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!IsFloatOrHalf(x.type()) || x.empty() || x.rank() == 0) return false;
    if (rt.HasInput(1) && !axes_.empty()) return false;
    const Shape axes = Axes(rt.HasInput(1) ? ReadInts(rt.Input(1), "axes") : axes_, x.rank());
    if (axes.empty() && empty_means_none_) return false;
    const int64_t first = axes.empty() ? 0 : std::ranges::min(axes);
    const int64_t last = axes.empty() ? x.rank() : std::ranges::max(axes) + 1;
    if (!axes.empty() && last - first != axes.rank()) return false;
    const Shape outer = x.shape().Slice(0, first);
    const Shape inner = x.shape().Slice(last, x.rank());
    const AroundAxis around(
        {outer.ElementCount(), x.shape().Product(first, last), inner.ElementCount()}, 1);
    // A short row would not fill a vector.
    if (around.inner == 1 && around.length < 8) return false;
    Shape shape = outer;
    if (keeps_axes_) shape.append(Shape::Filled(last - first, 1));
    shape.append(inner);
    const FloatInput in(rt, &x);
    Tensor y = rt.Allocate(kFloat, shape);
    Reducer(fold_, ending_, around).Run(rt, in.data(), y.MutableData<float>());
    SetFloatOutput(rt, std::move(y), x.type());
    return true;
  }

  Fold fold_;
  Reducer::Ending ending_;
  bool keeps_axes_;
  bool empty_means_none_;
  Shape axes_;
};

template <Fold kFold, Reducer::Ending kEnding = Reducer::kTotal>
TunedKernel* MakeReduce(Attributes& attrs, RuntimeContext& /*rt*/) {
  return new Reduce(attrs, kFold, kEnding);
}

}  // namespace

void FoldColumns(Fold fold, const float* x, int64_t rows, int64_t stride, int64_t width,
                 const float* centers, float* results) {
  ONNXLIGHT_DISPATCH(StripsFunction)(fold)(x, rows, stride, width, centers, results);
}

void Average(RuntimeContext& rt, const float* x, const AroundAxis& around, float* means) {
  Reducer(Fold::kSum, Reducer::kMean, around).Run(rt, x, means);
}

void RegisterReductions(Backend& backend) {
  Replace(backend, "ReduceSum", MakeReduce<Fold::kSum>);
  Replace(backend, "ReduceMean", MakeReduce<Fold::kSum, Reducer::kMean>);
  Replace(backend, "ReduceSumSquare", MakeReduce<Fold::kSquares>);
  Replace(backend, "ReduceL2", MakeReduce<Fold::kSquares, Reducer::kRoot>);
  Replace(backend, "ReduceMax", MakeReduce<Fold::kMax>);
  Replace(backend, "ReduceMin", MakeReduce<Fold::kMin>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
