// The transforms interpolate at 0, 1, -1 and infinity for tiles of 2. For tiles of 4 they do so at
// 0, the roots of 1/2 and of 2, and infinity, which rounds less than the usual whole numbers.
#include <atomic>
#include <numeric>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/panel_product.h"
#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/repackable.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/winograd.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

using namespace onnx_kernels;

constexpr float kRootOfHalf = 0.70710678F;
constexpr float kRootOfTwo = 1.41421356F;

// These three work in place along one axis: on v[0], v[kStep] and so on.

// From 3 taps to kTile + 2 values.
template <int kTile, int kStep>
HWY_INLINE void TransformTaps(Floats* v) {
  const Floats middle = v[kStep];
  const Floats last = v[2 * kStep];
  if constexpr (kTile == 2) {
    const Floats even = (v[0] + last) * Splat(0.5F);
    v[kStep] = hn::MulAdd(middle, Splat(0.5F), even);
    v[2 * kStep] = hn::NegMulAdd(middle, Splat(0.5F), even);
  } else {
    const Floats inner = hn::MulAdd(last, Splat(0.5F), v[0]);
    const Floats outer = hn::MulAdd(last, Splat(2), v[0]);
    v[kStep] = hn::MulAdd(middle, Splat(kRootOfHalf), inner) * Splat(-2.0F / 3);
    v[2 * kStep] = hn::NegMulAdd(middle, Splat(kRootOfHalf), inner) * Splat(-2.0F / 3);
    v[3 * kStep] = hn::MulAdd(middle, Splat(kRootOfTwo), outer) * Splat(1.0F / 6);
    v[4 * kStep] = hn::NegMulAdd(middle, Splat(kRootOfTwo), outer) * Splat(1.0F / 6);
  }
  v[(kTile + 1) * kStep] = last;
}

template <int kTile, int kStep>
HWY_INLINE void TransformPixels(Floats* v) {
  const Floats d1 = v[kStep];
  const Floats d2 = v[2 * kStep];
  const Floats d3 = v[3 * kStep];
  if constexpr (kTile == 2) {
    v[0] = v[0] - d2;
    v[kStep] = d2 + d1;
    v[2 * kStep] = d2 - d1;
    v[3 * kStep] = d3 - d1;
  } else {
    const Floats d4 = v[4 * kStep];
    const Floats inner_even = hn::NegMulAdd(d2, Splat(2), d4);
    const Floats inner_odd = hn::NegMulAdd(d1, Splat(2), d3);
    const Floats outer_even = hn::NegMulAdd(d2, Splat(0.5F), d4);
    const Floats outer_odd = hn::NegMulAdd(d1, Splat(0.5F), d3);
    v[0] = hn::NegMulAdd(d2, Splat(2.5F), v[0] + d4);
    v[kStep] = hn::MulAdd(inner_odd, Splat(kRootOfHalf), inner_even);
    v[2 * kStep] = hn::NegMulAdd(inner_odd, Splat(kRootOfHalf), inner_even);
    v[3 * kStep] = hn::MulAdd(outer_odd, Splat(kRootOfTwo), outer_even);
    v[4 * kStep] = hn::NegMulAdd(outer_odd, Splat(kRootOfTwo), outer_even);
    v[5 * kStep] = hn::NegMulAdd(d3, Splat(2.5F), d1 + v[5 * kStep]);
  }
}

// From kTile + 2 products to kTile results.
template <int kTile, int kStep>
HWY_INLINE void TransformProducts(Floats* v) {
  const Floats inner_even = v[kStep] + v[2 * kStep];
  const Floats inner_odd = v[kStep] - v[2 * kStep];
  if constexpr (kTile == 2) {
    v[0] = v[0] + inner_even;
    v[kStep] = inner_odd + v[3 * kStep];
  } else {
    const Floats outer_even = v[3 * kStep] + v[4 * kStep];
    const Floats outer_odd = v[3 * kStep] - v[4 * kStep];
    v[0] = v[0] + inner_even + outer_even;
    v[kStep] = hn::MulAdd(inner_odd, Splat(kRootOfHalf), outer_odd * Splat(kRootOfTwo));
    v[2 * kStep] = hn::MulAdd(inner_even, Splat(0.5F), outer_even + outer_even);
    v[3 * kStep] = hn::MulAdd(inner_odd, Splat(kRootOfHalf / 2),
                              hn::MulAdd(outer_odd, Splat(2 * kRootOfTwo), v[5 * kStep]));
  }
}

