// Resizes a tensor one axis at a time.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/kernels/sampling/interpolation.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

enum class CoordinateMode : uint8_t {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfHalfPixelForNn,
  kCropAndResize,
};

// kByDirection is the rule before opset 11: down when enlarging, and up when shrinking.
enum class Rounding : uint8_t { kHalfDown, kHalfUp, kDown, kUp, kByDirection };

struct ResizedAxis {
  int axis = 0;
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  double roi_start = 0;
  double roi_end = 1;
};

struct Resampler {
  // Reorders `axes`, which lists only those that change. Neither input nor output may be empty.
  Tensor Run(RuntimeContext& rt, const Tensor& x, std::span<ResizedAxis> axes) const;

  Interpolation mode = Interpolation::kNearest;
  CoordinateMode coordinates = CoordinateMode::kAsymmetric;
  Rounding rounding = Rounding::kByDirection;
  bool antialias = false;
  bool exclude_outside = false;
  double cubic_a = -0.75;
  float extrapolation = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
