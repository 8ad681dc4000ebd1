// The block formats of GGUF files, which DequantizePacked decodes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnxlight/model/float_codec.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::gguf {

// The bytes of a block. Each reader takes the offset of a little-endian field.
struct Block {
  int Byte(int at) const { return bytes[at]; }
  int SignedByte(int at) const { return static_cast<int8_t>(bytes[at]); }
  int Short(int at) const { return Byte(at) | Byte(at + 1) << 8; }
  uint32_t Word(int at) const { return Short(at) | static_cast<uint32_t>(Short(at + 2)) << 16; }
  float Half(int at) const { return tensors::kFloat16Format.Decode(Short(at)); }

  // Entry `index` of an array of kBits-bit codes. Each kSpan bytes hold kSpan codes in their lowest
  // bits, then kSpan in the bits above those, and so on. So a span of 1 packs neighbours.
  template <int kBits, int kSpan = 1>
  int Code(int at, int index) const {
    constexpr int kLayers = 8 / kBits;
    const int layer = index / kSpan;
    const int byte = Byte(at + layer / kLayers * kSpan + index % kSpan);
    return byte >> (layer % kLayers * kBits) & ((1 << kBits) - 1);
  }

  const uint8_t* bytes;
};

struct Format {
  std::string_view name;
  int elements;  // Of a block.
  int bytes;
  void (*decode)(Block block, float* values);
};

// Those with a code for each element.
std::span<const Format> ScalarFormats();
// Those in which a code picks 4 or 8 elements from a table.
std::span<const Format> CodebookFormats();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::gguf
