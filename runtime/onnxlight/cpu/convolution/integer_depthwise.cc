#include "onnxlight/cpu/convolution/integer_depthwise.h"

#include <algorithm>

#include "onnxlight/cpu/convolution/integer_strips.h"
#include "onnxlight/cpu/gemm/integer_packing.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

struct ChannelFilter {
  void Run(RuntimeContext& rt, const CodeBlock& block) const {
    const int64_t channels = images.channels;
    const int64_t width = block.columns.size();
    const Sweep& across = images.columns;
    const int group = filters.group;
    // A word of a kernel of one row reaches up to three taps further than its first.
    const int64_t overhang = filters.is_one_row ? std::min<int64_t>(group, across.reach) - 1 : 0;
    const int64_t widest_tap = std::min(across.dilation, width * across.reach);
    const StagedCodes staged(rt, images, block,
                             {1, flip, kMostCodeLanes + overhang * widest_tap * channels});
    const int64_t step = staged.columns.position;
    const int64_t length = (width - 1) * step + (across.reach - 1) * staged.columns.tap + channels;
    const int64_t plane_size = CeilDiv(length, int64_t{kMostCodeLanes}) * kMostCodeLanes;
    const int64_t spare = std::max<int64_t>(kStripWindows - width, 0) * step + kMostCodeLanes;
    Tensor words = rt.Allocate(kInt32, {filters.planes * plane_size + spare});
    auto* planes = words.MutableData<int32_t>();
    std::fill_n(planes + filters.planes * plane_size, spare, 0);
    const Tensor offsets = OffsetsOfTerms(rt, plane_size, staged.columns.tap);
    Tensor sums;
    if (!result.is_requantized()) sums = rt.Allocate(kInt32, {kStripWindows, filters.sums.size()});
    WindowRow row{.pixels = planes,
                  .step = step,
                  .offsets = offsets.Data<int64_t>(),
                  .terms = filters.terms(),
                  .weights = filters.words.Data<int32_t>(),
                  .channel_terms = channel_terms,
                  .position = block.first_position,
                  .count = width,
                  .sums = sums.empty() ? nullptr : sums.MutableData<int32_t>(),
                  .sum_stride = filters.sums.size()};

    const int64_t taps = filters.is_one_row ? across.reach : images.rows.reach;
    const int64_t tap_step = filters.is_one_row ? staged.columns.tap : staged.rows.tap;
    for (int64_t line = 0; line < block.rows.size(); ++line, row.position += width) {
      for (int64_t plane = 0; plane < filters.planes; ++plane) {
        const uint8_t* runs[4];
        for (int i = 0; i < group; ++i) {
          // Past the kernel the weights are 0, so any pixel will do.
          const int64_t tap = std::min(plane * group + i, taps - 1);
          runs[i] = staged.first + line * staged.rows.position + tap * tap_step;
        }
        InterleaveTaps(group, runs, length, planes + plane * plane_size);
      }
      FilterRow(group, row, result);
    }
    result.LookUp(block.first_position, block.size(), 0, channels);
  }

  Tensor OffsetsOfTerms(RuntimeContext& rt, int64_t plane_size, int64_t tap_step) const {
    const int64_t term_step = filters.is_one_row ? tap_step * filters.group : tap_step;
    Tensor offsets = rt.Allocate(kInt64, {filters.terms()});
    auto* offset = offsets.MutableData<int64_t>();
    for (int64_t i = 0; i < filters.planes; ++i) {
      for (int64_t j = 0; j < filters.plane_terms; ++j) *offset++ = i * plane_size + j * term_step;
    }
    return offsets;
  }

  const CodeImages& images;
  const DepthwiseWords& filters;
  const IntegerResult& result;
  const void* channel_terms;
  uint8_t flip;
};

}  // namespace

DepthwiseWords::DepthwiseWords(const Tensor& weights) {
  const IntegerLayout& layout = IntegerLayout::Current();
  const int64_t channels = weights.dim(0);
  const int64_t width = weights.dim(-1);
  const int64_t height = weights.size() / channels / width;
  const auto [least, most] = std::ranges::minmax(weights.Values<int32_t>());
  group = layout.group >= 4 && least >= INT8_MIN && most <= INT8_MAX ? 4 : 2;
  is_one_row = height == 1;
  planes = CeilDiv(height, int64_t{group});
  plane_terms = is_one_row ? CeilDiv(width, int64_t{group}) : width;
  const int64_t vectors = CeilDiv(channels, int64_t{layout.lanes});
  words = Tensor(kInt32, {vectors, terms(), layout.lanes});
  sums = Tensor(kInt32, {vectors * layout.lanes});
  words.Zero();
  sums.Zero();
  const int bits = 32 / group;
  const auto* weight = weights.Data<int32_t>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    const int64_t lane = channel % layout.lanes;
    auto* first = static_cast<uint32_t*>(words.mutable_bytes()) + (channel - lane) * terms() + lane;
    uint32_t& sum = static_cast<uint32_t*>(sums.mutable_bytes())[channel];
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < width; ++j, ++weight) {
        const int64_t term = is_one_row ? j / group : i / group * width + j;
        const int64_t place = (is_one_row ? j : i) % group;
        const auto value = static_cast<uint32_t>(*weight);
        first[term * layout.lanes] |= (value & ((1U << bits) - 1)) << (place * bits);
        sum += value;
      }
    }
  }
}

size_t DepthwiseWords::BytesFor(const Shape& shape) {
  const int64_t channels = shape[0] + IntegerLayout::Current().lanes;
  return static_cast<size_t>(channels * (shape.Product(1, shape.rank()) + 1)) * sizeof(int32_t);
}

void FilterChannels(RuntimeContext& rt, const CodeImages& images, const DepthwiseWords& filters,
                    const IntegerResult& result) {
  if (images.positions() == 0) return;
  // The rows that blocks share are copied twice, so a block is as large as the cache allows.
  constexpr int64_t kBlockBytes = 96 << 10;
  constexpr int64_t kLeastPositions = 64;
  const int64_t size = std::max(kBlockBytes / images.channels, kLeastPositions);
  const double cost = static_cast<double>(images.positions() * images.channels) *
                      static_cast<double>(filters.terms() + 12) / 8;
  const CodeBlocks blocks(images, size, rt.num_threads());
  // Arm's dot product is of signed bytes.
  const bool is_signed = filters.group == 4 && IntegerLayout::Current().form != IntegerForm::kQuads;
  const uint8_t flip = is_signed ? 0x80 : 0;
  const Tensor terms = TermsOfChannels(rt, result, filters.sums, images.zero - flip);
  const ChannelFilter filter{images, filters, result, terms.bytes(), flip};
  rt.ParallelFor(blocks.count(), cost / static_cast<double>(blocks.count()),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) filter.Run(rt, blocks[i]);
                 });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
