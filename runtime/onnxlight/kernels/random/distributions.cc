#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <type_traits>

#include "onnxlight/kernels/random/generator.h"
#include "onnxlight/kernels/random/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random {
namespace {

// The type that T converts to and from.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

class Normal {
 public:
  explicit Normal(Attributes& attrs)
      : mean_(attrs.Float("mean", 0)), scale_(attrs.Float("scale", 1)) {}

  template <class T>
  T Draw(Generator::Draws& draws) const {
    return T(static_cast<Wide<T>>(mean_ + scale_ * draws.Normal()));
  }

 private:
  double mean_;
  double scale_;
};

class Uniform {
 public:
  explicit Uniform(Attributes& attrs)
      : low_(attrs.Float("low", 0)), high_(attrs.Float("high", 1)) {}

  // A number that rounds up to `high` is drawn again, since models take the logarithm of 1 - u.
  // The tries are bounded, for a range so narrow that all of it does.
  template <class T>
  T Draw(Generator::Draws& draws) const {
    constexpr int kMaxTries = 8;
    for (int tries = 1;; ++tries) {
      const T value(static_cast<Wide<T>>(low_ + (high_ - low_) * draws.Uniform()));
      if (static_cast<Wide<T>>(value) != high_ || tries == kMaxTries) return value;
    }
  }

 private:
  double low_;
  double high_;
};

// Takes its shape from an input if the node has one, and then by default its type too.
template <class Distribution>
class RandomTensor final : public KernelBase {
 public:
  explicit RandomTensor(Attributes& attrs)
      : distribution_(attrs), generator_(attrs), type_(attrs.Type("dtype")) {
    if (attrs.input_count() > 0) return;
    Require(attrs.Has("shape"), {"the attribute shape is missing"});
    shape_ = attrs.Ints("shape");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor* like = rt.OptionalInput(0);
    const DataType fallback = like != nullptr ? like->type() : kFloat;
    const DataType type = type_ != kUndefined ? type_ : fallback;
    Tensor& y = rt.Output(0, type, like != nullptr ? like->shape() : shape_);
    switch (type) {
      case kFloat:
        return Fill<float>(y);
      case kDouble:
        return Fill<double>(y);
      case kFloat16:
        return Fill<Float16>(y);
      case kBfloat16:
        return Fill<BFloat16>(y);
      default:
        FailType(type);
    }
  }

 private:
  template <class T>
  void Fill(Tensor& y) {
    Generator::Draws draws(generator_);
    for (T& value : y.MutableValues<T>()) value = distribution_.template Draw<T>(draws);
  }

  Distribution distribution_;
  Generator generator_;
  DataType type_;
  Shape shape_;
};

class Bernoulli final : public KernelBase {
 public:
  explicit Bernoulli(Attributes& attrs) : generator_(attrs), type_(attrs.Type("dtype")) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Tensor y = rt.Allocate(kBool, x.shape());
    Dispatch(Reals(), x.type(), [&]<class T>() {
      const Tensor chances = InputAs<T>(rt, 0);
      bool* out = y.MutableData<bool>();
      Generator::Draws draws(generator_);
      for (const T chance : chances.Values<T>()) *out++ = draws.Uniform() < chance;
    });
    SetOutputAs(rt, 0, y, type_ != kUndefined ? type_ : x.type());
  }

 private:
  Generator generator_;
  DataType type_;
};

class Multinomial final : public KernelBase {
 public:
  explicit Multinomial(Attributes& attrs)
      : generator_(attrs),
        type_(attrs.Type("dtype", kInt32)),
        samples_(attrs.Int("sample_size", 1)) {
    Require(type_ == kInt32 || type_ == kInt64, {"dtype must be int32 or int64"});
    Require(samples_ >= 0, {"sample_size is negative"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor logits = InputAs<double>(rt, 0);
    RequireRank(logits, 2, "the input");
    Tensor y = rt.Allocate(kInt64, {logits.dim(0), samples_});
    if (!y.empty()) Sample(rt, logits, y.MutableData<int64_t>());
    SetOutputAs(rt, 0, y, type_);
  }

 private:
  void Sample(RuntimeContext& rt, const Tensor& logits, int64_t* out) {
    Tensor workspace = rt.Allocate(kDouble, {logits.dim(1)});
    const std::span<double> sums = workspace.MutableValues<double>();
    Generator::Draws draws(generator_);
    for (int64_t row = 0; row < logits.dim(0); ++row) {
      const double* in = logits.Data<double>() + row * workspace.size();
      // As in onnxruntime, a class whose logit is not finite is never drawn.
      double largest = -std::numeric_limits<double>::infinity();
      for (size_t i = 0; i < sums.size(); ++i) {
        if (std::isfinite(in[i])) largest = std::max(largest, in[i]);
      }
      Require(std::isfinite(largest), {"row ", row, " has no class with a finite log-probability"});
      double total = 0;
      for (size_t i = 0; i < sums.size(); ++i) {
        if (std::isfinite(in[i])) total += std::exp(in[i] - largest);
        sums[i] = total;
      }
      for (int64_t i = 0; i < samples_; ++i) {
        *out++ = std::ranges::lower_bound(sums, (1 - draws.Uniform()) * total) - sums.begin();
      }
    }
  }

  Generator generator_;
  DataType type_;
  int64_t samples_;
};

}  // namespace

void RegisterDistributions() {
  Register<Bernoulli>("Bernoulli", {1, 1});
  Register<Multinomial>("Multinomial", {1, 1});
  Register<RandomTensor<Normal>>("RandomNormal", {0, 0});
  Register<RandomTensor<Normal>>("RandomNormalLike", {1, 1});
  Register<RandomTensor<Uniform>>("RandomUniform", {0, 0});
  Register<RandomTensor<Uniform>>("RandomUniformLike", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random
