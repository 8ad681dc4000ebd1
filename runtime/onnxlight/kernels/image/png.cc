#ifdef ONNXLIGHT_HAS_PNG
#include <png.h>

#include <algorithm>
#include <new>

#include "onnxlight/kernels/image/codecs.h"
#include "onnxlight/kernels/image/imports.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

ONNXLIGHT_IMPORT(png_create_info_struct);
ONNXLIGHT_IMPORT(png_create_read_struct);
ONNXLIGHT_IMPORT(png_destroy_read_struct);
ONNXLIGHT_IMPORT(png_get_image_height);
ONNXLIGHT_IMPORT(png_get_image_width);
ONNXLIGHT_IMPORT(png_get_io_ptr);
ONNXLIGHT_IMPORT(png_get_rowbytes);
ONNXLIGHT_IMPORT(png_longjmp);
ONNXLIGHT_IMPORT(png_read_info);
ONNXLIGHT_IMPORT(png_read_row);
ONNXLIGHT_IMPORT(png_read_update_info);
ONNXLIGHT_IMPORT(png_set_expand);
ONNXLIGHT_IMPORT(png_set_gray_to_rgb);
ONNXLIGHT_IMPORT(png_set_interlace_handling);
ONNXLIGHT_IMPORT(png_set_keep_unknown_chunks);
ONNXLIGHT_IMPORT(png_set_longjmp_fn);
ONNXLIGHT_IMPORT(png_set_read_fn);
ONNXLIGHT_IMPORT(png_set_strip_16);
ONNXLIGHT_IMPORT(png_set_strip_alpha);

// libpng leaves an error by a long jump, so what has a destructor lives outside Read. Its
// simplified interface would correct the gamma and blend the alpha.
class PngDecoder {
 public:
  explicit PngDecoder(Bytes file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, Abandon, Ignore)),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Tensor Decode(RuntimeContext& rt) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) throw Undecodable();
    Read(rt);
    return image_;
  }

 private:
  static void Abandon(png_structp png, const char* /*message*/) { png_longjmp(png, 1); }
  static void Ignore(png_structp /*png*/, const char* /*message*/) {}

  static void Supply(png_structp png, uint8_t* out, size_t count) {
    Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
    if (count > rest.size()) png_longjmp(png, 1);
    std::copy_n(rest.begin(), count, out);
    rest = rest.subspan(count);
  }

  void Read(RuntimeContext& rt) {
    png_set_read_fn(png_, &rest_, Supply);
    // Skips all chunks that the pixels do not need, some of which could inflate hugely.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png_, info_);
    const int64_t height = png_get_image_height(png_, info_);
    const int64_t width = png_get_image_width(png_, info_);
    image_ = AllocateImage(rt, height, width);
    png_set_expand(png_);
    png_set_strip_16(png_);
    png_set_strip_alpha(png_);
    png_set_gray_to_rgb(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    Expect(png_get_rowbytes(png_, info_) == static_cast<size_t>(width) * 3);
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t row = 0; row < height; ++row) {
        png_read_row(png_, image_.MutableData<uint8_t>() + row * width * 3, nullptr);
      }
    }
  }

  Bytes rest_;
  png_structp png_;
  png_infop info_;
  Tensor image_;
};

}  // namespace

Tensor DecodePng(RuntimeContext& rt, Bytes file) { return PngDecoder(file).Decode(rt); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
#endif
