#ifdef ONNXLIGHT_HAS_TIFF
#include <tiffio.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <memory>
#include <new>

#include "onnxlight/kernels/image/codecs.h"
#include "onnxlight/kernels/image/imports.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

ONNXLIGHT_IMPORT(TIFFClientOpenExt);
ONNXLIGHT_IMPORT(TIFFClose);
ONNXLIGHT_IMPORT(TIFFGetField);
ONNXLIGHT_IMPORT(TIFFIsTiled);
ONNXLIGHT_IMPORT(TIFFOpenOptionsAlloc);
ONNXLIGHT_IMPORT(TIFFOpenOptionsFree);
ONNXLIGHT_IMPORT(TIFFOpenOptionsSetErrorHandlerExtR);
ONNXLIGHT_IMPORT(TIFFOpenOptionsSetMaxSingleMemAlloc);
ONNXLIGHT_IMPORT(TIFFOpenOptionsSetWarningHandlerExtR);
ONNXLIGHT_IMPORT(TIFFRGBAImageOK);
ONNXLIGHT_IMPORT(TIFFReadRGBAImageOriented);
ONNXLIGHT_IMPORT(TIFFSetField);
ONNXLIGHT_IMPORT(TIFFTileSize64);

struct TiffSource {
  static TiffSource& Of(thandle_t handle) { return *static_cast<TiffSource*>(handle); }

  static tmsize_t Read(thandle_t handle, void* out, tmsize_t count) {
    TiffSource& file = Of(handle);
    const Bytes rest = file.bytes.subspan(std::min<uint64_t>(file.position, file.bytes.size()));
    count = std::min<tmsize_t>(count, std::ssize(rest));
    std::copy_n(rest.begin(), count, static_cast<uint8_t*>(out));
    file.position += count;
    return count;
  }
  static tmsize_t Write(thandle_t /*handle*/, void* /*data*/, tmsize_t /*count*/) { return -1; }
  static toff_t Seek(thandle_t handle, toff_t offset, int origin) {
    TiffSource& file = Of(handle);
    const uint64_t base = origin == SEEK_CUR   ? file.position
                          : origin == SEEK_END ? Size(handle)
                                               : 0;
    return file.position = base + offset;
  }
  static int Close(thandle_t /*handle*/) { return 0; }
  static toff_t Size(thandle_t handle) { return Of(handle).bytes.size(); }

  Bytes bytes;
  uint64_t position = 0;
};

using Tiff = std::unique_ptr<TIFF, void (*)(TIFF*)>;

Tiff Open(TiffSource& file) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (options == nullptr) throw std::bad_alloc();
  const auto silence = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), silence, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), silence, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{1} << 30);
  Tiff tiff(
      TIFFClientOpenExt("image", "rm", &file, TiffSource::Read, TiffSource::Write, TiffSource::Seek,
                        TiffSource::Close, TiffSource::Size, nullptr, nullptr, options.get()),
      TIFFClose);
  Expect(tiff != nullptr);
  return tiff;
}

// libtiff multiplies the colours by alpha, unless it is told that this has been done.
void KeepColoursUnderAlpha(TIFF* tiff) {
  uint16_t count = 0;
  uint16_t* kinds = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) != 1 || count != 1) return;
  uint16_t kind = EXTRASAMPLE_ASSOCALPHA;
  TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &kind);
}

// From libtiff's packed pixels as they are stored, to RGB the right way up.
Tensor Upright(RuntimeContext& rt, const Tensor& stored, int orientation) {
  const bool transposes = orientation >= ORIENTATION_LEFTTOP;
  const bool flips_rows =
      orientation == ORIENTATION_BOTRIGHT || orientation == ORIENTATION_BOTLEFT ||
      orientation == ORIENTATION_RIGHTTOP || orientation == ORIENTATION_RIGHTBOT;
  const bool flips_columns =
      orientation == ORIENTATION_TOPRIGHT || orientation == ORIENTATION_BOTRIGHT ||
      orientation == ORIENTATION_RIGHTBOT || orientation == ORIENTATION_LEFTBOT;
  const int64_t height = stored.dim(0);
  const int64_t width = stored.dim(1);
  Tensor image = transposes ? AllocateImage(rt, width, height) : AllocateImage(rt, height, width);
  const uint32_t* in = stored.Data<uint32_t>();
  uint8_t* out = image.MutableData<uint8_t>();
  for (int64_t i = 0; i < height; ++i) {
    const int64_t row = flips_rows ? height - 1 - i : i;
    for (int64_t j = 0; j < width; ++j, ++in) {
      const int64_t column = flips_columns ? width - 1 - j : j;
      uint8_t* rgb = out + 3 * (transposes ? column * height + row : row * width + column);
      rgb[0] = TIFFGetR(*in);
      rgb[1] = TIFFGetG(*in);
      rgb[2] = TIFFGetB(*in);
    }
  }
  return image;
}

}  // namespace

Tensor DecodeTiff(RuntimeContext& rt, Bytes file) {
  TiffSource source{file};
  const Tiff tiff = Open(source);
  uint32_t height = 0;
  uint32_t width = 0;
  uint16_t orientation = ORIENTATION_TOPLEFT;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
  CheckImageSize(height, width);
  // A small image may claim huge tiles, for which libtiff would clear a buffer.
  Expect(TIFFIsTiled(tiff.get()) == 0 ||
         TIFFTileSize64(tiff.get()) <= std::max<uint64_t>(1 << 26, uint64_t{height} * width * 16));
  if (char reason[1024] = ""; TIFFRGBAImageOK(tiff.get(), reason) == 0) {
    Fail(wire::kUnsupported,
         {"the image is a kind of TIFF that is not supported: ", utils::Printable(reason)});
  }
  KeepColoursUnderAlpha(tiff.get());
  Tensor stored = rt.Allocate(kUint32, {height, width});
  Expect(TIFFReadRGBAImageOriented(tiff.get(), width, height, stored.MutableData<uint32_t>(),
                                   orientation, /*stop=*/1) != 0);
  return Upright(rt, stored, orientation);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
#endif
