// PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6).
#include <algorithm>
#include <string_view>

#include "onnxlight/kernels/image/codecs.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

class PnmReader {
 public:
  explicit PnmReader(Bytes file) : rest_(file) {}

  int64_t remaining() const { return std::ssize(rest_); }

  uint8_t Byte() {
    Expect(!rest_.empty());
    const uint8_t byte = rest_[0];
    rest_ = rest_.subspan(1);
    return byte;
  }

  // A comment reads as the end of its line.
  uint8_t Character() {
    uint8_t character = Byte();
    if (character != '#') return character;
    while (character != '\n' && character != '\r') character = Byte();
    return character;
  }

  uint8_t Digit() {
    uint8_t character = Character();
    while (IsSpace(character)) character = Character();
    Expect(character >= '0' && character <= '9');
    return character - '0';
  }

  // Also takes the one space after it.
  int64_t Number() {
    int64_t value = Digit();
    while (!rest_.empty()) {
      const uint8_t character = Character();
      if (IsSpace(character)) break;
      Expect(character >= '0' && character <= '9' && value <= INT32_MAX);
      value = value * 10 + (character - '0');
    }
    return value;
  }

 private:
  static bool IsSpace(uint8_t character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
  }

  Bytes rest_;
};

void ReadBits(PnmReader& reader, bool is_text, Tensor& image) {
  uint8_t* out = image.MutableData<uint8_t>();
  const int64_t width = image.dim(1);
  for (int64_t row = 0; row < image.dim(0); ++row) {
    uint8_t byte = 0;
    for (int64_t column = 0; column < width; ++column) {
      if (!is_text && column % 8 == 0) byte = reader.Byte();
      const int is_black = is_text ? reader.Digit() : byte >> (7 - column % 8) & 1;
      out = std::fill_n(out, 3, is_black != 0 ? 0 : 255);
    }
  }
}

void ReadSamples(PnmReader& reader, bool is_text, int copies, Tensor& image) {
  const int64_t largest = reader.Number();
  Expect(largest > 0 && largest <= UINT16_MAX);
  uint8_t* out = image.MutableData<uint8_t>();
  for (int64_t i = 0; i < image.size(); i += copies) {
    int64_t value = is_text ? reader.Number() : reader.Byte();
    if (!is_text && largest > UINT8_MAX) value = value << 8 | reader.Byte();
    value = std::min(value, largest);
    std::fill_n(out + i, copies, largest == UINT8_MAX ? value : ScaleToByte(value, largest));
  }
}

}  // namespace

Tensor DecodePnm(RuntimeContext& rt, Bytes file) {
  PnmReader reader(file.subspan(1));
  const int kind = reader.Byte() - '0';
  Expect(kind >= 1 && kind <= 6);
  const int64_t width = reader.Number();
  const int64_t height = reader.Number();
  CheckImageSize(height, width);
  Expect(height * width <= 8 * reader.remaining());
  Tensor image = AllocateImage(rt, height, width);
  const bool is_text = kind <= 3;
  if (kind == 1 || kind == 4) {
    ReadBits(reader, is_text, image);
  } else {
    ReadSamples(reader, is_text, kind == 2 || kind == 5 ? 3 : 1, image);
  }
  return image;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
