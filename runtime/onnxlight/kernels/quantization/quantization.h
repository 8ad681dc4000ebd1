// What the quantized operators share.
#pragma once

#include <cstdint>
#include <limits>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Rounds to the nearest integer, ties to even, adds the zero point and saturates.
class IntegerRounder {
 public:
  // Throws unless the type is an integer of up to 16 bits.
  explicit IntegerRounder(DataType type) {
    const int bits = BitsOf(type);
    if (!IsInteger(type) || bits > 16) FailType(type);
    const bool is_signed = tensors::InfoOf(type).category == tensors::Category::kSigned;
    low_ = is_signed ? -(1 << (bits - 1)) : 0;
    high_ = low_ + (1 << bits) - 1;
  }

  // NaN gives the lowest value, as in onnxruntime.
  template <class T>
  int32_t operator()(T value, int32_t zero) const {
    const auto low = static_cast<T>(low_ - zero);
    const auto high = static_cast<T>(high_ - zero);
    value = value > low ? value : low;
    value = value < high ? value : high;
    // A sum this large has no fraction. Unlike std::rint, it vectorizes on every x86.
    constexpr T kAnchor = T{1.5} / std::numeric_limits<T>::epsilon();
    return static_cast<int32_t>((value + kAnchor) - kAnchor) + zero;
  }

 private:
  int32_t low_;
  int32_t high_;
};

void RegisterLinearQuantizationKernels();
void RegisterQuantizedProductKernels();
void RegisterPackingKernels();
void RegisterDequantizePackedKernel();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
