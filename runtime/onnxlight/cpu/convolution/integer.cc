// ConvInteger, and the fused node for convolutions of bytes.
#include <algorithm>
#include <cstring>
#include <functional>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/convolution/integer_depthwise.h"
#include "onnxlight/cpu/convolution/integer_windows.h"
#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/convolution/operators.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/convolution/affine.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Those of ConvInteger; then, for a fused node, a factor of all its scales.
enum ByteInput : uint8_t { kBytes, kByteWeights, kZeroOfBytes, kZeroOfWeights, kScaleOfBytes };

bool CoversBytes(const ConvolutionSpec& spec, RuntimeContext& rt) {
  const Tensor* weights = rt.ConstantInput(kByteWeights);
  const Tensor* zeros = rt.ConstantInput(kZeroOfWeights);
  return weights != nullptr && IsByte(weights->type()) && weights->rank() <= 4 &&
         spec.Covers(weights->shape()) &&
         (!rt.HasInput(kZeroOfWeights) ||
          (zeros != nullptr && zeros->type() == weights->type() && zeros->rank() <= 1 &&
           (zeros->size() == 1 || zeros->size() == weights->dim(0))));
}

// Groups too narrow for a vector are joined, with weights of 0 between them.
IntegerShape ShapeOfFilters(const ConvolutionSpec& spec, const Shape& weights) {
  const int64_t outputs = weights[0] / spec.groups;
  int64_t joined = std::clamp<int64_t>(IntegerLayout::Current().lanes / outputs, 1, spec.groups);
  while (spec.groups % joined != 0) --joined;
  const Shape& dilations = spec.window.dilations;
  const bool has_adjacent_taps =
      joined == spec.groups && (dilations.empty() || dilations.back() == 1);
  const int64_t run_taps = has_adjacent_taps ? weights.back() : 1;
  return {.groups = spec.groups / joined,
          .columns = outputs * joined,
          .runs = weights.Product(2, weights.rank()) / run_taps,
          .run_length = run_taps * weights[1] * joined};
}

PackedIntegers PackFilters(const ConvolutionSpec& spec, const Tensor& weights,
                           const Tensor* zeros) {
  IntegerShape shape = ShapeOfFilters(spec, weights.shape());
  shape.layout = &IntegerLayout::For(weights);
  const int64_t joined = spec.groups / shape.groups;
  const int64_t inputs = weights.dim(1);
  const int64_t taps = weights.shape().Product(2, weights.rank());
  const auto* codes = static_cast<const uint8_t*>(weights.bytes());
  return PackedIntegers::OfColumns(
      weights.type(), shape, nullptr, [&](int64_t filter, uint8_t* to) {
        const uint8_t* from = codes + filter * inputs * taps;
        if (joined > 1) {
          const int64_t place = zeros != nullptr && zeros->size() > 1 ? filter : 0;
          const uint8_t zero =
              zeros != nullptr ? static_cast<const uint8_t*>(zeros->bytes())[place] : 0;
          std::fill_n(to, taps * inputs * joined, zero);
          to += filter / (shape.columns / joined) % joined * inputs;
        }
        if (taps == 1) {
          std::memcpy(to, from, inputs);
          return;
        }
        const int64_t count = inputs;  // Copies, which no store of a byte can be taken to change.
        const int64_t stride = taps;
        for (int64_t tap = 0; tap < stride; ++tap, to += count * joined) {
          for (int64_t i = 0; i < count; ++i) to[i] = from[i * stride + tap];
        }
      });
}

// ConvInteger; or the fused node, whose result is channels-last, and float or quantized. It covers
// all inputs, so has no "original".
class IntegerConvolution final : public TunedKernel {
 public:
  IntegerConvolution(Attributes& attrs, RuntimeContext& rt, bool is_fused)
      : spec_(attrs, false),
        is_channels_last_(attrs.Bool(kChannelsLastAttribute, false)),
        activation_(Activation::Read(attrs)),
        scheme_(ByteScheme::Read(attrs, kResultSchemeAttribute)),
        table_(ByteTable::Read(attrs)) {
    // A file may name the fused operator too.
    Require(CoversBytes(spec_, rt) && (scheme_ || !table_),
            {"the weights do not fit the attributes"});
    const Tensor& weights = *rt.ConstantInput(kByteWeights);
    shape_ = weights.shape();
    if (is_fused) {
      spec_.scale = attrs.Floats("scale");
      spec_.shift = attrs.Floats("shift");
      Require(std::ssize(spec_.scale) == shape_[0] && std::ssize(spec_.shift) == shape_[0],
              {"the weights do not fit the attributes"});
    }
    Packing packing{{kByteWeights, kZeroOfWeights}};
    if (spec_.IsDepthwise(shape_)) {
      packing.form = "integer depthwise filters";
      packing.bytes = DepthwiseWords::BytesFor(shape_);
      depthwise_.emplace(rt, packing, PackChannels);
    } else {
      const IntegerShape shape = ShapeOfFilters(spec_, shape_);
      packing.form = wire::Concat({"integer filters, ", spec_.groups, " by ", shape.runs});
      packing.bytes = shape.bytes();
      packed_.emplace(rt, packing, std::bind_front(&IntegerConvolution::PackGroups, this));
      weight_zeros_ = PackedIntegers::ColumnZeros(weights.type(), shape_[0],
                                                  rt.ConstantInput(kZeroOfWeights), nullptr);
    }
    Release(rt, kByteWeights);
  }

