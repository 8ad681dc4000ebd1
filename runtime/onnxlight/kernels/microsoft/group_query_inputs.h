// The inputs of GroupQueryAttention, for its plain and its tuned kernel.
#pragma once

#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

struct GroupQueryInputs {
  // The key and the value have the same numbers as outputs.
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastPositions,
    kTotalLength,
    kCosines,
    kSines,
    kPositions,
    kScoreBias,
    kSinks,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kQueryLengths,
    kInputCount,
  };
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
