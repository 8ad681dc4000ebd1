#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxlight/core/runtime_context.h"
#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

inline bool IsByte(core::runtime::DataType type) {
  return type == core::runtime::kUint8 || type == core::runtime::kInt8;
}

// A signed byte is handled as the unsigned one that is 128 more. This turns one into the other.
inline uint8_t FlipOf(core::runtime::DataType type) {
  return type == core::runtime::kInt8 ? 0x80 : 0;
}

// A number of steps is clamped to [low, high] and rounded. With `zero` added, modulo 256, it is a
// byte as stored.
struct CodeRange {
  float low;
  float high;
  int zero;
};

// One scale and zero point for a whole tensor of bytes. The zero point is that of unsigned ones.
struct ByteScheme {
  using Tensor = core::runtime::Tensor;

  // If they are one float, and one byte of that type or null.
  static std::optional<ByteScheme> Of(const Tensor& scale, const Tensor* zero,
                                      core::runtime::DataType type);
  // From that attribute of a fused node, if it has it.
  static std::optional<ByteScheme> Read(core::runtime::Attributes& attrs, std::string_view name);
  std::vector<float> AsAttribute() const {
    return {scale, static_cast<float>(zero), static_cast<float>(flip)};
  }
  bool operator==(const ByteScheme& other) const = default;

  core::runtime::DataType type() const {
    return flip != 0 ? core::runtime::kInt8 : core::runtime::kUint8;
  }
  // The scale must be positive.
  CodeRange Range(const Activation& clamp = {}) const;
  void Quantize(const float* x, uint8_t* y, int64_t count) const;
  Tensor Quantize(core::runtime::RuntimeContext& rt, const Tensor& x) const;

  float scale;
  int zero;
  uint8_t flip;
};

// The attributes of fused nodes that hold the ByteScheme of their first input, and of their result.
inline constexpr char kInputSchemeAttribute[] = "input_scheme";
inline constexpr char kResultSchemeAttribute[] = "result_scheme";

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
