// The functions of one float that a product or convolution applies to its results.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxlight/core/attributes.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

struct Activation {
  enum Kind : uint8_t {
    kClamp,        // To [alpha, beta].
    kLeakyRelu,    // With slope alpha.
    kHardSigmoid,  // alpha * x + beta, clamped to [0, 1].
    kHardSwish,    // x times that.
    kSigmoid,
    kSilu,  // x * sigmoid(alpha * x).
    kTanh,
    kGelu,
    kGeluTanh,
    kErf,
    kExp,
    kSqrt,
    kElu,   // Times beta.
    kCelu,  // With a positive alpha.
    kSoftplus,
    kMish,
    kSoftsign,
    kAbs,
    kNeg,
    kFloor,
    kCeil,
    kRound,
    kReciprocal,
    kSquare,
    kCube,
    kPower,  // To the alpha.
    kLog,
    kSin,
    kCos,
    kTan,
    kAsin,
    kAcos,
    kAtan,
    kSinh,
    kCosh,
    kAsinh,
    kAcosh,
    kAtanh,
  };
  static constexpr Kind kLastKind = kAtanh;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  // That of a standard operator whose only input is x, if it is one of these.
  static std::optional<Activation> Of(std::string_view op_type, core::runtime::Attributes& attrs);
  // The operators that Of may know.
  static std::vector<std::string_view> Operators();
  static Activation Power(float exponent);
  // From what AsAttribute gives. Throws for other values.
  static Activation From(std::span<const float> values);
  // A fused node has the list of floats "activation", or none for the identity.
  static Activation Read(core::runtime::Attributes& attrs);
  std::vector<float> AsAttribute() const { return {static_cast<float>(kind), alpha, beta}; }

  bool is_identity() const { return kind == kClamp && alpha == -kInfinity && beta == kInfinity; }

  Kind kind = kClamp;
  float alpha = -kInfinity;
  float beta = kInfinity;
};

// Applies it to `rows` runs of `count` floats that start `stride` apart. `out` may be `in`. A clamp
// is cheaper in the registers of its producer, with Clamped.
void Activate(const Activation& activation, const float* in, float* out, int64_t count,
              int64_t rows = 1, int64_t stride = 0);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
