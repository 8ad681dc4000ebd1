#include "onnxlight/cpu/convolution/panel_product.h"

#include <array>
#include <utility>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/panel_product.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// The sums of a tile fill most registers.
constexpr int kTilePixels = 6;
constexpr int kTileVectors = kRegisters / 8;
// This many rows of weights stay in the second-level cache while all pixels pass.
constexpr int64_t kMostDepth = 640;

// The tiles fetch the weights that follow from memory between them, this many bytes a step.
struct Ahead {
  uintptr_t address;
  uintptr_t step;
};

template <int kPixels, int kVectors>
void MultiplyTile(const PanelProduct& p, size_t first, Ahead& ahead) {
  Floats sums[kPixels][kVectors];
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    const Floats bias = p.bias != nullptr ? Load(p.bias + j * kLanes) : Zeros();
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kPixels; ++i) sums[i][j] = bias;
  }
  const float* const addend = p.addend;
  float* const y = p.y;
  const float* pixels[kPixels];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kPixels; ++i) {
    pixels[i] = p.x + p.x_offsets[first + i];
    const float* later = (addend != nullptr ? addend : y) + p.y_offsets[first + i];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors * kLanes; j += 16)
      Prefetch(reinterpret_cast<uintptr_t>(later) + j * sizeof(float));
  }
  const float* weights = p.weights;
  auto [address, step] = ahead;
  for (const int64_t run : p.runs) {
    for (int64_t k = run, end = run + p.run_length; k != end; ++k) {
      Floats row[kVectors];
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) row[j] = Load(weights + j * kLanes);
      weights += kVectors * kLanes;
      if constexpr (kVectors > 1) {
        Prefetch(address);
        address += step;
      }
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kPixels; ++i) {
        const Floats x = Splat(pixels[i][k]);
        ONNXLIGHT_UNROLLED
        for (int j = 0; j < kVectors; ++j) sums[i][j] = hn::MulAdd(x, row[j], sums[i][j]);
      }
    }
  }
  ahead.address = address;

  const int64_t last_count = p.channels - (kVectors - 1) * kLanes;
  const bool has_low = p.clamp.alpha != -Activation::kInfinity;
  const bool has_high = p.clamp.beta != Activation::kInfinity;
  const Floats low = Splat(p.clamp.alpha);
  const Floats high = Splat(p.clamp.beta);
  const int64_t* const y_offsets = p.y_offsets + first;
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kPixels; ++i) {
    const int64_t offset = y_offsets[i];
    if (addend != nullptr) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) {
        const int64_t count = j + 1 < kVectors ? kLanes : last_count;
        sums[i][j] = sums[i][j] + LoadUpTo(addend + offset + j * kLanes, count);
      }
    }
    if (has_low) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) sums[i][j] = AtLeast(sums[i][j], low);
    }
    if (has_high) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) sums[i][j] = AtMost(sums[i][j], high);
    }
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      StoreUpTo(sums[i][j], y + offset + j * kLanes, j + 1 < kVectors ? kLanes : last_count);
    }
  }
}

template <int... kIndex>
constexpr auto ListTiles(std::integer_sequence<int, kIndex...> /*indices*/) {
  return std::array{&MultiplyTile<kIndex % kTilePixels + 1, kIndex / kTilePixels + 1>...};
}

// Splits the pixels evenly, since a short last tile would be slow.
void MultiplyTiles(const PanelProduct& p) {
  static constexpr auto kTiles =
      ListTiles(std::make_integer_sequence<int, kTilePixels * kTileVectors>());
  const size_t pixels = p.x_offsets.size();
  const size_t tiles = (pixels + kTilePixels - 1) / kTilePixels;
  const size_t least = pixels / tiles;
  const size_t row_bytes = p.width * sizeof(float);
  const size_t panel_bytes = p.runs.size() * static_cast<size_t>(p.run_length) * row_bytes;
  Ahead ahead{reinterpret_cast<uintptr_t>(p.weights) + panel_bytes,
              std::min<size_t>(64, (row_bytes + tiles - 1) / tiles)};
  const auto* of_width = &kTiles[(p.width / kLanes - 1) * kTilePixels];
  for (size_t tile = 0, first = 0, larger = pixels % tiles; tile < tiles; ++tile) {
    const size_t count = least + (tile < larger ? 1 : 0);
    of_width[count - 1](p, first, ahead);
    first += count;
  }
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
    }
  }
}

PanelLimits Limits() { return {kLanes, kTileVectors}; }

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
