#ifdef ONNXLIGHT_HAS_WEBP
#include <webp/decode.h>

#include "onnxlight/kernels/image/codecs.h"
#include "onnxlight/kernels/image/imports.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

ONNXLIGHT_IMPORT(WebPDecodeRGBInto);
ONNXLIGHT_IMPORT(WebPGetFeaturesInternal);

}  // namespace

Tensor DecodeWebp(RuntimeContext& rt, Bytes file) {
  WebPBitstreamFeatures features;
  // What the inline WebPGetFeatures calls.
  Expect(WebPGetFeaturesInternal(file.data(), file.size(), &features, WEBP_DECODER_ABI_VERSION) ==
         VP8_STATUS_OK);
  if (features.has_animation != 0) {
    Fail(wire::kUnsupported, {"the image is an animated WebP, which is not supported"});
  }
  Tensor image = AllocateImage(rt, features.height, features.width);
  Expect(WebPDecodeRGBInto(file.data(), file.size(), image.MutableData<uint8_t>(),
                           image.byte_size(), features.width * 3) != nullptr);
  return image;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
#endif