// The nine taps of a panel become a matrix of the same size for each point. Returns the sum of
// their squares.
template <int kTile>
float TransformPanelOf(const float* taps, int64_t size, float* to) {
  constexpr int kSide = kTile + 2;
  Floats squares[3] = {Zeros(), Zeros(), Zeros()};
  for (int64_t k = 0; k < size; k += kLanes) {
    Floats v[kSide * kSide];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 3; ++j) {
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < 3; ++i) {
        const Floats tap = v[i * kSide + j] = Load(taps + (i * 3 + j) * size + k);
        squares[i] = hn::MulAdd(tap, tap, squares[i]);
      }
      TransformTaps<kTile, kSide>(v + j);
    }
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSide; ++i) {
      TransformTaps<kTile, 1>(v + i * kSide);
      ONNXLIGHT_UNROLLED
      for (int j = i * kSide; j < (i + 1) * kSide; ++j) Store(v[j], to + j * size + k);
    }
  }
  return Sum(squares[0] + squares[1] + squares[2]);
}

float TransformPanel(int tile, const float* taps, int64_t size, float* to) {
  return (tile == 2 ? TransformPanelOf<2> : TransformPanelOf<4>)(taps, size, to);
}

// Where a tile's first result lies.
struct Corner {
  Corner(const ConvolutionJob& job, int64_t side, int64_t tile) {
    const int64_t across = CeilDiv(job.columns.output, side);
    const int64_t down = CeilDiv(job.rows.output, side);
    image = tile / across / down;
    row = tile / across % down * side;
    column = tile % across * side;
  }

  int64_t image;
  int64_t row;
  int64_t column;
};

// Whether the square of some channel reaches `least`. Nearly always the first vector tells.
HWY_INLINE bool Reaches(const float* pixel, int64_t channels, Floats least) {
  for (int64_t next = 0; next < channels; next += kLanes) {
    const Floats v = Load(pixel + std::min(next, channels - kLanes));
    if (!hn::AllTrue(kFloats, hn::Lt(v * v, least))) return true;
  }
  return false;
}

// The rounding error of each result grows with the root mean square of the whole tile. So the pixel
// at the centre of each window must have a channel of at least a sixteenth of that.
template <int kTile>
HWY_INLINE bool IsEvenTile(const ConvolutionJob& job, const Corner& corner,
                           const float* const* pixels, int64_t channels, float squares) {
  constexpr int kSide = kTile + 2;
  // With larger values the transforms could overflow where the direct sums do not.
  constexpr float kMostSquares = 1e30F;
  if (!(squares <= kMostSquares)) return false;
  const Floats least = Splat(squares / static_cast<float>(16 * 16 * kSide * kSide * channels));
  const int64_t rows = std::min<int64_t>(kTile, job.rows.output - corner.row);
  const int64_t columns = std::min<int64_t>(kTile, job.columns.output - corner.column);
  for (int64_t i = 1; i <= rows; ++i) {
    for (int64_t j = 1; j <= columns; ++j) {
      if (!Reaches(pixels[i * kSide + j], channels, least)) return false;
    }
  }
  return true;
}

// Writes the channels of each point, `point_size` apart. There is at least a vector of them.
// Returns whether the tile is even.
template <int kTile>
bool TransformInput(const ConvolutionJob& job, const Corner& corner, int64_t channels,
                    const float* zeros, float* to, int64_t point_size) {
  constexpr int kSide = kTile + 2;
  const float* pixels[kSide * kSide];
  for (int i = 0; i < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) {
      const int64_t row = job.rows.origin + corner.row + i;
      const int64_t column = job.columns.origin + corner.column + j;
      const bool is_inside =
          row >= 0 && row < job.rows.input && column >= 0 && column < job.columns.input;
      pixels[i * kSide + j] =
          is_inside ? job.x + ((corner.image * job.rows.input + row) * job.columns.input + column) *
                                  channels
                    : zeros;
    }
  }
  Floats squares = Zeros();
  for (int64_t next = 0; next < channels; next += kLanes) {
    const int64_t channel = std::min(next, channels - kLanes);
    Floats v[kSide * kSide];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kSide; ++j) {
      Floats column_squares = Zeros();
      ONNXLIGHT_UNROLLED
      for (int i = j; i < kSide * kSide; i += kSide) {
        v[i] = Load(pixels[i] + channel);
        column_squares = hn::MulAdd(v[i], v[i], column_squares);
      }
      squares = squares + column_squares;
      TransformPixels<kTile, kSide>(v + j);
    }
    float* point = to + channel;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSide; ++i) {
      TransformPixels<kTile, 1>(v + i * kSide);
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kSide; ++j, point += point_size) Store(v[i * kSide + j], point);
    }
  }
  return IsEvenTile<kTile>(job, corner, pixels, channels, Sum(squares));
}

