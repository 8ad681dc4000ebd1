#include "onnxlight/cpu/convolution/panel_product.h"

#include <array>
#include <utility>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/panel_product.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/gemm/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTilePixels = float_tile::kMostRows;
constexpr int kPanelVectors = float_tile::kMostVectors;
// This many rows of weights stay in the second-level cache while all pixels pass.
constexpr int64_t kMostDepth = 640;

template <int kPixels, int kVectors>
HWY_INLINE void FinishTile(const PanelProduct& p, const int64_t* y_offsets, bool clamps,
                           Floats (&sums)[kPixels][kVectors]) {
  const int64_t last_count = p.channels - (kVectors - 1) * kLanes;
  if (const float* const addend = p.addend) {
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kPixels; ++i) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) {
        const int64_t count = j + 1 < kVectors ? kLanes : last_count;
        sums[i][j] = sums[i][j] + LoadUpTo(addend + y_offsets[i] + j * kLanes, count);
      }
    }
  }
  if (clamps) {
    const Floats low = Splat(p.clamp.alpha);
    const Floats high = Splat(p.clamp.beta);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kPixels; ++i) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) sums[i][j] = Clamped(sums[i][j], low, high);
    }
  }
  float* const y = p.y;
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kPixels; ++i) {
    float* const pixel = y + y_offsets[i];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      StoreUpTo(sums[i][j], pixel + j * kLanes, j + 1 < kVectors ? kLanes : last_count);
    }
  }
}

// For the pixels from `first` to `end`, which are whole tiles.
template <bool kPairs, int kPixels, int kVectors>
void MultiplyTilesOf(const PanelProduct& p, size_t first, size_t end,
                     float_tile::Ahead& shared_ahead) {
  const bool clamps = !p.clamp.is_identity();
  float_tile::Ahead ahead = shared_ahead;
  for (; first != end; first += kPixels) {
    const int64_t* const y_offsets = p.y_offsets + first;
    if (!p.is_y_cached) {
      const float* const later = p.addend != nullptr ? p.addend : p.y;
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kPixels; ++i) {
        ONNXLIGHT_UNROLLED
        for (int j = 0; j < kVectors * kLanes; j += 16) {
          Prefetch(reinterpret_cast<uintptr_t>(later + y_offsets[i]) + j * sizeof(float));
        }
      }
    }
    Floats sums[kPixels][kVectors];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      const Floats bias = p.bias != nullptr ? Load(p.bias + j * kLanes) : Zeros();
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kPixels; ++i) sums[i][j] = bias;
    }
    const float* pixels[kPixels];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kPixels; ++i) pixels[i] = p.x + p.x_offsets[first + i];
    float_tile::RightRows weights{p.weights, kVectors * kLanes, 0};
    for (const int64_t run : p.runs) {
      float_tile::AddProducts<kPairs>(pixels, run, run + p.run_length, weights, ahead, sums);
    }
    FinishTile(p, y_offsets, clamps, sums);
  }
  shared_ahead = ahead;
}

template <bool kPairs, int... kIndex>
constexpr auto ListPanelTiles(std::integer_sequence<int, kIndex...> /*indices*/) {
  return std::array{
      &MultiplyTilesOf<kPairs, kIndex % kTilePixels + 1, kIndex / kTilePixels + 1>...};
}

float_tile::Ahead AheadOf(const PanelProduct& p, size_t tiles) {
  const size_t depth = std::max<size_t>(p.runs.size() * static_cast<size_t>(p.run_length), 1);
  const size_t row_bytes = p.width * sizeof(float);
  if (p.ahead.empty()) {
    return {reinterpret_cast<uintptr_t>(p.weights) + depth * row_bytes,
            (row_bytes - 1) / std::max<size_t>(tiles, 2) + 1};
  }
  return {reinterpret_cast<uintptr_t>(p.ahead.data()),
          std::min((p.ahead.size_bytes() - 1) / (tiles * depth) + 1, row_bytes / 2)};
}

