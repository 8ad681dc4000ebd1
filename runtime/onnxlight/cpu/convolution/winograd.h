// Winograd's method, which trades multiplications for additions. A kernel of 3 by 3 goes in square
// tiles, and any other of at least 3 columns in lines. Its planes, and for a line also its rows and
// further columns, are slices that count as more input channels.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "onnxlight/cpu/convolution/filters.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

class Winograd {
 public:
  // Whether it pays for some size of image.
  static bool Suits(const Filters& filters);
  // Whether it beats direct convolution that is `speed` times as fast as in float.
  static bool Pays(const Filters& filters, const ConvolutionJob& job, double speed);
  // A huge weight would spread as a huge pixel does. `squares` is the sum over all of them.
  static bool AreEven(const Filters& filters, const float* weights, double squares);

  // A tile mixes its pixels, so the rounding error of a large one reaches results that do not read
  // it. A tile whose pixels differ too much in size is therefore done directly. Returns false,
  // having done nothing, if the memory limit leaves no room for its buffers.
  bool TryConvolve(core::runtime::RuntimeContext& rt, const Filters& filters,
                   const ConvolutionJob& job) const;

 private:
  // The transform of small filters, which the first run that needs it makes. Null if they are
  // large or there is no room; they are then transformed piece by piece, as they are used.
  std::shared_ptr<const core::runtime::Tensor> KeptWeights(core::runtime::RuntimeContext& rt,
                                                           const Filters& filters,
                                                           const ConvolutionJob& job) const;

  mutable std::mutex mutex_;
  // For lines and for squares: nodes that share weights may differ in their strides.
  mutable std::optional<core::runtime::PackedForm<core::runtime::Tensor>> kept_[2];
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