template <int kTile>
void TransformOutput(const Filters& filters, const ConvolutionJob& job, const Panel& panel,
                     const Corner& corner, const float* products, int64_t point_size) {
  constexpr int kSide = kTile + 2;
  const int64_t rows = std::min<int64_t>(kTile, job.rows.output - corner.row);
  const int64_t columns = std::min<int64_t>(kTile, job.columns.output - corner.column);
  const int64_t outputs = filters.outputs;
  const int64_t row_size = job.columns.output * outputs;
  const int64_t first = (corner.image * job.rows.output + corner.row) * row_size +
                        corner.column * outputs + panel.first_output;
  const float* const addend = job.addend;
  float* const y = job.y;
  const float* const biases = filters.BiasOf(panel);
  const bool is_clamp = job.after.kind == Activation::kClamp;
  const Activation clamp = is_clamp ? job.after : Activation();
  for (int64_t channel = 0; channel < panel.channels; channel += kLanes) {
    const int64_t lanes = panel.channels - channel;
    Floats v[kSide * kSide];
    const float* point = products + channel;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSide; ++i) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kSide; ++j, point += point_size) v[i * kSide + j] = Load(point);
      TransformProducts<kTile, 1>(v + i * kSide);
    }
    const Floats bias = Load(biases + channel);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kTile; ++j) {
      TransformProducts<kTile, kSide>(v + j);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kTile; ++i) {
        if (i >= rows || j >= columns) continue;
        const int64_t offset = first + i * row_size + j * outputs + channel;
        Floats sum = v[i * kSide + j] + bias;
        if (addend != nullptr) sum = sum + LoadUpTo(addend + offset, lanes);
        StoreUpTo(Clamped(sum, Splat(clamp.alpha), Splat(clamp.beta)), y + offset, lanes);
      }
    }
  }
  for (int64_t i = 0; i < rows && !is_clamp; ++i) {
    float* row = y + first + i * row_size;
    Activate(job.after, row, row, panel.channels, columns, outputs);
  }
}

// Returns whether all tiles were even.
template <int kTile>
bool ConvolveTilesOf(RuntimeContext& rt, const Filters& filters, const float* weights,
                     const ConvolutionJob& job, IndexRange tiles, IndexRange panels) {
  constexpr int64_t kPoints = (kTile + 2) * (kTile + 2);
  constexpr int64_t kRun = 0;
  const int64_t channels = filters.inputs;
  const int64_t widest = PanelLimitsFor(channels, filters.outputs).vectors * kLanes;
  // An odd number of cache lines spreads the points over the sets of the cache.
  const auto point_size = [&](int64_t length) {
    return (CeilDiv(tiles.size() * length, 16) | 1) * 16;
  };
  const int64_t input_size = point_size(channels);
  const int64_t product_size = point_size(widest);
  Tensor buffer = rt.Allocate(kFloat, {kPoints * (input_size + product_size) + channels});
  auto* inputs = buffer.MutableData<float>();
  float* products = inputs + kPoints * input_size;
  float* zeros = products + kPoints * product_size;
  std::fill_n(zeros, channels, 0.0F);

  // Where the even tiles lie among the inputs, and then among the products.
  std::vector<int64_t> offsets(2 * tiles.size());
  std::vector<Corner> corners;
  corners.reserve(tiles.size());
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    const Corner corner(job, kTile, tile);
    const int64_t i = std::ssize(corners);
    if (TransformInput<kTile>(job, corner, channels, zeros, inputs + i * channels, input_size)) {
      offsets[i] = i * channels;
      offsets[tiles.size() + i] = i * widest;
      corners.push_back(corner);
    } else {
      ConvolveBlock(
          rt, filters, job,
          {.image = corner.image,
           .rows = {corner.row, std::min(corner.row + kTile, job.rows.output)},
           .columns = {corner.column, std::min(corner.column + kTile, job.columns.output)},
           .panels = panels});
    }
  }
  const int64_t count = std::ssize(corners);
  for (int64_t index = panels.begin; index < panels.end; ++index) {
    const Panel& panel = filters.panels[index];
    for (int64_t point = 0; point < kPoints; ++point) {
      Multiply(PanelProduct{
          .x = inputs + point * input_size,
          .x_offsets = std::span(offsets).first(count),
          .runs = {&kRun, 1},
          .run_length = channels,
          .weights = weights + (panel.first_column * kPoints + point * panel.width) * channels,
          .width = panel.width,
          .channels = panel.width,
          .y = products + point * product_size,
          .y_offsets = &offsets[tiles.size()]});
    }
    for (int64_t i = 0; i < count; ++i) {
      TransformOutput<kTile>(filters, job, panel, corners[i], products + i * widest, product_size);
    }
  }
  return count == tiles.size();
}

auto* TilesFunction(int tile) { return tile == 2 ? ConvolveTilesOf<2> : ConvolveTilesOf<4>; }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// Larger tiles are for the small filters of early layers. Deeper down, images are too small to pay
// for fetching four times the weights.
int TileSide(const Filters& filters) {
  return filters.inputs * filters.outputs <= 128 * 256 ? 4 : 2;
}

