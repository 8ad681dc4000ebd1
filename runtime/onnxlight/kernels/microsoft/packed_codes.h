// Unsigned codes of 2, 4 or 8 bits, which fill a byte from its lowest bit.
#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

inline int64_t ReadCodeBits(Attributes& attrs) {
  const int64_t bits = attrs.Int("bits", 4);
  Require(bits == 2 || bits == 4 || bits == 8, {"bits is ", bits, "; expected 2, 4 or 8"});
  return bits;
}

inline int CodeAt(const uint8_t* codes, int64_t index, int64_t bits) {
  return codes[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
