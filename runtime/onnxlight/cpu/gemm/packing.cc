#include "onnxlight/cpu/gemm/gemm.h"
#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/packing.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

int64_t Lanes() { return kLanes; }

void PackPanels(const RightMatrix& b, int64_t first, int64_t count, int64_t k, int64_t n,
                float* packed) {
  const int64_t panel_width = PanelWidth();
  // Row-major weights are read in bands, so that each page of them is visited once.
  const int64_t band = b.layout == RightMatrix::kRows && n > panel_width ? 16 : count;
  for (int64_t row = 0; row < count; row += band) {
    const int64_t rows = std::min(band, count - row);
    for (int64_t column = 0; column < n; column += panel_width) {
      const int64_t columns = std::min(panel_width, n - column);
      const int64_t width = (columns + kLanes - 1) / kLanes * kLanes;
      float* to = packed + column * k + (first + row) * width;
      if (b.layout == RightMatrix::kColumns) {
        for (int64_t i = 1; width != columns && i <= rows; ++i) {
          Store(Zeros(), to + i * width - kLanes);
        }
        TransposeMatrix(b.data + column * b.stride + row, b.stride, to, width, columns, rows);
        continue;
      }
      for (int64_t i = 0; i < rows; ++i) {
        const float* from = b.data + (row + i) * b.stride + column;
        for (int64_t j = 0; j < columns; j += kLanes) {
          Store(LoadUpTo(from + j, columns - j), to + i * width + j);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

int64_t PackedSize(int64_t k, int64_t n) {
  const int64_t lanes = ONNXLIGHT_DISPATCH(Lanes)();
  return k * ((n + lanes - 1) / lanes * lanes);
}

void PackRows(const RightMatrix& b, int64_t first, int64_t count, int64_t k, int64_t n,
              float* packed) {
  ONNXLIGHT_DISPATCH(PackPanels)(b, first, count, k, n, packed);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
