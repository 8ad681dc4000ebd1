// Each decoder gives RGB as uint8[height, width, 3]. It drops alpha and ignores colour profiles.
#pragma once

#include <cstdint>
#include <exception>
#include <span>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {

using Bytes = std::span<const uint8_t>;

// A stream that is corrupt, for which the operator must give an empty image and not an error.
struct Undecodable : std::exception {};

inline void Expect(bool condition) {
  if (!condition) throw Undecodable();
}

// Throws for over 2^27 pixels: a small file can claim any size, and the codecs' own buffers grow
// with it.
void CheckImageSize(int64_t height, int64_t width);
Tensor AllocateImage(RuntimeContext& rt, int64_t height, int64_t width);

// From [0, largest] to the nearest of [0, 255].
inline uint8_t ScaleToByte(uint64_t value, uint64_t largest) {
  return static_cast<uint8_t>((value * 255 + largest / 2) / largest);
}

Tensor DecodeBmp(RuntimeContext& rt, Bytes file);
Tensor DecodePnm(RuntimeContext& rt, Bytes file);
// These exist only in a build with their library.
Tensor DecodeJpeg(RuntimeContext& rt, Bytes file);
Tensor DecodeJpeg2000(RuntimeContext& rt, Bytes file);
Tensor DecodePng(RuntimeContext& rt, Bytes file);
Tensor DecodeTiff(RuntimeContext& rt, Bytes file);
Tensor DecodeWebp(RuntimeContext& rt, Bytes file);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
