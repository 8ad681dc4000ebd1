// ArgMax, ArgMin and TopK.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "onnxlight/kernels/reduction/lanes.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// As in numpy, NaN beats every number in both directions.
template <bool kLargest, class T>
bool Beats(T a, T b) {
  return !(kLargest ? a <= b : a >= b) && !IsNan(b);
}

template <bool kLargest>
class ArgExtreme final : public KernelBase {
 public:
  explicit ArgExtreme(Attributes& attrs)
      : axis_(attrs.Int("axis", 0)),
        keeps_dims_(attrs.Bool("keepdims", true)),
        takes_last_(attrs.Bool("select_last_index", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    // As in onnxruntime, a scalar has the one axis that PyTorch gives it.
    Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
    const int axis = Axis(axis_, shape.rank());
    const AroundAxis around(shape, axis);
    shape[axis] = 1;
    if (!keeps_dims_ || x.rank() == 0) shape.erase(axis);
    const bool has_lanes = around.outer != 0 && around.inner != 0;
    Require(around.length > 0 || !has_lanes, {"axis ", axis, " is empty"});
    auto* out = rt.Output<int64_t>(0, shape);
    Dispatch(Numbers(), x.type(), [&]<class T>() {
      if (!has_lanes) return;
      const Tensor wide = InputAs<T>(rt, 0);
      const T* in = wide.Data<T>();
      ForEachTile(rt, around, [&](Tile tile) {
        Search(in + tile.offset, around, tile.width, out + tile.first_lane);
      });
    });
  }

 private:
  template <class T>
  void Search(const T* x, const AroundAxis& around, int64_t width, int64_t* places) const {
    const int64_t first = takes_last_ ? around.length - 1 : 0;
    const int64_t step = takes_last_ ? -1 : 1;
    const int64_t stop = first + step * around.length;
    const auto visit = [&](T value, int64_t index, T& best, int64_t& place) {
      if (!Beats<kLargest>(value, best)) return;
      best = value;
      place = index;
    };
    std::array<T, kTileWidth> best;
    std::copy_n(x + first * around.inner, width, best.begin());
    std::fill_n(places, width, first);
    if (around.inner == 1) {
      for (int64_t i = first; i != stop; i += step) visit(x[i], i, best[0], *places);
      return;
    }
    for (int64_t i = first; i != stop; i += step) {
      for (int64_t j = 0; j < width; ++j) visit(x[i * around.inner + j], i, best[j], places[j]);
    }
  }

  int64_t axis_;
  bool keeps_dims_;
  bool takes_last_;
};

// An unsigned number that orders as the value does, with NaN above all and -0 equal to 0.
template <class T>
uint64_t RankOf(T value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (IsNan(value)) return ~uint64_t{0};
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

struct Candidate {
  bool operator<(const Candidate& other) const {
    return key != other.key ? key < other.key : index < other.index;
  }

  uint64_t key;
  int64_t index;
};

void SortFirst(Candidate* first, int64_t k, int64_t count) {
  if (k < count / 32) return std::partial_sort(first, first + k, first + count);
  std::nth_element(first, first + k - 1, first + count);
  std::sort(first, first + k);
}

class TopK final : public KernelBase {
 public:
  TopK(Attributes& attrs, int opset)
      : axis_(attrs.Int("axis", -1)), largest_(attrs.Bool("largest", true)) {
    // The order is free without it, so the result is always sorted.
    attrs.Ignore("sorted");
    CheckArity(attrs.node(), {opset < 10 ? 1 : 2, opset < 10 ? 1 : 2, 2});
    if (opset < 10) k_ = attrs.Int("k");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const AroundAxis around(x.shape(), axis);
    const int64_t k = k_ ? *k_ : ReadInt(rt.Input(1), "K");
    Require(k >= 0 && k <= around.length, {"k is ", k, ", outside [0, ", around.length, "]"});
    Shape shape = x.shape();
    shape[axis] = k;
    auto* indices = rt.Output<int64_t>(1, shape);
    Dispatch(Numbers(), x.type(), [&]<class T>() {
      const Tensor wide = InputAs<T>(rt, 0);
      Tensor values = rt.Allocate(kTypeOf<T>, shape);
      if (!values.empty()) Select(rt, wide.Data<T>(), around, k, values.MutableData<T>(), indices);
      SetOutputAs(rt, 0, values, x.type());
    });
  }

 private:
  template <class T>
  void Select(RuntimeContext& rt, const T* x, const AroundAxis& around, int64_t k, T* values,
              int64_t* indices) const {
    const int64_t length = around.length;
    const int64_t inner = around.inner;
    const uint64_t flip = largest_ ? ~uint64_t{0} : 0;
    rt.ParallelFor(around.outer * inner, 8 * static_cast<double>(length),
                   [&](int64_t begin, int64_t end) {
                     Tensor scratch = rt.Allocate(kUint64, {length, 2});
                     auto* candidates = static_cast<Candidate*>(scratch.mutable_bytes());
                     for (int64_t lane = begin; lane < end; ++lane) {
                       const T* in = x + lane / inner * length * inner + lane % inner;
                       const int64_t out = lane / inner * k * inner + lane % inner;
                       for (int64_t i = 0; i < length; ++i)
                         candidates[i] = {RankOf(in[i * inner]) ^ flip, i};
                       SortFirst(candidates, k, length);
                       for (int64_t i = 0; i < k; ++i) {
                         indices[out + i * inner] = candidates[i].index;
                         values[out + i * inner] = in[candidates[i].index * inner];
                       }
                     }
                   });
  }

  int64_t axis_;
  bool largest_;
  std::optional<int64_t> k_;
};

}  // namespace

void RegisterSelectionKernels() {
  Register<ArgExtreme<true>>("ArgMax", {1, 1});
  Register<ArgExtreme<false>>("ArgMin", {1, 1});
  Register<TopK>("TopK", {1, 2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
