// The fused node "ImageMoments" measures a channels-last image for an instance or group
// normalization. That is then (x - mean) * gain + shift, in one pass with what follows it.
#include <cmath>

#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/images.h"
#include "onnxlight/cpu/vector/reduction.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

struct Moments {
  double mean;
  double variance;
};

// Adds the elements of each channel to `sums`, and their squares to `squares`. The floats only ever
// hold distances from the mean of a few pixels.
void AddPixels(const float* x, int64_t pixels, int64_t channels, double* sums, double* squares) {
  constexpr int64_t kTile = 64;  // Both passes over it stay in the first cache.
  for (int64_t pixel = 0; pixel < pixels; pixel += kMostFoldedRows) {
    const int64_t rows = std::min(kMostFoldedRows, pixels - pixel);
    const auto count = static_cast<double>(rows);
    for (int64_t first = 0; first < channels; first += kTile) {
      const int64_t width = std::min(kTile, channels - first);
      const float* tile = x + pixel * channels + first;
      float means[kTile];
      float spreads[kTile];
      FoldColumns(Fold::kSum, tile, rows, channels, width, nullptr, means);
      for (int64_t i = 0; i < width; ++i) means[i] /= static_cast<float>(rows);
      FoldColumns(Fold::kSquares, tile, rows, channels, width, means, spreads);
      for (int64_t i = 0; i < width; ++i) {
        const double mean = means[i];
        sums[first + i] += count * mean;
        squares[first + i] += count * mean * mean + spreads[i];
      }
    }
  }
}

// Of `width` channels, in double throughout.
Moments ExactMoments(const float* x, int64_t pixels, int64_t channels, int64_t width) {
  const auto average = [&](const auto& term) {
    double sum = 0;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (int64_t i = 0; i < width; ++i) sum += term(x[pixel * channels + i]);
    }
    return sum / static_cast<double>(pixels * width);
  };
  const double mean = average([](double value) { return value; });
  return {mean, average([&](double value) { return (value - mean) * (value - mean); })};
}

class ImageMoments final : public TunedKernel {
 public:
  explicit ImageMoments(Attributes& attrs)
      : groups_(attrs.Int("num_groups", 0)),
        may_be_by_group_(attrs.Bool("terms_by_group", false)),
        epsilon_(attrs.Float("epsilon", 1e-5F)) {}

 private:
  enum Input : uint8_t { kImage, kScale, kBias };
  struct Affine {
    const float* scale;  // Either may be null.
    const float* bias;
    bool is_by_group;
  };

  bool CoversAllInputs() const override { return true; }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kImage);
    RequireType(x, kFloat, "the input");
    Require(x.rank() >= 3, {"the input needs at least 3 dimensions"});
    const int64_t channels = x.dim(-1);
    const int64_t groups = groups_ > 0 ? groups_ : channels;
    Require(channels == 0 || channels % groups == 0,
            {channels, " channels do not split into ", groups, " groups"});
    const bool is_by_group =
        may_be_by_group_ && rt.HasInput(kScale) && rt.Input(kScale).size() != channels;
    const int64_t terms = is_by_group ? groups : channels;
    const float* scale = Terms(rt, kScale, terms, "the scale");
    const float* bias = Terms(rt, kBias, terms, "the bias");
    Shape shape = x.shape();
    std::fill(shape.begin() + 1, shape.end() - 1, 1);
    Tensor results[] = {rt.Zeros(kFloat, shape), rt.Zeros(kFloat, shape), rt.Zeros(kFloat, shape)};
    if (!x.empty()) Measure(rt, x, channels / groups, {scale, bias, is_by_group}, results);
    for (int i = 0; i < 3; ++i) rt.SetOutput(i, std::move(results[i]));
    return true;
  }

  static const float* Terms(RuntimeContext& rt, int input, int64_t count, const char* what) {
    if (!rt.HasInput(input)) return nullptr;
    RequireType(rt.Input(input), kFloat, what);
    RequireSize(rt.Input(input), count, what);
    return rt.Input(input).Data<float>();
  }

  // [images, parts, 2, channels]. The parts do not depend on the threads, so neither do the
  // results.
  static Tensor PartialSums(RuntimeContext& rt, const Tensor& x, int64_t pixels) {
    constexpr int64_t kMostParts = 8;
    const int64_t channels = x.dim(-1);
    const int64_t part_size = CeilDiv(pixels, kMostParts * kMostFoldedRows) * kMostFoldedRows;
    const int64_t parts = CeilDiv(pixels, part_size);
    Tensor partial = rt.Zeros(kDouble, {x.dim(0), parts, 2, channels});
    const auto cost = static_cast<double>(std::min(pixels, part_size) * channels) / 2;
    rt.ParallelFor(x.dim(0) * parts, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task % parts * part_size;
        double* sums = partial.MutableData<double>() + 2 * task * channels;
        AddPixels(x.Data<float>() + (task / parts * pixels + first) * channels,
                  std::min(part_size, pixels - first), channels, sums, sums + channels);
      }
    });
    return partial;
  }

  // Whether floats served: no square overflowed or vanished, and the rounding of the mean is small
  // beside the deviation.
  bool AreReliable(const Moments& moments) const {
    constexpr double kMostDeviations = 64;
    const double spread = moments.variance + epsilon_;
    return std::isfinite(spread) && spread > 1e-30 &&
           moments.mean * moments.mean <= kMostDeviations * kMostDeviations * spread;
  }

  void Measure(RuntimeContext& rt, const Tensor& x, int64_t width, const Affine& affine,
               Tensor* results) const {
    const auto [scale, bias, is_by_group] = affine;
    const int64_t channels = x.dim(-1);
    const int64_t pixels = x.shape().Product(1, x.rank() - 1);
    const Tensor partial = PartialSums(rt, x, pixels);
    const int64_t parts = partial.dim(1);
    const auto count = static_cast<double>(pixels * width);
    float* means = results[0].MutableData<float>();
    float* gains = results[1].MutableData<float>();
    float* shifts = results[2].MutableData<float>();
    for (int64_t at = 0; at < results[0].size(); at += width) {
      const int64_t image = at / channels;
      const int64_t first = at % channels;
      double sum = 0;
      double squares = 0;
      for (int64_t part = image * parts; part < (image + 1) * parts; ++part) {
        const double* sums = partial.Data<double>() + 2 * part * channels + first;
        for (int64_t i = 0; i < width; ++i) {
          sum += sums[i];
          squares += sums[channels + i];
        }
      }
      Moments moments{sum / count, std::max(squares - sum * sum / count, 0.0) / count};
      if (!AreReliable(moments)) {
        const float* group = x.Data<float>() + image * pixels * channels + first;
        moments = ExactMoments(group, pixels, channels, width);
      }
      const double factor = 1 / std::sqrt(moments.variance + epsilon_);
      const auto mean = static_cast<float>(moments.mean);
      for (int64_t i = 0; i < width; ++i) {
        const int64_t term = is_by_group ? first / width : first + i;
        const double gain = scale != nullptr ? factor * scale[term] : factor;
        means[at + i] = mean;
        gains[at + i] = static_cast<float>(gain);
        // It takes what the mean has lost to its rounding.
        shifts[at + i] =
            static_cast<float>((bias != nullptr ? bias[term] : 0) + (mean - moments.mean) * gain);
      }
    }
  }

  int64_t groups_;  // 0 for one in each channel.
  bool may_be_by_group_;
  float epsilon_;
};

}  // namespace

void RegisterImageMoments(Backend& backend) {
  RegisterFused(backend, "ImageMoments", Make<ImageMoments>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
