#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <type_traits>

#include "onnxlight/kernels/indexing/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// All NaNs are equal, and come after every number.
template <class T>
int CompareRows(const void* data, int64_t width, int64_t first, int64_t second) {
  const T* a = static_cast<const T*>(data) + first * width;
  const T* b = static_cast<const T*>(data) + second * width;
  for (int64_t i = 0; i < width; ++i) {
    if (a[i] < b[i]) return -1;
    if (b[i] < a[i]) return 1;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(a[i]) != std::isnan(b[i])) return std::isnan(a[i]) ? 1 : -1;
    }
  }
  return 0;
}

// For each slice along `axis`, the position of the first one that equals it; and all positions, in
// the order of their slices.
void SortSlices(RuntimeContext& rt, const Tensor& x, int axis, int64_t* leaders, int64_t* order) {
  Shape perm = FirstAxes(x.rank());
  std::rotate(perm.begin(), perm.begin() + axis, perm.begin() + axis + 1);
  const Tensor rows = Transposed(rt, x, perm);
  const Tensor parts = ComplexAsPairs(rows);
  const Tensor keys = Convert(rt, parts, x.type() == kBool ? kUint8 : Widened(parts.type()));
  int (*compare)(const void*, int64_t, int64_t, int64_t) = nullptr;
  Dispatch(Numbers::With<std::string>(), keys.type(), [&]<class T>() { compare = CompareRows<T>; });

  const int64_t count = x.dim(axis);
  const int64_t width = keys.shape().Product(1, keys.rank());
  const void* data = keys.bytes();
  std::iota(order, order + count, int64_t{0});
  std::sort(order, order + (width > 0 ? count : 0), [&](int64_t a, int64_t b) {
    const int sign = compare(data, width, a, b);
    return sign != 0 ? sign < 0 : a < b;
  });
  for (int64_t i = 0; i < count; ++i) {
    const bool repeats = i > 0 && compare(data, width, order[i - 1], order[i]) == 0;
    leaders[order[i]] = repeats ? leaders[order[i - 1]] : order[i];
  }
}

class Unique final : public KernelBase {
 public:
  explicit Unique(Attributes& attrs)
      : flatten_(!attrs.Has("axis")),
        sorted_(attrs.Bool("sorted", true)),
        axis_(attrs.Int("axis", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor x = flatten_ ? rt.Input(0).Reshaped({rt.Input(0).size()}) : rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const int64_t count = x.dim(axis);
    Tensor scratch = rt.Allocate(kInt64, {2, count});
    auto* leaders = scratch.MutableData<int64_t>();
    int64_t* order = leaders + count;
    SortSlices(rt, x, axis, leaders, order);
    if (!sorted_) std::iota(order, order + count, int64_t{0});
    const int64_t distinct =
        std::remove_if(order, order + count, [&](int64_t i) { return leaders[i] != i; }) - order;

    Tensor firsts = rt.Allocate(kInt64, {distinct});
    Tensor inverse = rt.Allocate(kInt64, {count});
    Tensor counts = rt.Zeros(kInt64, {distinct});
    auto* group_of = inverse.MutableData<int64_t>();
    auto* sizes = counts.MutableData<int64_t>();
    std::copy_n(order, distinct, firsts.MutableData<int64_t>());
    for (int64_t group = 0; group < distinct; ++group) group_of[order[group]] = group;
    for (int64_t i = 0; i < count; ++i) {
      group_of[i] = group_of[leaders[i]];
      ++sizes[group_of[i]];
    }
    rt.SetOutput(0, TakeAlong(rt, x, axis, firsts.Values<int64_t>()));
    rt.SetOutput(1, firsts);
    rt.SetOutput(2, inverse);
    rt.SetOutput(3, counts);
  }

 private:
  bool flatten_;
  bool sorted_;
  int64_t axis_;
};

}  // namespace

void RegisterUnique() { Register<Unique>("Unique", {1, 1, 4}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
