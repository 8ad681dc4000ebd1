// Windows and OS/2 bitmaps: with a palette, run-length coded or not, or with bit fields.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "onnxlight/kernels/image/codecs.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {
namespace {

enum Compression : uint32_t {
  kPlain = 0,
  kRle8 = 1,
  kRle4 = 2,
  kBitFields = 3,
  kAlphaBitFields = 6
};

class BmpDecoder {
 public:
  explicit BmpDecoder(Bytes file) : file_(file), pixels_at_(Read(10, 4)) {
    const int64_t header_size = Read(kHeaderAt, 4);
    const bool is_core = header_size == 12;
    Expect(is_core || header_size >= 40);
    width_ = is_core ? int64_t{Read(18, 2)} : static_cast<int32_t>(Read(18, 4));
    const int64_t height = is_core ? int64_t{Read(20, 2)} : static_cast<int32_t>(Read(22, 4));
    height_ = std::abs(height);
    is_top_down_ = height < 0;
    bits_ = Read(is_core ? 24 : 28, 2);
    if (!is_core) compression_ = Read(30, 4);
    Expect(bits_ == 24 || (std::has_single_bit(bits_) && bits_ <= 32));
    if (bits_ > 8) {
      ReadMasks();
    } else {
      ReadPalette(kHeaderAt + header_size, is_core ? 3 : 4);
    }
  }

  Tensor Decode(RuntimeContext& rt) {
    CheckImageSize(height_, width_);
    const bool has_runs = compression_ == kRle8 || compression_ == kRle4;
    const int64_t stride = CeilDiv(width_ * bits_, 32) * 4;
    const int64_t end = pixels_at_ + (height_ - 1) * stride + CeilDiv(width_ * bits_, 8);
    Expect(has_runs || end <= std::ssize(file_));
    Tensor image = AllocateImage(rt, height_, width_);
    out_ = image.MutableData<uint8_t>();
    has_runs ? DecodeRuns() : DecodeRows(stride);
    return image;
  }

 private:
  using Colour = std::array<uint8_t, 3>;
  static constexpr int64_t kHeaderAt = 14;

  uint32_t Read(int64_t at, int64_t bytes) const {
    Expect(at + bytes <= std::ssize(file_));
    uint32_t value = 0;
    for (int64_t i = bytes; i-- > 0;) value = value << 8 | file_[at + i];
    return value;
  }

  void ReadMasks() {
    if (compression_ == kPlain) {
      masks_ =
          bits_ == 16 ? std::array{0x7c00U, 0x3e0U, 0x1fU} : std::array{0xff0000U, 0xff00U, 0xffU};
      return;
    }
    Expect(compression_ == kBitFields || compression_ == kAlphaBitFields);
    masks_ = {Read(54, 4), Read(58, 4), Read(62, 4)};
  }

  // It fills the room before the pixels. Entries that it lacks are black.
  void ReadPalette(int64_t at, int64_t entry_size) {
    Expect(compression_ == kPlain || (compression_ == kRle8 && bits_ == 8) ||
           (compression_ == kRle4 && bits_ == 4));
    for (Colour& colour : palette_) {
      if (at + entry_size > pixels_at_) break;
      const uint32_t bgr = Read(at, 3);
      colour = {static_cast<uint8_t>(bgr >> 16), static_cast<uint8_t>(bgr >> 8),
                static_cast<uint8_t>(bgr)};
      at += entry_size;
    }
  }

  // Of the palette indices that are packed from `at` on, highest bits first.
  const Colour& Indexed(int64_t at, int64_t number) const {
    const int64_t bit = number * bits_;
    return palette_[Read(at + bit / 8, 1) >> (8 - bits_ - bit % 8) & ((1U << bits_) - 1)];
  }

  Colour Masked(uint32_t pixel) const {
    Colour colour{};
    for (size_t i = 0; i < 3; ++i) {
      if (masks_[i] != 0) colour[i] = ScaleToByte(pixel & masks_[i], masks_[i]);
    }
    return colour;
  }

  // A run may go on past the end of its row.
  void Put(int64_t row, int64_t column, const Colour& colour) {
    if (column >= width_) return;
    std::ranges::copy(colour,
                      out_ + ((is_top_down_ ? row : height_ - 1 - row) * width_ + column) * 3);
  }

  void DecodeRows(int64_t stride) {
    for (int64_t row = 0; row < height_; ++row) {
      const int64_t at = pixels_at_ + row * stride;
      for (int64_t column = 0; column < width_; ++column) {
        if (bits_ <= 8) {
          Put(row, column, Indexed(at, column));
        } else if (const int64_t pixel = at + column * bits_ / 8; bits_ == 24) {
          Put(row, column, {file_[pixel + 2], file_[pixel + 1], file_[pixel]});
        } else {
          Put(row, column, Masked(Read(pixel, bits_ / 8)));
        }
      }
    }
  }

  void DecodeRuns() {
    enum Escape : uint32_t { kEndOfRow, kEndOfImage, kMove };
    // Pixels that the codes skip have the first colour.
    for (int64_t i = 0; i < height_ * width_; ++i) std::ranges::copy(palette_[0], out_ + 3 * i);
    for (int64_t at = pixels_at_, row = 0, column = 0; row < height_; at += 2) {
      const int64_t count = Read(at, 1);
      const int64_t code = Read(at + 1, 1);
      if (count > 0) {
        for (int64_t i = 0; i < count; ++i) Put(row, column++, Indexed(at + 1, i % (8 / bits_)));
      } else if (code == kEndOfRow) {
        ++row;
        column = 0;
      } else if (code == kEndOfImage) {
        return;
      } else if (code == kMove) {
        at += 2;
        column += Read(at, 1);
        row += Read(at + 1, 1);
      } else {
        for (int64_t i = 0; i < code; ++i) Put(row, column++, Indexed(at + 2, i));
        at += CeilDiv(code * bits_, 16) * 2;
      }
    }
  }

  Bytes file_;
  int64_t pixels_at_;
  int64_t width_ = 0;
  int64_t height_ = 0;
  bool is_top_down_ = false;
  uint32_t bits_ = 0;
  uint32_t compression_ = kPlain;
  std::array<uint32_t, 3> masks_{};
  std::array<Colour, 256> palette_{};
  uint8_t* out_ = nullptr;
};

}  // namespace

Tensor DecodeBmp(RuntimeContext& rt, Bytes file) { return BmpDecoder(file).Decode(rt); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image
