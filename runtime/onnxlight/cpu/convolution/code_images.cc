#include "onnxlight/cpu/convolution/code_images.h"

#include <algorithm>
#include <cstring>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// The places of a copy along one axis.
struct StagedAxis {
  StagedAxis(const Sweep& of, IndexRange positions)
      : sweep(of),
        origin(of.origin + positions.begin * of.stride),
        size(of.Span(positions.size()) + (of.reach - 1) * of.dilation),
        is_span(size <= positions.size() * of.reach) {
    if (!is_span) size = positions.size() * of.reach;
  }

  int64_t PixelAt(int64_t place) const {
    if (is_span) return origin + place;
    return origin + place / sweep.reach * sweep.stride + place % sweep.reach * sweep.dilation;
  }
  StagedCodes::Steps StepsOf(int64_t unit) const {
    if (is_span) return {sweep.stride * unit, sweep.dilation * unit};
    return {sweep.reach * unit, unit};
  }

  const Sweep& sweep;
  int64_t origin;
  int64_t size;
  bool is_span;
};

template <class Element>
void CopyFlipped(const uint8_t* __restrict from, uint8_t flip, Element* __restrict to,
                 int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<uint8_t>(from[i] ^ flip);
}

template <class Element>
void CopyPixels(const CodeImages& images, const uint8_t* image, const StagedAxis& rows,
                const StagedAxis& columns, uint8_t wanted_flip, Element* to) {
  const int64_t channels = images.channels;
  const int64_t width = images.columns.input;
  const uint8_t flip = images.flip ^ wanted_flip;
  const auto pad = [&](int64_t pixels) {
    to = std::fill_n(to, pixels * channels, static_cast<Element>(images.zero ^ wanted_flip));
  };
  // Takes pixels that may lie outside the row.
  const auto copy = [&](const uint8_t* line, int64_t first, int64_t count) {
    const int64_t before = std::clamp<int64_t>(-first, 0, count);
    const int64_t inside = std::clamp<int64_t>(width - first - before, 0, count - before);
    if (before != 0) pad(before);
    if (inside != 0) {
      const uint8_t* from = line + (first + before) * channels;
      if (sizeof(Element) == 1 && flip == 0) {
        std::memcpy(to, from, inside * channels);
      } else {
        CopyFlipped(from, flip, to, inside * channels);
      }
      to += inside * channels;
    }
    if (before + inside != count) pad(count - before - inside);
  };
  for (int64_t i = 0; i < rows.size; ++i) {
    const int64_t row = rows.PixelAt(i);
    if (row < 0 || row >= images.rows.input) {
      pad(columns.size);
      continue;
    }
    int64_t adjacent = columns.sweep.dilation == 1 ? columns.sweep.reach : 1;
    if (columns.is_span) adjacent = columns.size;
    for (int64_t j = 0; j < columns.size; j += adjacent) {
      copy(image + row * width * channels, columns.PixelAt(j), adjacent);
    }
  }
}

// A word at a time, whose last byte the next pixel replaces.
void InterleaveColorCodes(const uint8_t* from, int64_t stride, uint8_t* to, int64_t count) {
  for (int64_t i = 0; i + 1 < count; ++i) {
    const uint32_t pixel = from[i] | from[stride + i] << 8 | from[2 * stride + i] << 16;
    std::memcpy(to + 3 * i, &pixel, sizeof(pixel));
  }
  for (int64_t color = 0; color < 3; ++color) {
    to[3 * (count - 1) + color] = from[color * stride + count - 1];
  }
}

}  // namespace

Tensor CodesChannelsLast(RuntimeContext& rt, const Tensor& planar) {
  if (planar.dim(1) != 3 || planar.empty()) {
    return Transposed(rt, planar, planar.rank() == 4 ? Shape{0, 2, 3, 1} : Shape{0, 2, 1});
  }
  Tensor y = rt.Allocate(planar.type(), ChannelsLast(planar.shape()));
  const int64_t pixels = planar.shape().Product(2, planar.rank());
  for (int64_t first = 0; first < y.size(); first += 3 * pixels) {
    const uint8_t* from = static_cast<const uint8_t*>(planar.bytes()) + first;
    uint8_t* to = static_cast<uint8_t*>(y.mutable_bytes()) + first;
    rt.ParallelFor(pixels, 2, [&](int64_t begin, int64_t end) {
      InterleaveColorCodes(from + begin, pixels, to + 3 * begin, end - begin);
    });
  }
  return y;
}

CodeBlocks::CodeBlocks(const CodeImages& images, int64_t size, int64_t threads)
    : images_(images), row_parts_(images.rows.output) {
  const int64_t width = images.columns.output;
  const auto even_out = [&](int64_t& parts, int64_t most) {
    for (int64_t tries = 1; tries < threads && parts < most && count() % threads != 0; ++tries) {
      ++parts;
    }
  };
  if (width > size || images.rows.output == 1) {
    column_parts_ = CeilDiv(width, size);
    even_out(column_parts_, width);
  } else {
    row_parts_ = CeilDiv(images.rows.output, size / width);
    even_out(row_parts_, images.rows.output);
  }
}

CodeBlock CodeBlocks::operator[](int64_t index) const {
  const int64_t band = index / column_parts_;
  const int64_t image = band / row_parts_;
  const IndexRange rows = PartOf(images_.rows.output, row_parts_, band % row_parts_);
  const IndexRange columns = PartOf(images_.columns.output, column_parts_, index % column_parts_);
  const int64_t line = image * images_.rows.output + rows.begin;
  return {image, rows, columns, line * images_.columns.output + columns.begin};
}

StagedCodes::StagedCodes(RuntimeContext& rt, const CodeImages& images, const CodeBlock& block,
                         const Format& format)
    : zero(images.zero - format.flip) {
  const StagedAxis down(images.rows, block.rows);
  const StagedAxis across(images.columns, block.columns);
  const int64_t channels = images.channels;
  const int64_t line = images.columns.input * channels;
  const uint8_t* image = images.codes + block.image * images.rows.input * line;
  if (format.element_size == 1 && format.flip == images.flip && format.slack == 0 &&
      !images.rows.ReadsPadding(block.rows) && !images.columns.ReadsPadding(block.columns)) {
    first = image + down.origin * line + across.origin * channels;
    rows = {images.rows.stride * line, images.rows.dilation * line};
    columns = {images.columns.stride * channels, images.columns.dilation * channels};
    return;
  }
  const int64_t pixel = channels * format.element_size;
  const int64_t size = down.size * across.size * pixel;
  copy_ = rt.Allocate(kUint8, {size + format.slack});
  auto* to = copy_.MutableData<uint8_t>();
  if (format.element_size == 1) {
    CopyPixels(images, image, down, across, format.flip, to);
  } else {
    CopyPixels(images, image, down, across, format.flip, reinterpret_cast<int16_t*>(to));
  }
  std::fill_n(to + size, format.slack, 0);
  first = to;
  rows = down.StepsOf(across.size * pixel);
  columns = across.StepsOf(pixel);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
