// The transforms interpolate at 0, 1, -1 and infinity for tiles of 2. For tiles of 4 they do so at
// 0, the roots of 1/2 and of 2, and infinity, which rounds less than the usual whole numbers.
#include <atomic>
#include <cmath>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/panel_product.h"
#include "onnxlight/cpu/support/dispatch.h"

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

// The nine taps of a panel become a matrix of the same size for each point.
template <int kTile>
void TransformPanelOf(const float* taps, int64_t size, float* to) {
  constexpr int kSide = kTile + 2;
  for (int64_t k = 0; k < size; k += kLanes) {
    Floats v[kSide * kSide];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 3; ++j) {
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < 3; ++i) v[i * kSide + j] = Load(taps + (i * 3 + j) * size + k);
      TransformTaps<kTile, kSide>(v + j);
    }
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSide; ++i) {
      TransformTaps<kTile, 1>(v + i * kSide);
      ONNXLIGHT_UNROLLED
      for (int j = i * kSide; j < (i + 1) * kSide; ++j) Store(v[j], to + j * size + k);
    }
  }
}

void TransformPanel(int tile, const float* taps, int64_t size, float* to) {
  (tile == 2 ? TransformPanelOf<2> : TransformPanelOf<4>)(taps, size, to);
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

// Writes the channels of each point, `point_size` apart. There is at least a vector of them.
template <int kTile>
void TransformInput(const ConvolutionJob& job, const Corner& corner, int64_t channels,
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
  for (int64_t next = 0; next < channels; next += kLanes) {
    const int64_t channel = std::min(next, channels - kLanes);
    Floats v[kSide * kSide];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kSide; ++j) {
      ONNXLIGHT_UNROLLED
      for (int i = j; i < kSide * kSide; i += kSide) v[i] = Load(pixels[i] + channel);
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
}

// Returns whether the sums are finite.
template <int kTile>
bool TransformOutput(const Filters& filters, const ConvolutionJob& job, const Panel& panel,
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
  Floats total = Zeros();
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
        total = total + v[i * kSide + j];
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
  return std::isfinite(Sum(total));
}

template <int kTile>
bool ConvolveTilesOf(RuntimeContext& rt, const Filters& filters, const float* weights,
                     const ConvolutionJob& job, IndexRange tiles, IndexRange panels) {
  constexpr int64_t kPoints = (kTile + 2) * (kTile + 2);
  constexpr int64_t kRun = 0;
  const int64_t count = tiles.size();
  const int64_t channels = filters.inputs;
  const int64_t widest = PanelLimitsFor(channels, filters.outputs).vectors * kLanes;
  // An odd number of cache lines spreads the points over the sets of the cache.
  const auto point_size = [&](int64_t length) { return (CeilDiv(count * length, 16) | 1) * 16; };
  const int64_t input_size = point_size(channels);
  const int64_t product_size = point_size(widest);
  Tensor buffer = rt.Allocate(kFloat, {kPoints * (input_size + product_size) + channels});
  auto* inputs = buffer.MutableData<float>();
  float* products = inputs + kPoints * input_size;
  float* zeros = products + kPoints * product_size;
  std::fill_n(zeros, channels, 0.0F);

  std::vector<int64_t> offsets(2 * count);
  std::vector<Corner> corners;
  corners.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    offsets[i] = i * channels;
    offsets[count + i] = i * widest;
    TransformInput<kTile>(job, corners.emplace_back(job, kTile, tiles.begin + i), channels, zeros,
                          inputs + offsets[i], input_size);
  }
  bool is_finite = true;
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
          .y_offsets = &offsets[count]});
    }
    for (int64_t i = 0; i < count; ++i) {
      is_finite &= TransformOutput<kTile>(filters, job, panel, corners[i], products + i * widest,
                                          product_size);
    }
  }
  return is_finite;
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

const float* Winograd::Weights(RuntimeContext& rt, const Filters& filters) {
  const std::lock_guard lock(mutex_);
  if (weights_.empty()) {
    const int64_t rows = PointCount(filters) * filters.inputs;
    Tensor weights(kFloat, {filters.bias.size(), rows});
    rt.ParallelTasks(std::ssize(filters.panels), [&](int64_t index, int /*thread*/) {
      const Panel& panel = filters.panels[index];
      ONNXLIGHT_DISPATCH(TransformPanel)
      (TileSide(filters), filters.WeightsOf(panel), filters.inputs * panel.width,
       weights.MutableData<float>() + panel.first_column * rows);
    });
    weights_ = std::move(weights);
  }
  return weights_.Data<float>();
}

bool Winograd::TryConvolve(RuntimeContext& rt, const Filters& filters, const ConvolutionJob& job) {
  // The transformed tiles of a task should stay in the second-level cache.
  constexpr int64_t kTaskFloats = 112 << 10;
  constexpr int64_t kLeastTiles = 30;
  const float* weights = Weights(rt, filters);
  const int64_t tiles = TileCount(filters, job);
  const int64_t threads = rt.num_threads();
  const int64_t most =
      std::max(kTaskFloats / PointCount(filters) / (filters.inputs + 64), kLeastTiles);
  const int64_t wanted = CeilDiv(CeilDiv(tiles, most), threads) * threads;
  const int64_t blocks = std::min(wanted, tiles / 10);
  const int64_t parts = std::min(CeilDiv(threads, blocks), std::ssize(filters.panels));
  auto* const convolve = ONNXLIGHT_DISPATCH(TilesFunction)(TileSide(filters));
  std::atomic<bool> is_finite = true;
  rt.ParallelTasks(blocks * parts, [&](int64_t task, int /*thread*/) {
    if (is_finite && !convolve(rt, filters, weights, job, PartOf(tiles, blocks, task / parts),
                               PartOf(std::ssize(filters.panels), parts, task % parts))) {
      is_finite = false;
    }
  });
  return is_finite;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
