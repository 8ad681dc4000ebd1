#include "onnxlight/kernels/microsoft/whole_windows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

std::optional<WholeWindows> WholeWindows::Of(Attributes& attrs) {
  if (!attrs.Bool("ceil_mode", false) || !attrs.Bool("count_include_pad", false))
    return std::nullopt;
  WholeWindows windows;
  windows.attributes_ = WindowAttributes::OfPool(attrs);
  return windows;
}

Tensor WholeWindows::Factors(RuntimeContext& rt, const Shape& image) const {
  const Window window = attributes_.Slide(image);
  Tensor factors = rt.Allocate(kFloat, window.PositionsShape(1, 1));
  auto* out = factors.MutableData<float>();
  for (int64_t index = 0; index < factors.size(); ++index) {
    out[index] = 1;
    int64_t rest = index;
    for (int i = window.rank() - 1; i >= 0; --i) {
      WindowAxis padded = window.axes[i];
      padded.image += padded.pad_begin + padded.pad_end;
      padded.pad_begin = 0;
      const int64_t taps = padded.TapsInside(rest % padded.positions).size();
      out[index] *= static_cast<float>(taps) / static_cast<float>(padded.kernel);
      rest /= padded.positions;
    }
  }
  return factors;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
