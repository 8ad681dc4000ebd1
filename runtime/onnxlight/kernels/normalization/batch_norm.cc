#include "onnxlight/kernels/normalization/register.h"
#include "onnxlight/kernels/normalization/rows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class BatchNormalization final : public KernelBase {
 public:
  BatchNormalization(Attributes& attrs, int opset)
      : epsilon_(attrs.Float("epsilon", 1e-5F)),
        momentum_(attrs.Float("momentum", 0.9F)),
        spatial_(attrs.Bool("spatial", true)) {
    if (opset >= 14) {
      training_ = attrs.Bool("training_mode", false);
    } else if (opset < 7) {
      training_ = !attrs.Bool("is_test", false);
    } else {
      outputs_mean_training_ = true;
    }
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() >= 1, {"the input is a scalar"});
    // With `spatial` off, each element of an item has statistics of its own. MXNet's exporter
    // turned it off and still wrote them for each channel.
    const bool is_by_channel = spatial_ || (x.rank() > 2 && rt.Input(1).size() == x.dim(1));
    const int last = is_by_channel ? std::min(2, x.rank()) : x.rank();
    const Shape view{x.dim(0), x.shape().Product(1, last), x.shape().Product(last, x.rank())};
    RequireSize(rt.Input(1), view[1], "scale");
    RequireSize(rt.Input(2), view[1], "B");
    RequireSize(rt.Input(3), view[1], "the mean");
    RequireSize(rt.Input(4), view[1], "the variance");
    bool gives_statistics = false;
    for (int i = 1; i < rt.output_count(); ++i) gives_statistics |= rt.HasOutput(i);
    const bool is_training = outputs_mean_training_ ? gives_statistics : training_;
    Require(is_training || !gives_statistics, {"statistics are outputs of training mode only"});
    Dispatch(Reals(), x.type(), [&]<class T>() {
      const Tensor wide = InputAs<T>(rt, 0).Reshaped(view);
      Statistics statistics{InputAs<double>(rt, 3), InputAs<double>(rt, 4)};
      if (is_training) {
        statistics = Measure<T>(rt, wide);
        SetStatistic(rt, 1, statistics.mean);
        SetStatistic(rt, 2, statistics.variance);
      }
      SetOutputAs(rt, 0, Normalize<T>(rt, wide, statistics).Reshaped(x.shape()), x.type());
    });
  }

 private:
  struct Statistics {
    Tensor mean;
    Tensor variance;
  };

  template <class T>
  static Statistics Measure(RuntimeContext& rt, const Tensor& x) {
    const Tensor by_channel = Transposed(rt, x, {1, 0, 2});
    const int64_t count = x.dim(0) * x.dim(2);
    Statistics statistics{rt.Allocate(kDouble, {x.dim(1)}), rt.Allocate(kDouble, {x.dim(1)})};
    for (int64_t channel = 0; channel < x.dim(1); ++channel) {
      const Moments moments = MomentsOf(by_channel.Data<T>() + channel * count, count);
      statistics.mean.MutableData<double>()[channel] = moments.mean;
      statistics.variance.MutableData<double>()[channel] = moments.variance;
    }
    return statistics;
  }

  // Sets the running form of a statistic and, two outputs on, the batch's own.
  void SetStatistic(RuntimeContext& rt, int output, const Tensor& measured) const {
    const Tensor& given = rt.Input(output + 2);
    const Tensor before = Convert(rt, given, kDouble);
    Tensor running = rt.Allocate(kDouble, given.shape());
    for (int64_t i = 0; i < running.size(); ++i) {
      running.MutableData<double>()[i] =
          before.Data<double>()[i] * momentum_ + measured.Data<double>()[i] * (1 - momentum_);
    }
    SetOutputAs(rt, output, running, given.type());
    SetOutputAs(rt, output + 2, measured.Reshaped(given.shape()), given.type());
  }

  template <class T>
  Tensor Normalize(RuntimeContext& rt, const Tensor& x, const Statistics& statistics) const {
    Tensor y = rt.Allocate(kTypeOf<T>, x.shape());
    if (y.empty()) return y;
    const Tensor scale = InputAs<T>(rt, 1);
    const Tensor bias = InputAs<T>(rt, 2);
    const int64_t channels = x.dim(1);
    const int64_t size = x.dim(2);
    rt.ParallelFor(x.dim(0) * channels, static_cast<double>(size), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t channel = row % channels;
        const Moments moments{statistics.mean.Data<double>()[channel],
                              statistics.variance.Data<double>()[channel]};
        Rescale(x.Data<T>() + row * size, size, moments.mean,
                scale.Data<T>()[channel] * moments.InverseDeviation(epsilon_),
                bias.Data<T>()[channel], y.MutableData<T>() + row * size);
      }
    });
    return y;
  }

  double epsilon_;
  double momentum_;
  bool spatial_;
  bool training_ = false;
  bool outputs_mean_training_ = false;  // Where the operator has no attribute for it.
};

}  // namespace

void RegisterBatchNorm() { Register<BatchNormalization>("BatchNormalization", {5, 5, 5}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
