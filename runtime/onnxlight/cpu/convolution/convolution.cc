// The kernels of convolution.
#include <optional>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/convolution/operators.h"
#include "onnxlight/cpu/convolution/packed_filters.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/support/weights.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

enum Input : uint8_t { kImage, kWeights, kBias, kAddend };

// Of the image, the bias and the result.
DataType TypeBeside(const Tensor& weights, bool widens) { return widens ? kFloat : weights.type(); }

bool AreCovered(const ConvolutionSpec& spec, const Tensor& weights, const Tensor* bias,
                bool widens = false) {
  return IsFloatOrHalf(weights.type()) && spec.Covers(weights.shape()) &&
         (bias == nullptr || (bias->type() == TypeBeside(weights, widens) &&
                              bias->shape() == Shape{spec.Outputs(weights.shape())}));
}

// Some filters, and the way from a node's inputs to a job for them.
class Convolver {
 public:
  Convolver(RuntimeContext& rt, const ConvolutionSpec& spec, const Tensor& weights,
            const Tensor* bias, bool widens = false)
      : spec_(spec),
        shape_(weights.shape()),
        type_(TypeBeside(weights, widens)),
        filters_(rt, spec, weights.shape(), bias) {}

  // For a factory whose weights are constant. Without it, each run packs them.
  void PackOnce(RuntimeContext& rt) {
    rounding_ = PackedFilters::RoundingFor(filters_, MultipliesPairs(rt));
    packed_.emplace(
        rt, filters_.PackingOf(spec_, {kWeights}, rounding_ == PackedFilters::kAlways),
        [&](RuntimeContext& own, const Tensors& sources) { return Pack(own, sources[0]); });
  }

  // Gives a float result, channels-last. So is `addend`, which is float and whose buffer it may
  // take.
  Tensor Apply(RuntimeContext& rt, const Tensor& x, bool is_channels_last, ConvolutionJob job,
               Tensor* addend) const {
    const Shape shape = Measure(x, is_channels_last, job);
    const FloatInput floats(rt, &x);
    const Tensor image = is_channels_last ? *floats.tensor() : ChannelsLast(rt, *floats.tensor());
    job.x = image.Data<float>();
    const bool joins_addend = addend != nullptr && addend->shape() == shape;
    const Activation after = job.after;
    if (joins_addend) {
      job.addend = addend->Data<float>();
    } else if (addend != nullptr) {
      job.after = {};
    }
    const bool is_in_place = joins_addend && !filters_.is_depthwise && addend->is_unshared();
    Tensor y = is_in_place ? *addend : rt.Allocate(kFloat, shape);
    job.y = y.MutableData<float>();
    if (!y.empty()) Run(rt, job);
    if (addend != nullptr && !joins_addend) {
      y = Added(rt, y, *addend);
      Activate(rt, after, y.Data<float>(), y.MutableData<float>(), y.size());
    }
    return y;
  }

 private:
  PackedFilters Pack(RuntimeContext& rt, const Tensor& weights) const {
    return {rt, filters_, filters_.Pack(rt, spec_, weights), rounding_};
  }

  void Run(RuntimeContext& rt, const ConvolutionJob& job) const {
    if (!packed_) return Pack(rt, rt.Input(kWeights)).Convolve(rt, filters_, job, rounding_);
    const auto pack = [&](RuntimeContext& own, const Tensors& sources) {
      return Pack(own, sources[0]);
    };
    packed_->Get(rt, pack)->Convolve(rt, filters_, job, rounding_);
  }

  // Checks the input as the plain kernel does, sets the job's sizes, and returns the result's.
  Shape Measure(const Tensor& x, bool is_channels_last, ConvolutionJob& job) const {
    if (x.type() != type_) {
      Fail({"the input is ", x.Describe(), ", and the weights are ", tensors::NameOf(type_)});
    }
    const Shape planar = is_channels_last && x.rank() >= 3 ? Planar(x.shape()) : x.shape();
    const bool is_transposed = spec_.is_transposed;
    job.batch = (is_transposed ? ConvChannels::OfConvTranspose : ConvChannels::OfConv)(
                    planar, shape_, spec_.groups)
                    .batch;
    const Window window = is_transposed ? spec_.window.SlideTransposed(planar, shape_)
                                        : spec_.window.Slide(planar, shape_);
    Sweep* const sweeps[] = {&job.planes, &job.rows, &job.columns};
    Shape shape{job.batch};
    for (int i = 0; i < window.rank(); ++i) {
      Sweep& sweep = *sweeps[std::ssize(sweeps) - window.rank() + i];
      sweep = Sweep::Of(window.axes[i], is_transposed);
      shape.push_back(sweep.output);
    }
    shape.push_back(filters_.outputs);
    return shape;
  }

