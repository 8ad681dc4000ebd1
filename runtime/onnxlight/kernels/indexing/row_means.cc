#include "onnxlight/kernels/indexing/row_means.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>
#include <utility>

#include "onnxlight/kernels/reduction/folds.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// An element, and those of one column of the updates that go to it.
template <class T>
struct Contributions {
  template <class Fold>
  typename Fold::State Total() const {
    auto total = Fold::Lift(original);
    for (const int64_t update : updates) {
      total = Fold::Join(total, Fold::Lift(column[update * width]));
    }
    return total;
  }

  T Mean() const {
    const int64_t count = std::ssize(updates) + 1;
    const auto total = Total<MeanFold<T>>();
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(total / count - (total % count < 0 ? 1 : 0));
    } else {
      if (std::isfinite(total)) return MeanFold<T>::Finish(total, count);
      return static_cast<T>(ScaledMeanFold::Finish(Total<ScaledMeanFold>(), count));
    }
  }

  T original;
  const T* column;
  int64_t width;
  std::span<const int64_t> updates;
};

}  // namespace

void AverageRows(RuntimeContext& rt, Tensor& y, std::span<const int64_t> rows,
                 const Tensor& updates) {
  // Sorted by their row, the updates need no sum or count for the rows that they leave alone.
  Tensor numbers = rt.Allocate(kInt64, {std::ssize(rows)});
  const std::span<int64_t> order = numbers.MutableValues<int64_t>();
  std::iota(order.begin(), order.end(), int64_t{0});
  std::ranges::sort(order, {}, [rows](int64_t update) { return std::pair(rows[update], update); });

  const int64_t width = updates.size() / std::ssize(rows);
  Dispatch(Numbers(), y.type(), [&]<class T>() {
    for (size_t first = 0, end = 0; first < order.size(); first = end) {
      const int64_t row = rows[order[first]];
      while (end < order.size() && rows[order[end]] == row) ++end;
      const std::span<const int64_t> group = order.subspan(first, end - first);
      T* out = y.MutableData<T>() + row * width;
      for (int64_t i = 0; i < width; ++i) {
        out[i] = Contributions<T>{out[i], updates.Data<T>() + i, width, group}.Mean();
      }
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
