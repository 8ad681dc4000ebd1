#include <algorithm>

#include "onnxlight/cpu/gemm/gemm.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using onnx_kernels::CeilDiv;

void ForEachRegion(core::runtime::RuntimeContext& rt, int64_t m, int64_t n, int64_t panel_width,
                   double cost, utils::FunctionRef<void(const Region&)> work) {
  // Under the first a second thread gains nothing. Over the second, more tasks even out the load
  // and let a cancellation through.
  constexpr double kLeastCost = 2e5;
  constexpr double kMostCost = 1e8;
  const int64_t threads = rt.num_threads();
  const auto wanted = std::min(
      static_cast<int64_t>(std::min(cost / kLeastCost, 1e9)),
      threads *
          static_cast<int64_t>(std::min(1 + cost / kMostCost / static_cast<double>(threads), 1e6)));
  if (wanted <= 1) return work({0, m, 0, n});

  // Threads that split the columns read different weights; those that split the rows keep their
  // activations in their own caches.
  const int64_t panels = CeilDiv(n, panel_width);
  int64_t row_parts = std::clamp<int64_t>(m / 64, 1, wanted);
  while (wanted % row_parts != 0) --row_parts;
  int64_t column_parts = wanted / row_parts;
  if (panels < 3 * column_parts && panels % column_parts != 0 && m >= 4 * wanted) {
    row_parts = wanted;
    column_parts = 1;
  }
  column_parts = std::min(column_parts, panels);
  rt.ParallelTasks(row_parts * column_parts, [&](int64_t task, int /*thread*/) {
    const int64_t i = task / column_parts;
    const int64_t j = task % column_parts;
    work({m * i / row_parts, m * (i + 1) / row_parts, panels * j / column_parts * panel_width,
          std::min(n, panels * (j + 1) / column_parts * panel_width)});
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
