#pragma once

#include <cstdint>
#include <optional>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// One scale and zero point for a whole tensor of bytes. A signed byte is handled as the unsigned
// one that is 128 more: `flip` is then 0x80.
struct ByteScheme {
  using Tensor = core::runtime::Tensor;

  // If they are one float, and one byte of that type or null.
  static std::optional<ByteScheme> Of(const Tensor& scale, const Tensor* zero,
                                      core::runtime::DataType type);
  core::runtime::DataType type() const {
    return flip != 0 ? core::runtime::kInt8 : core::runtime::kUint8;
  }
  void Quantize(const float* x, uint8_t* y, int64_t count) const;

  float scale;
  int zero;
  uint8_t flip;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
