// What becomes of the 32-bit sums of an integer product or convolution.
#pragma once

#include <cstdint>
#include <optional>

#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/cpu/vector/byte_table.h"
#include "onnxlight/cpu/vector/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A compact matrix of int32, without `scales`. With them it is of the floats
// activation(sums * scales + bias + addend), or with a `scheme`, of their codes.
struct IntegerResult {
  core::runtime::DataType type() const {
    if (table != nullptr) return table->type();
    if (scheme) return scheme->type();
    return scales != nullptr ? core::runtime::kFloat : core::runtime::kInt32;
  }
  // Whether a code is one multiply-add and a clamp away from its sum.
  bool is_requantized() const {
    return scheme && scheme->scale > 0 && activation.kind == Activation::kClamp &&
           addend == nullptr;
  }
  // The last step, for a part that is still in the cache.
  void LookUp(int64_t row, int64_t rows, int64_t column, int64_t count) const {
    if (table == nullptr) return;
    uint8_t* codes = static_cast<uint8_t*>(y) + row * columns + column;
    table->Apply(codes, codes, count, rows, columns);
  }

  void* y = nullptr;
  int64_t columns = 0;
  const float* scales = nullptr;  // This and the bias are for each column.
  const float* bias = nullptr;
  const float* addend = nullptr;
  int64_t addend_stride = 0;
  Activation activation = {};
  std::optional<ByteScheme> scheme = {};
  const ByteTable* table = nullptr;  // A function of the codes.
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
