#ifdef ONNXLIGHT_HAS_OPENJPEG
#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "onnxlight/kernels/image/codecs.h"
#include "onnxlight/kernels/image/imports.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

ONNXLIGHT_IMPORT(opj_create_decompress);
ONNXLIGHT_IMPORT(opj_decode);
ONNXLIGHT_IMPORT(opj_destroy_codec);
ONNXLIGHT_IMPORT(opj_image_destroy);
ONNXLIGHT_IMPORT(opj_read_header);
ONNXLIGHT_IMPORT(opj_set_default_decoder_parameters);
ONNXLIGHT_IMPORT(opj_setup_decoder);
ONNXLIGHT_IMPORT(opj_stream_create);
ONNXLIGHT_IMPORT(opj_stream_destroy);
ONNXLIGHT_IMPORT(opj_stream_set_read_function);
ONNXLIGHT_IMPORT(opj_stream_set_seek_function);
ONNXLIGHT_IMPORT(opj_stream_set_skip_function);
ONNXLIGHT_IMPORT(opj_stream_set_user_data);
ONNXLIGHT_IMPORT(opj_stream_set_user_data_length);

template <auto& kDestroy>
struct Deleter {
  void operator()(auto* object) const { kDestroy(object); }
};

int64_t BigEndian(Bytes file, int64_t at, int bytes) {
  Expect(at + bytes <= std::ssize(file));
  int64_t value = 0;
  for (int i = 0; i < bytes; ++i) value = value << 8 | file[at + i];
  return value;
}

// Where the codestream starts: at once, or in the box "jp2c".
int64_t FindCodestream(Bytes file) {
  if (file[0] == 0xff) return 0;
  for (int64_t at = 0;;) {
    const bool is_long = BigEndian(file, at, 4) == 1;
    if (BigEndian(file, at + 4, 4) == 0x6a703263) return at + (is_long ? 16 : 8);
    const int64_t size = is_long ? BigEndian(file, at + 9, 7) : BigEndian(file, at, 4);
    Expect(size >= 8);
    at += size;
  }
}

// OpenJPEG allocates for each tile and component as soon as it has read the SIZ segment.
void CheckClaimedSize(Bytes file) {
  constexpr int64_t kSmallestTile = 14;  // The bytes of the markers SOT and SOD.
  const int64_t start = FindCodestream(file);
  Expect(BigEndian(file, start, 4) == 0xff4fff51);
  const auto field = [&](int number) { return BigEndian(file, start + 8 + 4 * number, 4); };
  const int64_t right = field(0);
  const int64_t bottom = field(1);
  CheckImageSize(bottom - field(3), right - field(2));
  Expect(field(4) > 0 && field(5) > 0 && field(6) < right && field(7) < bottom);
  const int64_t across = CeilDiv(right - field(6), field(4));
  const int64_t down = CeilDiv(bottom - field(7), field(5));
  Expect(across <= std::ssize(file) / kSmallestTile / down);
  const int64_t components = BigEndian(file, start + 40, 2);
  if (components > 4) {
    Fail(wire::kUnsupported, {"the image has ", components, " components, and 4 are supported"});
  }
}

struct MemoryFile {
  static OPJ_SIZE_T Read(void* out, OPJ_SIZE_T count, void* handle) {
    MemoryFile& file = *static_cast<MemoryFile*>(handle);
    count = std::min(count, file.bytes.size() - file.position);
    std::copy_n(file.bytes.data() + file.position, count, static_cast<uint8_t*>(out));
    file.position += count;
    return count == 0 ? static_cast<OPJ_SIZE_T>(-1) : count;
  }
  static OPJ_BOOL Seek(OPJ_OFF_T position, void* handle) {
    MemoryFile& file = *static_cast<MemoryFile*>(handle);
    if (position < 0 || position > std::ssize(file.bytes)) return OPJ_FALSE;
    file.position = static_cast<size_t>(position);
    return OPJ_TRUE;
  }
  static OPJ_OFF_T Skip(OPJ_OFF_T count, void* handle) {
    const auto position = static_cast<OPJ_OFF_T>(static_cast<MemoryFile*>(handle)->position);
    return Seek(position + count, handle) != 0 ? count : -1;
  }