int64_t TileCount(const Filters& filters, const ConvolutionJob& job) {
  const int side = TileSide(filters);
  return job.batch * CeilDiv(job.rows.output, side) * CeilDiv(job.columns.output, side);
}

int64_t PointCount(const Filters& filters) {
  return (TileSide(filters) + 2) * (TileSide(filters) + 2);
}

// A huge weight would spread as a huge pixel does. `squares` is the sum over all weights, and a
// sample must show that not just a few of them make it up.
bool AreEvenWeights(const float* weights, int64_t count, double squares) {
  constexpr int64_t kSamples = 512;
  constexpr int64_t kLeastReaching = 4;
  constexpr double kMostSquares = 1e30;
  if (!(squares <= kMostSquares)) return false;
  const double least = squares / static_cast<double>(count) / 4;
  const int64_t step = count / kSamples | 1;  // Odd, so that it visits all columns of a panel.
  int64_t reaching = 0;
  for (int64_t i = 0; i < count && reaching < kLeastReaching; i += step) {
    if (static_cast<double>(weights[i]) * weights[i] >= least) ++reaching;
  }
  return reaching == kLeastReaching;
}

// Empty if the weights are not even.
Tensor TransformedWeights(RuntimeContext& rt, const Filters& filters, const ConvolutionJob& job) {
  const int64_t rows = PointCount(filters) * filters.inputs;
  Tensor weights(kFloat, {filters.bias.size(), rows});
  std::vector<float> squares(filters.panels.size());
  rt.ParallelTasks(std::ssize(filters.panels), [&](int64_t index, int /*thread*/) {
    const Panel& panel = filters.panels[index];
    squares[index] = ONNXLIGHT_DISPATCH(TransformPanel)(
        TileSide(filters), filters.WeightsOf(job, panel), filters.inputs * panel.width,
        weights.MutableData<float>() + panel.first_column * rows);
  });
  const double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  return AreEvenWeights(job.weights, filters.weight_count(), total) ? weights : Tensor();
}

}  // namespace

bool Winograd::Pays(const Filters& filters, const ConvolutionJob& job) {
  const auto suits = [&](const Sweep& sweep) {
    return sweep.reach == 3 && sweep.stride == 1 && sweep.dilation == 1 && sweep.phases == 1 &&
           sweep.output >= 6;
  };
  return suits(job.rows) && suits(job.columns) && filters.taps == 9 && job.before.is_identity() &&
         filters.group_inputs == filters.inputs && filters.inputs >= 24 && filters.outputs >= 16 &&
         TileCount(filters, job) >= (TileSide(filters) == 2 ? 24 : 12);
}

std::shared_ptr<const Tensor> Winograd::Weights(RuntimeContext& rt, const Filters& filters,
                                                const ConvolutionJob& job) const {
  const std::lock_guard lock(mutex_);
  if (!weights_) {
    const int64_t floats = filters.weight_count() / filters.taps * PointCount(filters);
    weights_.emplace(rt, Packing{.bytes = static_cast<size_t>(floats) * sizeof(float)},
                     [&] { return TransformedWeights(rt, filters, job); });
  }
  return weights_->Get();
}

bool Winograd::TryConvolve(RuntimeContext& rt, const Filters& filters,
                           const ConvolutionJob& job) const {
  // The transformed tiles of a task should stay in the second-level cache.
  constexpr int64_t kTaskFloats = 112 << 10;
  constexpr int64_t kLeastTiles = 30;
  const std::shared_ptr<const Tensor> transformed = Weights(rt, filters, job);
  if (transformed == nullptr || transformed->empty()) {
    CountFallback(rt, transformed == nullptr ? kNoRoomToPack
                                             : "the weights are too uneven for Winograd's method");
    return false;
  }
  const auto* weights = transformed->Data<float>();
  const int64_t tiles = TileCount(filters, job);
  const int64_t threads = rt.num_threads();
  const int64_t most =
      std::max(kTaskFloats / PointCount(filters) / (filters.inputs + 64), kLeastTiles);
  const int64_t wanted = CeilDiv(CeilDiv(tiles, most), threads) * threads;
  const int64_t blocks = std::min(wanted, tiles / 10);
  const int64_t parts = std::min<int64_t>(CeilDiv(threads, blocks), std::ssize(filters.panels));
  auto* const convolve = ONNXLIGHT_DISPATCH(TilesFunction)(TileSide(filters));
  std::atomic<bool> are_all_even = true;
  rt.ParallelTasks(blocks * parts, [&](int64_t task, int /*thread*/) {
    if (!convolve(rt, filters, weights, job, PartOf(tiles, blocks, task / parts),
                  PartOf(std::ssize(filters.panels), parts, task % parts))) {
      are_all_even = false;
    }
  });
  if (!are_all_even) CountFallback(rt, "some tiles are too uneven for Winograd's method");
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
