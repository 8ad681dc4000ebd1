// With ceil_mode, the last window of a pool may reach past the padded image. Where the padding
// counts, onnxruntime's own average pools still divide by the whole window, and ONNX's does not.
#pragma once

#include <optional>

#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

class WholeWindows {
 public:
  // Nothing for a node on which the two agree.
  static std::optional<WholeWindows> Of(Attributes& attrs);

  // For an image of the shape [batch, channels, ...]: what ONNX's result is multiplied by, as a
  // float for each position of the window.
  Tensor Factors(RuntimeContext& rt, const Shape& image) const;

 private:
  WindowAttributes attributes_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
