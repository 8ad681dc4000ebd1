// The ways to do a ConvolutionJob.
#pragma once

#include <mutex>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/vector/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// For all filters but depthwise ones. Only here may the job have `before`, or its addend be y.
void ConvolveDirectly(core::runtime::RuntimeContext& rt, const Filters& filters,
                      ConvolutionJob job);

// Bytes that stand in for the floats of a job. The filters hold the scale of x.
struct ByteImages {
  const uint8_t* x = nullptr;
  ByteScheme x_scheme = {};
  uint8_t* y = nullptr;  // Null if the result is float.
  ByteScheme y_scheme = {};
};

void ConvolveDepthwise(core::runtime::RuntimeContext& rt, const Filters& filters,
                       const ConvolutionJob& job, const ByteImages& bytes = {});

// Winograd's method for a kernel of 3 by 3. It spends 16 multiplications instead of 36 on a tile of
// 2 by 2 results, or 36 instead of 144 on one of 4 by 4, but its weights are as much larger.
class Winograd {
 public:
  static bool Pays(const Filters& filters, const ConvolutionJob& job);

  // Returns false if a result is not finite. A tile mixes its pixels, so an infinity or NaN has
  // then spread too far, and the job must be done again directly.
  bool TryConvolve(core::runtime::RuntimeContext& rt, const Filters& filters,
                   const ConvolutionJob& job);

 private:
  // Made by the first run that needs them, as only the size of the image tells if any will.
  const float* Weights(core::runtime::RuntimeContext& rt, const Filters& filters);

  std::mutex mutex_;
  core::runtime::Tensor weights_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