 private:
  bool CoversAllInputs() const override { return true; }

  // These two take the weights and their zero points.
  PackedIntegers PackGroups(RuntimeContext& /*rt*/, const Tensors& sources) const {
    return PackFilters(spec_, sources[0], sources[1].type() != kUndefined ? &sources[1] : nullptr);
  }

  static DepthwiseWords PackChannels(RuntimeContext& rt, const Tensors& sources) {
    const Tensor* zeros = sources[1].type() != kUndefined ? &sources[1] : nullptr;
    return DepthwiseWords(MinusZeroPoint(rt, sources[0], zeros, 0));
  }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kBytes);
    if (!IsByte(x.type())) FailType(x.type());
    CodeImages images{.flip = FlipOf(x.type())};
    images.zero = images.flip;
    if (const Tensor* zero = rt.OptionalInput(kZeroOfBytes)) {
      RequireType(*zero, x.type(), "x_zero_point");
      images.zero += static_cast<int>(ReadInt(*zero, "x_zero_point"));
    }
    const Shape planar = is_channels_last_ && x.rank() >= 3 ? Planar(x.shape()) : x.shape();
    images.batch = ConvChannels::OfConv(planar, shape_, spec_.groups).batch;
    images.channels = planar[1];
    const Window window = spec_.window.Slide(planar, shape_);
    const bool has_rows = window.rank() == 2;
    if (has_rows) images.rows = Sweep::Of(window.axes[0], false);
    images.columns = Sweep::Of(window.axes.back(), false);
    const Tensor codes = is_channels_last_ ? x : CodesChannelsLast(rt, x);
    images.codes = static_cast<const uint8_t*>(codes.bytes());

    const bool is_fused = !spec_.scale.empty();
    IntegerResult result{.columns = shape_[0],
                         .scales = is_fused ? spec_.scale.data() : nullptr,
                         .bias = is_fused ? spec_.shift.data() : nullptr,
                         .activation = activation_,
                         .scheme = scheme_,
                         .table = table_ ? &*table_ : nullptr};
    Tensor scales;
    if (is_fused && rt.HasInput(kScaleOfBytes)) {
      const auto factor = static_cast<float>(ReadReal(rt.Input(kScaleOfBytes), "x_scale"));
      scales = rt.Allocate(kFloat, {shape_[0]});
      std::ranges::transform(spec_.scale, scales.MutableData<float>(),
                             [factor](float scale) { return scale * factor; });
      result.scales = scales.Data<float>();
    }
    Tensor y =
        rt.Allocate(result.type(), ChannelsLast(window.PositionsShape(images.batch, shape_[0])));
    result.y = y.mutable_bytes();
    if (depthwise_) {
      FilterChannels(rt, images, *depthwise_->Get(rt, PackChannels), result);
    } else if (packed_) {
      const auto filters = packed_->Get(rt, std::bind_front(&IntegerConvolution::PackGroups, this));
      MultiplyWindows(rt, images, *filters, weight_zeros_, result);
    }
    if (!is_fused) y = Transposed(rt, y, has_rows ? Shape{0, 3, 1, 2} : Shape{0, 2, 1});
    rt.SetOutput(0, std::move(y));
    return true;
  }

  ConvolutionSpec spec_;
  bool is_channels_last_;
  Activation activation_;
  std::optional<ByteScheme> scheme_;
  std::optional<ByteTable> table_;
  Shape shape_;
  // It has one of these two.
  std::optional<Repackable<DepthwiseWords>> depthwise_;
  std::optional<Repackable<PackedIntegers>> packed_;
  Tensor weight_zeros_;
};

}  // namespace

void RegisterIntegerConvolution(Backend& backend) {
  Replace(backend, "ConvInteger", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    if (!CoversBytes({attrs, false}, rt)) {
      return Decline(rt, "the weights are not constant, or not for 1-D or 2-D");
    }
    return new IntegerConvolution(attrs, rt, false);
  });
  RegisterFused(backend, "IntegerConvolution",
                [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
                  return new IntegerConvolution(attrs, rt, true);
                });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
