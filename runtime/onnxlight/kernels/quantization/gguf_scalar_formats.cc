// A format is its formula for element `i` of a block. The numbers are the offsets of its fields.
// The order of the products is part of the format, as each is rounded to float.
#include <array>
#include <bit>
#include <cmath>

#include "onnxlight/kernels/quantization/gguf_formats.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::gguf {
namespace {

float Times(float scale, int code) { return scale * static_cast<float>(code); }

// Four low bits from one array, and a fifth from the array of 32 bits before it.
int FiveBits(Block b, int at, int i) { return b.Code<4, 16>(at + 4, i) | b.Code<1>(at, i) << 4; }

float Q10(Block b, int i) { return b.Code<1>(2, i) != 0 ? b.Half(0) : -b.Half(0); }
float Q20(Block b, int i) { return Times(b.Half(0), b.Code<2>(2, i) - 1); }
float Q40(Block b, int i) { return Times(b.Half(0), b.Code<4, 16>(2, i) - 8); }
float Q41(Block b, int i) { return Times(b.Half(0), b.Code<4, 16>(4, i)) + b.Half(2); }
float Q50(Block b, int i) { return Times(b.Half(0), FiveBits(b, 2, i) - 16); }
float Q51(Block b, int i) { return Times(b.Half(0), FiveBits(b, 4, i)) + b.Half(2); }
float Q80(Block b, int i) { return Times(b.Half(0), b.SignedByte(2 + i)); }
float Q81(Block b, int i) { return Times(b.Half(0), b.SignedByte(4 + i)); }

// In the K formats, each part of 16 or 32 elements has a small integer scale of its own.

float Q2K(Block b, int i) {
  const int factors = b.Byte(i / 16);
  const float scale = Times(b.Half(80), factors & 15);
  return Times(scale, b.Code<2, 32>(16, i)) - Times(b.Half(82), factors >> 4);
}

float Q3K(Block b, int i) {
  const int factor = b.Code<4, 8>(96, i / 16) | b.Code<2, 4>(104, i / 16) << 4;
  const int code = b.Code<2, 32>(32, i) | b.Code<1, 32>(0, i) << 2;
  return Times(Times(b.Half(108), factor - 32), code - 4);
}

// Twelve bytes hold 8 scales and 8 minima of 6 bits. The first four of each have a byte apiece,
// whose spare bits top the nibbles of the last four.
float ScaledAboveMinimum(Block b, int part, int code) {
  const auto factor = [&](int at, int nibble) {
    if (part < 4) return b.Byte(at + part) & 63;
    return (b.Byte(8 + part) >> 4 * nibble & 15) | (b.Byte(at + part - 4) >> 6) << 4;
  };
  return Times(Times(b.Half(0), factor(4, 0)), code) - Times(b.Half(2), factor(8, 1));
}

float Q4K(Block b, int i) { return ScaledAboveMinimum(b, i / 32, b.Code<4, 32>(16, i)); }

float Q5K(Block b, int i) {
  return ScaledAboveMinimum(b, i / 32, b.Code<4, 32>(48, i) | b.Code<1, 32>(16, i) << 4);
}

float Q6K(Block b, int i) {
  const int code = b.Code<4, 64>(0, i) | b.Code<2, 32>(128, i) << 4;
  return Times(Times(b.Half(208), b.SignedByte(192 + i / 16)), code - 32);
}

float Q8K(Block b, int i) { return Times(std::bit_cast<float>(b.Word(0)), b.SignedByte(4 + i)); }

constexpr std::array kUnevenLevels{-127, -104, -83, -65, -49, -35, -22, -10,
                                   1,    13,   25,  38,  53,  69,  89,  113};

float Iq4Nl(Block b, int i) { return Times(b.Half(0), kUnevenLevels[b.Code<4, 16>(2, i)]); }

float Iq4Xs(Block b, int i) {
  const int factor = b.Code<4>(4, i / 32) | b.Code<2>(2, i / 32) << 4;
  return Times(Times(b.Half(0), factor - 32), kUnevenLevels[b.Code<4, 16>(8, i)]);
}

// A byte is a fraction of 256, whose digits in base 3 are the codes. They lie in layers as in
// Block::Code, over 32 bytes, then over 16, and then over 4.
template <int kSpan>
int TernaryDigit(Block b, int at, int index) {
  constexpr std::array kPowers{1, 3, 9, 27, 81};
  return b.Byte(at + index % kSpan) * kPowers[index / kSpan] % 256 * 3 / 256;
}

int TernaryCode(Block b, int i) {
  if (i < 160) return TernaryDigit<32>(b, 0, i);
  return i < 240 ? TernaryDigit<16>(b, 32, i - 160) : TernaryDigit<4>(b, 48, i - 240);
}

float Tq10(Block b, int i) { return Times(b.Half(52), TernaryCode(b, i) - 1); }
float Tq20(Block b, int i) { return Times(b.Half(64), b.Code<2, 32>(0, i) - 1); }

// Twice the value of a float4e2m1, but with no -0. The scales are halved in return.
int DoubledFloat4(int code) {
  constexpr std::array kSizes{0, 1, 2, 3, 4, 6, 8, 12};
  return code < 8 ? kSizes[code] : -kSizes[code - 8];
}

float MxFp4(Block b, int i) {
  return Times(std::ldexp(1.0F, b.Byte(0) - 128), DoubledFloat4(b.Code<4, 16>(1, i)));
}

// Its scales are float8e4m3fn with no sign, in which NaN stands for 0.
float NvFp4(Block b, int i) {
  const int byte = b.Byte(i / 16);
  const int exponent = byte >> 3 & 15;
  const int digits = byte == 127 ? 0 : (byte & 7) + (exponent > 0 ? 8 : 0);
  const float scale = std::ldexp(static_cast<float>(digits), exponent > 0 ? exponent - 11 : -10);
  return Times(scale, DoubledFloat4(b.Code<4, 8>(4, i)));
}

template <float (*kElement)(Block, int), int kElements>
constexpr Format ByElement(std::string_view name, int bytes) {
  // As nothing else sees `values`, the compiler may read a block's scales once.
  const auto decode = [](Block block, float* __restrict values) {
    for (int i = 0; i < kElements; ++i) values[i] = kElement(block, i);
  };
  return {name, kElements, bytes, decode};
}

constexpr std::array kScalarFormats{
    ByElement<Q10, 128>("gguf:q1_0", 18),    ByElement<Q20, 64>("gguf:q2_0", 18),
    ByElement<Q40, 32>("gguf:q4_0", 18),     ByElement<Q41, 32>("gguf:q4_1", 20),
    ByElement<Q50, 32>("gguf:q5_0", 22),     ByElement<Q51, 32>("gguf:q5_1", 24),
    ByElement<Q80, 32>("gguf:q8_0", 34),     ByElement<Q81, 32>("gguf:q8_1", 36),
    ByElement<Q2K, 256>("gguf:q2_k", 84),    ByElement<Q3K, 256>("gguf:q3_k", 110),
    ByElement<Q4K, 256>("gguf:q4_k", 144),   ByElement<Q5K, 256>("gguf:q5_k", 176),
    ByElement<Q6K, 256>("gguf:q6_k", 210),   ByElement<Q8K, 256>("gguf:q8_k", 292),
    ByElement<Iq4Nl, 32>("gguf:iq4_nl", 18), ByElement<Iq4Xs, 256>("gguf:iq4_xs", 136),
    ByElement<Tq10, 256>("gguf:tq1_0", 54),  ByElement<Tq20, 256>("gguf:tq2_0", 66),
    ByElement<MxFp4, 32>("gguf:mxfp4", 17),  ByElement<NvFp4, 64>("gguf:nvfp4", 36),
};

}  // namespace

std::span<const Format> ScalarFormats() { return kScalarFormats; }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::gguf
