// The normalizations that have no learned parameters.
#include "onnxlight/kernels/normalization/register.h"
#include "onnxlight/kernels/normalization/rows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A divisor after which the squares of a row neither overflow nor all vanish in a double.
constexpr double SafeUnit(const float* /*x*/, int64_t /*count*/) { return 1; }

double SafeUnit(const double* x, int64_t count) {
  double largest = 0;
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, std::abs(x[i]));
  return largest == 0 || std::isinf(largest) ? 1 : largest;
}

class LpNormalization final : public KernelBase {
 public:
  explicit LpNormalization(Attributes& attrs)
      : axis_(attrs.Int("axis", -1)), p_(attrs.Int("p", 2)) {
    Require(p_ == 1 || p_ == 2, {"p is ", p_, "; expected 1 or 2"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const auto normalize = [&]<class T>(const T* in, int64_t count, T* out) {
      const double unit = SafeUnit(in, count);
      double sum = 0;
      for (int64_t i = 0; i < count; ++i) {
        const double value = in[i] / unit;
        sum += p_ == 2 ? value * value : std::abs(value);
      }
      const double norm = p_ == 2 ? std::sqrt(sum) : sum;
      for (int64_t i = 0; i < count; ++i) {
        out[i] = norm == 0 ? 0 : static_cast<T>(in[i] / unit / norm);
      }
    };
    SetOutputAs(rt, 0, MapRows(rt, x, {Axis(axis_, x.rank())}, normalize), x.type());
  }

 private:
  int64_t axis_;
  int64_t p_;
};

class MeanVarianceNormalization final : public KernelBase {
 public:
  MeanVarianceNormalization(Attributes& attrs, int opset)
      : epsilon_(attrs.Float("epsilon", 1e-9F)), has_default_axes_(!attrs.Has("axes")) {
    if (!has_default_axes_) axes_ = attrs.Ints("axes");
    // The experimental form, which onnxruntime still runs.
    if (opset >= 9) return;
    if (attrs.Bool("across_channels", false)) axes_ = {0, 1, 2, 3};
    divides_ = attrs.Bool("normalize_variance", true);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Shape axes = axes_;
    // As in onnxruntime, the default for images loses the axes that a smaller input lacks.
    while (has_default_axes_ && axes.rank() > 1 && axes.back() >= x.rank()) {
      axes.erase(axes.rank() - 1);
    }
    axes = Axes(axes, x.rank());
    std::sort(axes.begin(), axes.end());
    for (int axis = 0; axes_.empty() && axis < x.rank(); ++axis) axes.push_back(axis);
    const auto normalize = [&]<class T>(const T* in, int64_t count, T* out) {
      const Moments moments = MomentsOf(in, count);
      const double factor = divides_ ? 1 / (std::sqrt(moments.variance) + epsilon_) : 1;
      Rescale(in, count, moments.mean, factor, T{0}, out);
    };
    SetOutputAs(rt, 0, MapRows(rt, x, axes, normalize), x.type());
  }

 private:
  double epsilon_;
  bool has_default_axes_;
  Shape axes_{0, 2, 3};
  bool divides_ = true;
};

class Lrn final : public KernelBase {
 public:
  explicit Lrn(Attributes& attrs)
      : size_(attrs.Int("size")),
        alpha_(attrs.Float("alpha", 1e-4F)),
        beta_(attrs.Float("beta", 0.75F)),
        bias_(attrs.Float("bias", 1)) {
    Require(size_ > 0, {"size is ", size_, ", and must be positive"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() >= 2, {"the input has rank ", x.rank(), "; expected at least 2"});
    const auto normalize = [&]<class T>(const T* in, int64_t channels, T* out) {
      const double weight = alpha_ / static_cast<double>(size_);
      for (int64_t channel = 0; channel < channels; ++channel) {
        const int64_t first = std::max<int64_t>(0, channel - (size_ - 1) / 2);
        const int64_t last = std::min(channels, channel + size_ / 2 + 1);
        const double base = bias_ + weight * SquaredDistance(in + first, last - first, 0);
        out[channel] = in[channel] / std::pow(static_cast<T>(base), static_cast<T>(beta_));
      }
    };
    SetOutputAs(rt, 0, MapRows(rt, x, {1}, normalize), x.type());
  }

 private:
  int64_t size_;
  double alpha_;
  double beta_;
  double bias_;
};

}  // namespace

void RegisterPlainNorm() {
  Register<LpNormalization>("LpNormalization", {1, 1});
  Register<MeanVarianceNormalization>("MeanVarianceNormalization", {1, 1});
  Register<Lrn>("LRN", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