  const ConvolutionSpec& spec_;
  Shape shape_;
  DataType type_;
  Filters filters_;
  PackedFilters::Rounding rounding_ = PackedFilters::kNever;
  std::optional<Repackable<PackedFilters>> packed_;
};

// Conv or ConvTranspose as ONNX has them. Weights that are not constant are packed in each run.
class StandardConvolution final : public TunedKernel {
 public:
  StandardConvolution(Attributes& attrs, RuntimeContext& rt, bool is_transposed)
      : spec_(attrs, is_transposed) {
    const Tensor* weights = rt.ConstantInput(kWeights);
    const Tensor* bias = rt.ConstantInput(kBias);
    if (weights == nullptr || (bias == nullptr && rt.HasInput(kBias)) ||
        !AreCovered(spec_, *weights, bias)) {
      return;
    }
    constant_.emplace(rt, spec_, *weights, bias).PackOnce(rt);
    Release(rt, kWeights);
  }

 private:
  bool CoversAllInputs() const override { return constant_.has_value(); }

  bool TryRun(RuntimeContext& rt) override {
    if (constant_) return RunWith(rt, *constant_);
    if (!AreCovered(spec_, rt.Input(kWeights), rt.OptionalInput(kBias))) return false;
    const Convolver convolver(rt, spec_, rt.Input(kWeights), rt.OptionalInput(kBias));
    return RunWith(rt, convolver);
  }

  static bool RunWith(RuntimeContext& rt, const Convolver& convolver) {
    const Tensor& x = rt.Input(kImage);
    SetFloatOutput(rt, Planar(rt, convolver.Apply(rt, x, false, {}, nullptr)), x.type());
    return true;
  }

  ConvolutionSpec spec_;
  std::optional<Convolver> constant_;
};

ConvolutionSpec FusedSpec(Attributes& attrs, RuntimeContext& rt) {
  ConvolutionSpec spec(attrs, attrs.Bool("transposed", false));
  spec.scale = attrs.Floats("scale");
  spec.shift = attrs.Floats("shift");
  // A file may name this operator too.
  const Tensor* weights = rt.ConstantInput(kWeights);
  Require(weights != nullptr &&
              AreCovered(spec, *weights, rt.ConstantInput(kBias),
                         attrs.Bool(kWidensAttribute, false)) &&
              spec.scale.size() == spec.shift.size() &&
              (spec.scale.empty() || std::ssize(spec.scale) == spec.Outputs(weights->shape())),
          {"the weights do not fit the attributes"});
  return spec;
}

// With constant weights, and what was folded into it. It covers all inputs, so has no "original".
class FusedConvolution final : public TunedKernel {
 public:
  FusedConvolution(Attributes& attrs, RuntimeContext& rt)
      : spec_(FusedSpec(attrs, rt)),
        is_channels_last_(attrs.Bool(kChannelsLastAttribute, false)),
        convolver_(rt, spec_, *rt.ConstantInput(kWeights), rt.ConstantInput(kBias),
                   attrs.Bool(kWidensAttribute, false)) {
    job_.after = Activation::Read(attrs);
    if (attrs.Has("leading_slope") && spec_.groups == 1) {
      job_.before = {Activation::kLeakyRelu, attrs.Float("leading_slope")};
    }
    convolver_.PackOnce(rt);
    Release(rt, kWeights);
  }

 private:
  bool CoversAllInputs() const override { return true; }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kImage);
    Tensor addend;
    if (rt.HasInput(kAddend)) {
      RequireType(rt.Input(kAddend), x.type(), "the addend");
      addend = x.type() == kFloat16 ? OtherPrecision(rt, rt.Input(kAddend))
                                    : std::move(rt.TakeInput(kAddend).mutable_tensor());
    }
    Tensor y =
        convolver_.Apply(rt, x, is_channels_last_, job_, rt.HasInput(kAddend) ? &addend : nullptr);
    SetFloatOutput(rt, std::move(y), x.type());
    return true;
  }

  ConvolutionSpec spec_;
  bool is_channels_last_;
  Convolver convolver_;
  ConvolutionJob job_;
};

}  // namespace

void RegisterConvolution(Backend& backend) {
  Replace(backend, "Conv", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    return new StandardConvolution(attrs, rt, false);
  });
  Replace(backend, "ConvTranspose", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    return new StandardConvolution(attrs, rt, true);
  });
  RegisterFused(backend, "Convolution", Make<FusedConvolution>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