// Splits the pixels evenly, since a short last tile would be slow.
void MultiplyTiles(const PanelProduct& p) {
  constexpr auto kIndices = std::make_integer_sequence<int, kTilePixels * kPanelVectors>();
  static constexpr auto kOfFloats = ListPanelTiles<false>(kIndices);
  static constexpr auto kOfPairs = ListPanelTiles<float_tile::kHasPairs>(kIndices);
  const size_t pixels = p.x_offsets.size();
  const size_t tiles = (pixels + kTilePixels - 1) / kTilePixels;
  const size_t least = pixels / tiles;
  const size_t in_larger_tiles = pixels % tiles * (least + 1);
  float_tile::Ahead ahead = AheadOf(p, tiles);
  const auto* of_width =
      &(p.has_pairs ? kOfPairs : kOfFloats)[(p.width / kLanes - 1) * kTilePixels];
  if (in_larger_tiles != 0) of_width[least](p, 0, in_larger_tiles, ahead);
  of_width[least - 1](p, in_larger_tiles, pixels, ahead);
}

// For a panel of one channel. The last pixel fills a short tile.
void MultiplyColumn(const PanelProduct& p) {
  const size_t count = p.x_offsets.size();
  for (size_t first = 0; first < count; first += kTilePixels) {
    const float* pixels[kTilePixels];
    Floats sums[kTilePixels];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kTilePixels; ++i) {
      pixels[i] = p.x + p.x_offsets[std::min(first + i, count - 1)];
      sums[i] = Zeros();
    }
    const float* weights = p.weights;
    for (const int64_t run : p.runs) {
      for (int64_t k = 0; k < p.run_length; k += kLanes) {
        const Floats column = LoadUpTo(weights + k, p.run_length - k);
        ONNXLIGHT_UNROLLED
        for (int i = 0; i < kTilePixels; ++i) {
          sums[i] = hn::MulAdd(LoadUpTo(pixels[i] + run + k, p.run_length - k), column, sums[i]);
        }
      }
      weights += p.run_length;
    }
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kTilePixels; ++i) {
      if (first + i == count) break;
      const int64_t offset = p.y_offsets[first + i];
      const float sum = Sum(sums[i]) + (p.bias != nullptr ? *p.bias : 0) +
                        (p.addend != nullptr ? p.addend[offset] : 0);
      p.y[offset] = std::min(std::max(sum, p.clamp.alpha), p.clamp.beta);
    }
  }
}

void MultiplyInChunks(const PanelProduct& whole) {
  if (whole.width < kLanes) return MultiplyColumn(whole);
  const int64_t length = whole.run_length;
  const int64_t run_count = std::ssize(whole.runs);
  if (run_count * length <= kMostDepth) return MultiplyTiles(whole);
  // A chunk is some whole runs, or a piece of one.
  const auto even_size = [](int64_t count, int64_t most) {
    return (count - 1) / ((count - 1) / most + 1) + 1;
  };
  const int64_t runs = even_size(run_count, std::max<int64_t>(kMostDepth / length, 1));
  const int64_t piece = even_size(length, kMostDepth);
  PanelProduct p = whole;
  for (int64_t run = 0; run < run_count; run += runs) {
    p.runs = whole.runs.subspan(run, std::min(runs, run_count - run));
    for (int64_t start = 0; start < length; start += piece) {
      p.x = whole.x + start;
      p.run_length = std::min(piece, length - start);
      const bool is_last = run + runs >= run_count && start + piece >= length;
      p.clamp = is_last ? whole.clamp : Activation();
      MultiplyTiles(p);
      p.weights += std::ssize(p.runs) * p.run_length * p.width;
      p.bias = nullptr;
      p.addend = p.y;
      p.is_y_cached = true;
    }
  }
}

PanelLimits Limits() { return {kLanes, kPanelVectors}; }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

namespace {

// Null unless vectors of half the width serve a panel of at most `width` channels.
auto* HalfWidthProduct(int64_t width) {
  void (*const product)(const PanelProduct&) = HWY_CHOOSE_AVX2(MultiplyInChunks);
  return width <= 8 && CurrentInstructionSet() >= InstructionSet::kAvx512 ? product : nullptr;
}

}  // namespace

PanelLimits PanelLimitsFor(int64_t inputs, int64_t outputs) {
  const PanelLimits limits = ONNXLIGHT_DISPATCH(Limits)();
  if (4 * outputs <= limits.lanes && inputs >= limits.lanes) return {1, 1};
  return HalfWidthProduct(outputs) != nullptr ? PanelLimits{8, 1} : limits;
}

void Multiply(const PanelProduct& product) {
  if (product.x_offsets.empty()) return;
  auto* const narrow = product.width > 1 ? HalfWidthProduct(product.width) : nullptr;
  if (narrow != nullptr) return narrow(product);
  ONNXLIGHT_DISPATCH(MultiplyInChunks)(product);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
