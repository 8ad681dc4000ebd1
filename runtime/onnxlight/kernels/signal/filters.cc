// The windows, and the bank of mel filters.
#include <array>
#include <cmath>
#include <numbers>

#include "onnxlight/kernels/signal/operators.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal {
namespace {

// The factors of 1, cos(t) and cos(2t).
using CosineSum = std::array<double, 3>;

CosineSum Hann(Attributes& /*attrs*/, int /*opset*/) { return {0.5, -0.5, 0}; }

CosineSum Blackman(Attributes& /*attrs*/, int /*opset*/) { return {0.42, -0.5, 0.08}; }

CosineSum Hamming(Attributes& attrs, int opset) {
  if (opset < 29) return {25.0 / 46, -21.0 / 46, 0};
  return {attrs.Float("alpha", 0.54F), -attrs.Float("beta", 0.46F), 0};
}

template <CosineSum (*kReadFactors)(Attributes&, int)>
class Window final : public KernelBase {
 public:
  Window(Attributes& attrs, int opset)
      : factors_(kReadFactors(attrs, opset)),
        type_(attrs.Type("output_datatype", kFloat)),
        is_periodic_(attrs.Bool("periodic", true)) {}

  void Run(RuntimeContext& rt) override {
    const int64_t size = ReadInt(rt.Input(0), "size");
    Require(size >= 0, {"size is negative"});
    Tensor y = rt.Allocate(kDouble, {size});
    double* out = y.MutableData<double>();
    const auto period = static_cast<double>(is_periodic_ ? size : size - 1);
    for (int64_t i = 0; i < size; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
      out[i] = factors_[0] + factors_[1] * std::cos(angle) + factors_[2] * std::cos(2 * angle);
    }
    SetOutputAs(rt, 0, y, type_);
  }

 private:
  CosineSum factors_;
  DataType type_;
  bool is_periodic_;
};

double ToMel(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double ToHertz(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

class MelWeightMatrix final : public KernelBase {
 public:
  explicit MelWeightMatrix(Attributes& attrs) : type_(attrs.Type("output_datatype", kFloat)) {}

  void Run(RuntimeContext& rt) override {
    const int64_t bands = ReadInt(rt.Input(0), "num_mel_bins");
    const int64_t length = ReadInt(rt.Input(1), "dft_length");
    const int64_t rate = ReadInt(rt.Input(2), "sample_rate");
    const double lowest = ReadReal(rt.Input(3), "lower_edge_hertz");
    const double highest = ReadReal(rt.Input(4), "upper_edge_hertz");
    Require(bands >= 0, {"num_mel_bins is negative"});
    Require(length > 0 && rate > 0, {"dft_length and sample_rate must be positive"});
    Require(lowest >= 0 && lowest <= highest, {"the edges must be in order, and not negative"});
    const int64_t bins = length / 2 + 1;
    Tensor y = rt.Zeros(kDouble, {bins, bands});
    double* out = y.MutableData<double>();

    // The last point falls a step short of the upper edge, as in onnxruntime and ONNX's reference.
    const double step = (ToMel(highest) - ToMel(lowest)) / static_cast<double>(bands + 2);
    const auto bin_of = [&](int64_t point) {
      const double hertz = ToHertz(ToMel(lowest) + static_cast<double>(point) * step);
      const double bin = static_cast<double>(length + 1) * hertz / static_cast<double>(rate);
      Require(bin < static_cast<double>(bins), {"upper_edge_hertz is over half the sample rate"});
      return static_cast<int64_t>(bin);
    };
    for (int64_t band = 0; band < bands; ++band) {
      const int64_t peak = bin_of(band + 1);
      out[peak * bands + band] = 1;
      for (const int64_t foot : {bin_of(band), bin_of(band + 2)}) {
        for (int64_t bin = foot; bin != peak; bin += foot < peak ? 1 : -1) {
          out[bin * bands + band] =
              std::abs(static_cast<double>(bin - foot) / static_cast<double>(peak - foot));
        }
      }
    }
    SetOutputAs(rt, 0, y, type_);
  }

 private:
  DataType type_;
};

}  // namespace

void RegisterFilters() {
  Register<Window<Blackman>>("BlackmanWindow", {1, 1});
  Register<Window<Hamming>>("HammingWindow", {1, 1});
  Register<Window<Hann>>("HannWindow", {1, 1});
  Register<MelWeightMatrix>("MelWeightMatrix", {5, 5});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal
