#ifdef ONNXLIGHT_HAS_JPEG
#include <csetjmp>
#include <cstdio>

#include "onnxlight/kernels/image/codecs.h"
#include "onnxlight/kernels/image/imports.h"

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

ONNXLIGHT_IMPORT(jpeg_CreateDecompress);
ONNXLIGHT_IMPORT(jpeg_destroy_decompress);
ONNXLIGHT_IMPORT(jpeg_mem_src);
ONNXLIGHT_IMPORT(jpeg_read_header);
ONNXLIGHT_IMPORT(jpeg_read_scanlines);
ONNXLIGHT_IMPORT(jpeg_start_decompress);
ONNXLIGHT_IMPORT(jpeg_std_error);

// libjpeg leaves an error by a long jump, so what has a destructor lives outside Read.
class JpegDecoder {
 public:
  JpegDecoder() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = Abandon;
    errors_.emit_message = OnMessage;
    progress_.progress_monitor = OnProgress;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&info_); }

  Tensor Decode(RuntimeContext& rt, Bytes file) {
    if (setjmp(escape_) != 0) throw Undecodable();
    Read(rt, file);
    return image_;
  }

 private:
  // Each scan of a progressive file costs a pass over the image. Real ones have about ten.
  static constexpr int kMaxScans = 100;

  static JpegDecoder& Of(j_common_ptr info) {
    return *static_cast<JpegDecoder*>(info->client_data);
  }
  [[noreturn]] static void Abandon(j_common_ptr info) { std::longjmp(Of(info).escape_, 1); }

  // Other warnings concern the habits of cameras. After these, libjpeg would make pixels up.
  static void OnMessage(j_common_ptr info, int /*level*/) {
    const int code = info->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER) Abandon(info);
  }

  static void OnProgress(j_common_ptr info) {
    if (Of(info).info_.input_scan_number > kMaxScans) Abandon(info);
  }

  void Read(RuntimeContext& rt, Bytes file) {
    jpeg_create_decompress(&info_);
    info_.progress = &progress_;
    jpeg_mem_src(&info_, file.data(), file.size());
    jpeg_read_header(&info_, TRUE);
    const bool has_inks = info_.num_components == 4;
    const int64_t width = info_.image_width;
    info_.out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    image_ = AllocateImage(rt, info_.image_height, width);
    if (has_inks) inks_ = rt.Allocate(kUint8, {width, 4});
    jpeg_start_decompress(&info_);
    while (info_.output_scanline < info_.output_height) {
      uint8_t* rgb = image_.MutableData<uint8_t>() + info_.output_scanline * width * 3;
      uint8_t* row = has_inks ? inks_.MutableData<uint8_t>() : rgb;
      Expect(jpeg_read_scanlines(&info_, &row, 1) == 1);
      if (!has_inks) continue;
      // Adobe's CMYK, the only kind in use, stores how much light each ink lets pass.
      for (int64_t i = 0; i < width * 3; ++i) {
        const uint8_t* inks = row + i / 3 * 4;
        rgb[i] = ScaleToByte(inks[i % 3] * inks[3], 255 * 255);
      }
    }
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
  Tensor image_;
  Tensor inks_;
};

}  // namespace

Tensor DecodeJpeg(RuntimeContext& rt, Bytes file) { return JpegDecoder().Decode(rt, file); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
#endif
