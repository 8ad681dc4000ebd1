#include "onnxlight/kernels/image/codecs.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {

void CheckImageSize(int64_t height, int64_t width) {
  constexpr int64_t kMaxPixels = int64_t{1} << 27;
  Expect(height > 0 && width > 0);
  if (height > kMaxPixels / width) {
    Fail(wire::kUnsupported,
         {"an image of ", width, " by ", height, " is over the limit of ", kMaxPixels, " pixels"});
  }
}

Tensor AllocateImage(RuntimeContext& rt, int64_t height, int64_t width) {
  CheckImageSize(height, width);
  return rt.Allocate(kUint8, {height, width, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