  Bytes bytes;
  size_t position = 0;
};

// In 8 bits. A subsampled component repeats its samples.
int SampleAt(const opj_image_comp_t& component, int64_t row, int64_t column) {
  row = std::min<int64_t>(row / component.dy, component.h - 1);
  column = std::min<int64_t>(column / component.dx, component.w - 1);
  const int64_t largest = (int64_t{1} << component.prec) - 1;
  const int64_t value =
      component.data[row * component.w + column] + (component.sgnd != 0 ? largest / 2 + 1 : 0);
  return ScaleToByte(std::clamp<int64_t>(value, 0, largest), largest);
}

std::array<int, 3> ColourAt(const opj_image_t& image, int64_t row, int64_t column) {
  const auto sample = [&](int index) { return SampleAt(image.comps[index], row, column); };
  const int first = sample(0);
  if (image.numcomps < 3) return {first, first, first};
  const std::array<int, 3> stored = {first, sample(1), sample(2)};
  if (image.color_space == OPJ_CLRSPC_SYCC) {
    const auto add = [&](double chroma) {
      return std::clamp(first + static_cast<int>(std::lround(chroma)), 0, 255);
    };
    const int blue = stored[1] - 128;
    const int red = stored[2] - 128;
    return {add(1.402 * red), add(-0.344136 * blue - 0.714136 * red), add(1.772 * blue)};
  }
  if (image.color_space == OPJ_CLRSPC_CMYK && image.numcomps == 4) {
    const auto light = [white = 255 - sample(3)](int ink) {
      return ScaleToByte((255 - ink) * white, 255 * 255);
    };
    return {light(stored[0]), light(stored[1]), light(stored[2])};
  }
  return stored;
}

Tensor ToRgb(RuntimeContext& rt, const opj_image_t& decoded) {
  Expect(decoded.numcomps > 0);
  for (const opj_image_comp_t& component : std::span(decoded.comps, decoded.numcomps)) {
    Expect(component.data != nullptr && component.w > 0 && component.h > 0);
    Expect(component.dx > 0 && component.dy > 0 && component.prec > 0 && component.prec <= 32);
  }
  const int64_t height = int64_t{decoded.y1} - decoded.y0;
  const int64_t width = int64_t{decoded.x1} - decoded.x0;
  Tensor image = AllocateImage(rt, height, width);
  uint8_t* out = image.MutableData<uint8_t>();
  for (int64_t row = 0; row < height; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      for (const int value : ColourAt(decoded, row, column)) *out++ = static_cast<uint8_t>(value);
    }
  }
  return image;
}

}  // namespace

Tensor DecodeJpeg2000(RuntimeContext& rt, Bytes file) {
  CheckClaimedSize(file);
  MemoryFile source{file};
  const std::unique_ptr<opj_stream_t, Deleter<opj_stream_destroy>> stream(
      opj_stream_create(1 << 16, OPJ_TRUE));
  const std::unique_ptr<opj_codec_t, Deleter<opj_destroy_codec>> codec(
      opj_create_decompress(file[0] == 0xff ? OPJ_CODEC_J2K : OPJ_CODEC_JP2));
  if (stream == nullptr || codec == nullptr) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &source, nullptr);
  opj_stream_set_user_data_length(stream.get(), file.size());
  opj_stream_set_read_function(stream.get(), MemoryFile::Read);
  opj_stream_set_seek_function(stream.get(), MemoryFile::Seek);
  opj_stream_set_skip_function(stream.get(), MemoryFile::Skip);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  Expect(opj_setup_decoder(codec.get(), &parameters) != 0);

  opj_image_t* header = nullptr;
  const bool has_header = opj_read_header(stream.get(), codec.get(), &header) != 0;
  const std::unique_ptr<opj_image_t, Deleter<opj_image_destroy>> decoded(header);
  Expect(has_header);
  // The library's 32-bit samples are not tensors, so ask whether the memory limit has room.
  rt.Allocate(kInt32, {decoded->numcomps, decoded->y1 - decoded->y0, decoded->x1 - decoded->x0});
  Expect(opj_decode(codec.get(), stream.get(), decoded.get()) != 0);
  return ToRgb(rt, *decoded);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
#endif
