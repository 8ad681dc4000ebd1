// The ways to do a ConvolutionJob.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/vector/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// For all filters but depthwise ones. Only here may the job have `before`.
void ConvolveDirectly(core::runtime::RuntimeContext& rt, const Filters& filters,
                      ConvolutionJob job);

// Some positions of one image, and some panels.
struct ConvolutionBlock {
  int64_t image;
  onnx_kernels::IndexRange rows;
  onnx_kernels::IndexRange columns;
  onnx_kernels::IndexRange panels;
};

// A small part of that work, on the calling thread.
void ConvolveBlock(core::runtime::RuntimeContext& rt, const Filters& filters,
                   const ConvolutionJob& job, const ConvolutionBlock& block);

// Bytes that stand in for the floats of a job. The filters hold the scale of x.
struct ByteImages {
  const uint8_t* x = nullptr;
  ByteScheme x_scheme = {};
  uint8_t* y = nullptr;  // Null if the result is float.
  ByteScheme y_scheme = {};
};

// Its addend may not be y.
void ConvolveDepthwise(core::runtime::RuntimeContext& rt, const Filters& filters,
                       const ConvolutionJob& job, const ByteImages& bytes = {});

// Winograd's method for a kernel of 3 by 3. It spends 16 multiplications instead of 36 on a tile of
// 2 by 2 results, or 36 instead of 144 on one of 4 by 4, but its weights are as much larger.
class Winograd {
 public:
  static bool Pays(const Filters& filters, const ConvolutionJob& job);

  // A tile mixes its pixels, so the rounding error of a large one reaches results that do not read
  // it. A tile whose pixels differ too much in size is therefore done directly. Returns false,
  // having done nothing, if the weights differ so, or if there is no room for their transform.
  bool TryConvolve(core::runtime::RuntimeContext& rt, const Filters& filters,
                   const ConvolutionJob& job) const;

 private:
  // Made by the first run that needs them, as only the size of the image tells if any will. Null or
  // empty where the method does not serve.
  std::shared_ptr<const core::runtime::Tensor> Weights(core::runtime::RuntimeContext& rt,
                                                       const Filters& filters,
                                                       const ConvolutionJob& job) const;

  mutable std::mutex mutex_;
  mutable std::optional<core::runtime::PackedForm<core::runtime::Tensor>> weights_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
