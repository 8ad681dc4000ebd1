// The exact product of 8-bit matrices. Sums wrap at 32 bits.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxlight/cpu/gemm/gemm.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A right factor as the instruction set reads it: in panels of columns, within which the `group`
// signed bytes of a column that one instruction sums lie side by side.
struct PackedIntegers {
  PackedIntegers() = default;
  // `b` is int8 or uint8, k by n, and not empty. Its memory comes from `rt`, if there is one.
  PackedIntegers(const core::runtime::Tensor& b, core::runtime::RuntimeContext* rt);
  core::runtime::Tensor Unpacked(core::runtime::RuntimeContext& rt) const;
  // About what those of a matrix of k by n take.
  static size_t BytesFor(int64_t k, int64_t n);
  // From no zero point, one, or one for each of n columns, as IntegerProduct takes them; empty for
  // null.
  static core::runtime::Tensor ColumnZeros(core::runtime::DataType type, int64_t n,
                                           const core::runtime::Tensor* given,
                                           core::runtime::RuntimeContext* rt);

  core::runtime::DataType type = core::runtime::kUndefined;
  int64_t k = 0;
  int64_t n = 0;
  int64_t group = 0;
  int64_t padded_k = 0;
  int64_t panel_width = 0;
  core::runtime::Tensor bytes;        // Those of a uint8 are less 128.
  core::runtime::Tensor column_sums;  // Of those bytes, padded to whole panels.
};

// The sums of (a - a_zero) * (b - b_zero). With `scales`, c is float and holds
// activation(sums * scales + bias + addend); without, it is int32.
struct IntegerProduct {
  int64_t m = 0;
  const uint8_t* a = nullptr;  // Compact.
  bool a_is_signed = false;
  int32_t a_zero = 0;
  const PackedIntegers* b = nullptr;
  const int32_t* b_zeros = nullptr;  // For each column, as for the packed bytes. Null if all are 0.
  void* c = nullptr;
  const float* scales = nullptr;  // For each column.
  const float* bias = nullptr;
  const float* addend = nullptr;
  int64_t addend_stride = 0;
  Activation activation = {};
};

void Multiply(core::runtime::RuntimeContext& rt, const IntegerProduct& product);

int64_t IntegerPanelWidth();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
