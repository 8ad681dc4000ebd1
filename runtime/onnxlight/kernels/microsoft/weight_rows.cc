#include "onnxlight/kernels/microsoft/weight_rows.h"

#include <algorithm>

#include "onnxlight/kernels/toolkit/matrix.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void AddProductWithRows(RuntimeContext& rt, const Tensor& a, int64_t row_room, RowDecoder decode,
                        Tensor& y) {
  if (y.empty() || a.empty()) return;
  constexpr int64_t kRowsInCache = 32;
  const int64_t depth = a.dim(-1);
  const int64_t outputs = y.dim(-1);
  const int64_t tokens = y.size() / outputs;
  const int64_t tile = std::min(outputs, kRowsInCache);
  const double cost = static_cast<double>(tile * row_room) * static_cast<double>(tokens + 2);
  rt.ParallelFor(CeilDiv(outputs, tile), cost, [&](int64_t begin, int64_t end) {
    Tensor scratch = rt.Allocate(kFloat, {tile, row_room});
    auto* rows = scratch.MutableData<float>();
    for (int64_t first = begin * tile; first < end * tile; first += tile) {
      const int64_t count = std::min(tile, outputs - first);
      for (int64_t i = 0; i < count; ++i) decode(first + i, rows + i * row_room);
      AddProduct<float>(rt, tokens, count, depth, {a.Data<float>(), depth},
                        MatrixView<float>{rows, row_room}.Transposed(),
                        y.MutableData<float>() + first, outputs);
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
