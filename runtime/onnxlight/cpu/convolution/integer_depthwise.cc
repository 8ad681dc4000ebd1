#include "onnxlight/cpu/convolution/integer_depthwise.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "onnxlight/cpu/gemm/integer_packing.h"
#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/integer_depthwise.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/gemm/integer_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

using namespace onnx_kernels;

// Enough sums to hide the latency of a product. Image sizes are often its multiples.
constexpr int kWindows = 7;

// Writes whole vectors, so up to kCodeLanes - 1 words too many.
template <int kGroup>
HWY_INLINE void InterleaveTaps(const uint8_t* const (&from)[kGroup], int64_t count,
                               int32_t* words) {
  auto* to = reinterpret_cast<uint8_t*>(words);
  const auto zero = hn::Zero(kManyCodes);
  for (int64_t i = 0; i < count; i += kCodeLanes) {
    const auto first = hn::LoadU(kManyCodes, from[0] + i);
    const auto second = hn::LoadU(kManyCodes, from[1] + i);
    if constexpr (kGroup == 2) {
      hn::StoreInterleaved4(first, zero, second, zero, kManyCodes, to + 4 * i);
    } else {
      hn::StoreInterleaved4(first, second, hn::LoadU(kManyCodes, from[2] + i),
                            hn::LoadU(kManyCodes, from[3] + i), kManyCodes, to + 4 * i);
    }
  }
}

template <int kGroup>
HWY_INLINE void AddTaps(Ints pixels, Ints weights, Ints& sum) {
  if constexpr (kGroup == 2) {
    AddPairProducts(pixels, weights, sum);
  } else {
#if HWY_TARGET == HWY_AVX3
    AddUnsignedDots(pixels, weights, sum);
#elif ONNXLIGHT_ARM_DOT_PRODUCTS
    AddSignedDots(pixels, weights, sum);
#endif
  }
}

// Up to kWindows neighbours in a row of the result. Distances are in words.
struct WindowStrip {
  const int32_t* pixels;
  int64_t step;
  const int64_t* offsets;  // Of each term.
  int64_t terms;
  const int32_t* weights;
  const ColumnTerms* columns;
  int64_t channels;
  int64_t count;
  CodeRange range;
  uint8_t* codes;  // Null if the sums are wanted.
  int32_t* sums;
  int64_t sum_stride;
};

template <int kGroup>
void FilterWindows(const WindowStrip& strip) {
  const WindowStrip s = strip;
  const Rounder round(s.range);
  const int32_t* weights = s.weights;
  const ColumnTerms* terms = s.columns;
  for (int64_t channel = 0; channel < s.channels; channel += kLanes, ++terms) {
    Ints sums[kWindows];
    ONNXLIGHT_UNROLLED
    for (Ints& sum : sums) sum = terms->Start();
    int64_t term = 0;
    do {
      const Ints taps = hn::LoadU(kInts, weights);
      const int32_t* pixels = s.pixels + channel + s.offsets[term];
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kWindows; ++i) {
        AddTaps<kGroup>(hn::LoadU(kInts, pixels + i * s.step), taps, sums[i]);
      }
      weights += kLanes;
    } while (++term != s.terms);
    ONNXLIGHT_UNROLLED
    for (Ints& sum : sums) Settle(sum);
    if (s.codes == nullptr) {
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kWindows; ++i) {
        hn::StoreU(sums[i], kInts, s.sums + i * s.sum_stride + channel);
      }
      continue;
    }
    const Floats scale = Load(terms->scale);
    const Floats bias = Load(terms->bias);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kWindows; ++i) {
      if (i == s.count) break;
      const Ints codes = round(hn::MulAdd(hn::ConvertTo(kFloats, sums[i]), scale, bias));
      StoreCodes(codes, s.codes + i * s.channels + channel, s.channels - channel);
    }
  }
}

