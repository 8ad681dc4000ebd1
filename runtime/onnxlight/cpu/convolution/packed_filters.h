// The packed weights of a convolution, which nodes may share, and the choice of an algorithm.
#pragma once

#include <mutex>
#include <optional>

#include "onnxlight/cpu/convolution/winograd.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

class PackedFilters {
 public:
  // When a convolution rounds its factors to bfloat16.
  enum Rounding : uint8_t {
    kNever,
    kWhereFaster,  // Than Winograd's method in float, which only the size of the image tells.
    kAlways,
  };
  static Rounding RoundingFor(const Filters& filters, bool multiplies_pairs);

  // From what Filters::Pack gives. For kAlways it keeps only the pairs.
  PackedFilters(core::runtime::RuntimeContext& rt, const Filters& filters,
                core::runtime::Tensor packed, Rounding rounding);

  void Convolve(core::runtime::RuntimeContext& rt, const Filters& filters, ConvolutionJob job,
                Rounding rounding) const;

 private:
  // The first run that needs one of these two makes it.
  float Squares() const;
  std::shared_ptr<const core::runtime::Tensor> Pairs(core::runtime::RuntimeContext& rt,
                                                     const Filters& filters) const;

  core::runtime::Tensor weights_;
  Winograd winograd_;
  mutable std::mutex mutex_;
  mutable std::optional<float> squares_;
  mutable std::optional<core::runtime::PackedForm<core::runtime::Tensor>> pairs_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
