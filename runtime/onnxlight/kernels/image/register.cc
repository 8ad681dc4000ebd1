// ImageDecoder, which picks a codec by the first bytes of its input.
#include <string_view>
#include <utility>

#include "onnxlight/kernels/image/codecs.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace image {
namespace {

using namespace std::string_view_literals;

[[maybe_unused, noreturn]] void FailLeftOut(const char* format, const char* library) {
  Fail(wire::kUnsupported,
       {"the image is in the ", format, " format, and this build was made without ", library});
}

Tensor Decode(RuntimeContext& rt, Bytes file) {
  const std::string_view start(reinterpret_cast<const char*>(file.data()), file.size());
  if (start.starts_with("BM")) return DecodeBmp(rt, file);
  if (start.starts_with("P")) return DecodePnm(rt, file);
  if (start.starts_with("\xff\xd8\xff")) {
#ifdef ONNXLIGHT_HAS_JPEG
    return DecodeJpeg(rt, file);
#else
    FailLeftOut("JPEG", "libjpeg");
#endif
  }
  if (start.starts_with("\xff\x4f\xff\x51") || start.starts_with("\0\0\0\x0cjP  "sv)) {
#ifdef ONNXLIGHT_HAS_OPENJPEG
    return DecodeJpeg2000(rt, file);
#else
    FailLeftOut("JPEG 2000", "OpenJPEG");
#endif
  }
  if (start.starts_with("\x89PNG")) {
#ifdef ONNXLIGHT_HAS_PNG
    return DecodePng(rt, file);
#else
    FailLeftOut("PNG", "libpng");
#endif
  }
  if (start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv) ||
      start.starts_with("II+\0"sv) || start.starts_with("MM\0+"sv)) {
#ifdef ONNXLIGHT_HAS_TIFF
    return DecodeTiff(rt, file);
#else
    FailLeftOut("TIFF", "libtiff");
#endif
  }
  if (start.starts_with("RIFF") && start.size() >= 12 && start.substr(8, 4) == "WEBP") {
#ifdef ONNXLIGHT_HAS_WEBP
    return DecodeWebp(rt, file);
#else
    FailLeftOut("WebP", "libwebp");
#endif
  }
  throw Undecodable();
}

class ImageDecoder final : public KernelBase {
 public:
  explicit ImageDecoder(Attributes& attrs)
      : format_(attrs.Choice<Format>("pixel_format", {"RGB", "BGR", "Grayscale"})) {}

  void Run(RuntimeContext& rt) override {
    Tensor image;
    try {
      image = Decode(rt, rt.Input(0).Values<uint8_t>());
    } catch (const Undecodable&) {
      image = rt.Allocate(kUint8, {0, 0, 3});
    }
    uint8_t* rgb = image.MutableData<uint8_t>();
    if (format_ == Format::kGrey) {
      uint8_t* grey = rt.Output<uint8_t>(0, {image.dim(0), image.dim(1), 1});
      for (int64_t i = 0; i < image.size(); i += 3) {
        // The weights of ITU-R BT.601, in 16 bits.
        const int luma = 19595 * rgb[i] + 38470 * rgb[i + 1] + 7471 * rgb[i + 2];
        *grey++ = static_cast<uint8_t>((luma + 0x8000) >> 16);
      }
      return;
    }
    if (format_ == Format::kBgr) {
      for (int64_t i = 0; i < image.size(); i += 3) std::swap(rgb[i], rgb[i + 2]);
    }
    rt.SetOutput(0, std::move(image));
  }

 private:
  enum class Format : uint8_t { kRgb, kBgr, kGrey };

  Format format_;
};

}  // namespace
}  // namespace image

void RegisterImageKernels() { Register<image::ImageDecoder>("ImageDecoder", {1, 1}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