template <int kGroup>
void FilterBlock(RuntimeContext& rt, const CodeImages& images, const CodeBlock& block,
                 const DepthwiseWords& filters, const IntegerResult& result,
                 const ColumnTerms* columns, uint8_t flip) {
  const int64_t channels = images.channels;
  const int64_t width = block.columns.size();
  const Sweep& across = images.columns;
  // A word of a kernel of one row reaches up to three taps further than its first.
  const int64_t overhang = filters.is_one_row ? std::min<int64_t>(kGroup, across.reach) - 1 : 0;
  const int64_t widest_tap = std::min(across.dilation, width * across.reach);
  const StagedCodes staged(rt, images, block,
                           {1, flip, kCodeLanes + overhang * widest_tap * channels});
  const int64_t step = staged.columns.position;
  const int64_t length = (width - 1) * step + (across.reach - 1) * staged.columns.tap + channels;
  const int64_t plane_size = CeilDiv(length, int64_t{kCodeLanes}) * kCodeLanes;
  // A strip always reads for kWindows, and whole vectors.
  const int64_t spare = std::max<int64_t>(kWindows - width, 0) * step + kLanes;
  Tensor words = rt.Allocate(kInt32, {filters.planes * plane_size + spare});
  auto* planes = words.MutableData<int32_t>();
  std::fill_n(planes + filters.planes * plane_size, spare, 0);
  const int64_t term_step = staged.columns.tap * (filters.is_one_row ? kGroup : 1);
  absl::InlinedVector<int64_t, 32> offsets;
  for (int64_t i = 0; i < filters.planes; ++i) {
    for (int64_t j = 0; j < filters.plane_terms; ++j) {
      offsets.push_back(i * plane_size + j * term_step);
    }
  }
  WindowStrip strip{};
  strip.step = step;
  strip.offsets = offsets.data();
  strip.terms = filters.terms();
  strip.weights = filters.words.Data<int32_t>();
  strip.columns = columns;
  strip.channels = channels;
  strip.count = std::min<int64_t>(kWindows, width);
  strip.sum_stride = filters.sums.size();
  Tensor sums;
  if (result.scheme && result.is_requantized()) {
    strip.range = result.scheme->Range(result.activation);
  } else {
    sums = rt.Allocate(kInt32, {kWindows, strip.sum_stride});
    strip.sums = sums.MutableData<int32_t>();
  }

  const int64_t taps = filters.is_one_row ? across.reach : images.rows.reach;
  const int64_t tap_step = filters.is_one_row ? staged.columns.tap : staged.rows.tap;
  for (int64_t row = 0; row < block.rows.size(); ++row) {
    for (int64_t i = 0; i < filters.planes; ++i) {
      const uint8_t* from[kGroup];
      for (int t = 0; t < kGroup; ++t) {
        // Past the kernel the weights are 0, so any pixel will do.
        const int64_t tap = std::min(i * kGroup + t, taps - 1);
        from[t] = staged.first + row * staged.rows.position + tap * tap_step;
      }
      InterleaveTaps(from, length, planes + i * plane_size);
    }
    for (int64_t next = 0; next < width; next += kWindows) {
      // The last strip may overlap the one before.
      const int64_t column = std::min(next, width - strip.count);
      const int64_t position = block.first_position + row * width + column;
      strip.pixels = planes + column * step;
      if (strip.sums == nullptr)
        strip.codes = static_cast<uint8_t*>(result.y) + position * channels;
      FilterWindows<kGroup>(strip);
      if (strip.sums == nullptr) continue;
      StoreSums(result,
                {strip.sums, strip.sum_stride, columns, position, strip.count, 0, channels});
    }
  }
  result.LookUp(block.first_position, block.size(), 0, channels);
}

void FilterBlocks(RuntimeContext& rt, const CodeImages& images, const CodeBlocks& blocks,
                  IndexRange range, const DepthwiseWords& filters, const IntegerResult& result) {
  const uint8_t flip = ONNXLIGHT_ARM_DOT_PRODUCTS != 0 && filters.group == 4 ? 0x80 : 0;
  const int64_t vectors = filters.sums.size() / kLanes;
  Tensor room = rt.Allocate(kUint8, {vectors, sizeof(ColumnTerms)});
  auto* columns = static_cast<ColumnTerms*>(room.mutable_bytes());
  for (int64_t j = 0; j < images.channels; j += kLanes) {
    columns[j / kLanes].Set(result, j, images.channels - j, filters.sums.Data<int32_t>() + j,
                            images.zero - flip);
  }
  auto* filter = FilterBlock<2>;
#if HWY_TARGET == HWY_AVX3 || ONNXLIGHT_ARM_DOT_PRODUCTS
  if (filters.group == 4) filter = FilterBlock<4>;
#endif
  for (int64_t i = range.begin; i < range.end; ++i) {
    filter(rt, images, blocks[i], filters, result, columns, flip);
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace onnx_kernels;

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
  rt.ParallelFor(blocks.count(), cost / static_cast<double>(blocks.count()),
                 [&](int64_t begin, int64_t end) {
                   ONNXLIGHT_DISPATCH(FilterBlocks)
                   (rt, images, blocks, {begin, end}, filters, result);
                 });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
