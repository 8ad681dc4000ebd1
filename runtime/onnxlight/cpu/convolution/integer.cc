// Convolutions of bytes: in one group, as products of a band of patches at a time; or depthwise.
#include <algorithm>
#include <cstring>
#include <functional>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/convolution/operators.h"
#include "onnxlight/cpu/gemm/integer_gemm.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/quantization.h"
#include "onnxlight/kernels/convolution/affine.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Those of ConvInteger; then, for a fused node that quantizes its result, two more.
enum ByteInput : uint8_t {
  kBytes,
  kByteWeights,
  kZeroOfBytes,
  kZeroOfWeights,
  kResultScale,
  kResultZero
};

bool HoldsBytes(const Tensor& x) { return x.type() == kUint8 || x.type() == kInt8; }

struct Patches {
  // Those of the positions from `first` on, counted through the batch.
  void Write(int64_t first, int64_t count, uint8_t* to) const {
    for (int64_t position = first; position < first + count; ++position) {
      const int64_t line = position / columns.output;
      const uint8_t* item = image + line / rows.output * rows.input * columns.input * channels;
      const int64_t top = rows.origin + line % rows.output * rows.stride;
      const int64_t left = columns.origin + position % columns.output * columns.stride;
      // Taps that lie side by side in the image are copied at once.
      const bool is_run =
          columns.dilation == 1 && left >= 0 && left + columns.reach <= columns.input;
      const int64_t taps = is_run ? columns.reach : 1;
      for (int64_t i = 0; i < rows.reach; ++i) {
        const int64_t row = top + i * rows.dilation;
        for (int64_t j = 0; j < columns.reach; j += taps, to += taps * channels) {
          const int64_t column = left + j * columns.dilation;
          if (row < 0 || row >= rows.input || column < 0 || column >= columns.input) {
            std::memset(to, padding, taps * channels);
          } else {
            std::memcpy(to, item + (row * columns.input + column) * channels, taps * channels);
          }
        }
      }
    }
  }

  const uint8_t* image;
  int64_t channels;
  uint8_t padding;
  Sweep rows = {};
  Sweep columns = {};
};

bool CoversBytes(const ConvolutionSpec& spec, RuntimeContext& rt, bool is_fused) {
  const Tensor* weights = rt.ConstantInput(kByteWeights);
  const Tensor* zeros = rt.ConstantInput(kZeroOfWeights);
  return weights != nullptr && HoldsBytes(*weights) && spec.Covers(weights->shape()) &&
         (spec.groups == 1 || (is_fused && spec.IsDepthwise(weights->shape()))) &&
         (!rt.HasInput(kZeroOfWeights) ||
          (zeros != nullptr && zeros->type() == weights->type() && zeros->rank() <= 1 &&
           (zeros->size() == 1 || zeros->size() == weights->dim(0))));
}

// ConvInteger; or the fused node, whose result is channels-last, and float or quantized. It covers
// all inputs, so has no "original".
class IntegerConvolution final : public TunedKernel {
 public:
  IntegerConvolution(Attributes& attrs, RuntimeContext& rt, bool is_fused)
      : spec_(attrs, false),
        is_channels_last_(attrs.Bool(kChannelsLastAttribute, false)),
        activation_(Activation::Read(attrs)) {
    // A file may name the fused operator too.
    Require(CoversBytes(spec_, rt, is_fused), {"the weights do not fit the attributes"});
    const Tensor& weights = *rt.ConstantInput(kByteWeights);
    shape_ = weights.shape();
    if (is_fused) {
      spec_.scale = attrs.Floats("scale");
      spec_.shift = attrs.Floats("shift");
      Require(std::ssize(spec_.scale) == shape_[0] && std::ssize(spec_.shift) == shape_[0],
              {"the weights do not fit the attributes"});
    }
    const Tensor* zeros = rt.ConstantInput(kZeroOfWeights);
    if (spec_.groups > 1) {
      const Filters& filters = depthwise_.emplace(rt, spec_, shape_, nullptr);
      depthwise_weights_.emplace(rt, filters.PackingOf(spec_, {kByteWeights, kZeroOfWeights}),
                                 std::bind_front(&IntegerConvolution::PackChannels, this));
    } else {
      const size_t bytes = PackedIntegers::BytesFor(weights.size() / shape_[0], shape_[0]);
      packed_.emplace(rt, Packing{{kByteWeights}, "integer filters", bytes}, PackPatches);
      weight_zeros_ = PackedIntegers::ColumnZeros(weights.type(), shape_[0], zeros, nullptr);
    }
    Release(rt, kByteWeights);
  }

 private:
  bool CoversAllInputs() const override { return true; }

  // A column for each filter, in the order of a patch.
  static PackedIntegers PackPatches(RuntimeContext& rt, const Tensors& sources) {
    const Tensor& weights = sources[0];
    const Shape order = weights.rank() == 3 ? Shape{2, 1, 0} : Shape{2, 3, 1, 0};
    const Shape matrix{weights.size() / weights.dim(0), weights.dim(0)};
    return {Transposed(rt, weights, order).Reshaped(matrix), nullptr};
  }

  // From the weights and their zero points.
  Tensor PackChannels(RuntimeContext& rt, const Tensors& sources) const {
    const Tensor* zeros = sources[1].type() != kUndefined ? &sources[1] : nullptr;
    return depthwise_->Pack(rt, spec_,
                            Convert(rt, MinusZeroPoint(rt, sources[0], zeros, 0), kFloat));
  }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kBytes);
    if (!HoldsBytes(x)) FailType(x.type());
    if (rt.HasInput(kZeroOfBytes)) RequireType(rt.Input(kZeroOfBytes), x.type(), "x_zero_point");
    const auto zero = static_cast<int32_t>(
        rt.HasInput(kZeroOfBytes) ? ReadInt(rt.Input(kZeroOfBytes), "x_zero_point") : 0);
    const Shape planar = is_channels_last_ && x.rank() >= 3 ? Planar(x.shape()) : x.shape();
    const int64_t batch = ConvChannels::OfConv(planar, shape_, spec_.groups).batch;
    const Window window = spec_.window.Slide(planar, shape_);
    const bool has_rows = window.rank() == 2;
    const Tensor image =
        is_channels_last_ ? x : Transposed(rt, x, has_rows ? Shape{0, 2, 3, 1} : Shape{0, 2, 1});
    Patches patches{static_cast<const uint8_t*>(image.bytes()), shape_[1],
                    static_cast<uint8_t>(zero)};
    if (has_rows) patches.rows = Sweep::Of(window.axes[0], false);
    patches.columns = Sweep::Of(window.axes.back(), false);

    std::optional<ByteScheme> scheme;
    if (rt.HasInput(kResultScale)) {
      scheme = ByteScheme::Of(rt.Input(kResultScale), &rt.Input(kResultZero),
                              rt.Input(kResultZero).type());
      Require(scheme.has_value(),
              {"the result needs one float scale and one zero point of 8 bits"});
    }
    const bool is_fused = !spec_.scale.empty();
    Shape shape{batch, patches.columns.output, shape_[0]};
    if (has_rows) shape.insert(1, patches.rows.output);
    Tensor y = rt.Allocate(scheme ? scheme->type() : is_fused ? kFloat : kInt32, shape);
    if (depthwise_) {
      FilterChannels(rt, patches, x.type(), scheme, y);
      rt.SetOutput(0, std::move(y));
      return true;
    }
    const std::shared_ptr<const PackedIntegers> packed = packed_->Get(rt, PackPatches);
    Convolve(rt, patches, scheme ? &*scheme : nullptr, y,
             {.a_is_signed = x.type() == kInt8,
              .a_zero = zero,
              .b = packed.get(),
              .b_zeros = weight_zeros_.empty() ? nullptr : weight_zeros_.Data<int32_t>(),
              .scales = is_fused ? spec_.scale.data() : nullptr,
              .bias = is_fused ? spec_.shift.data() : nullptr,
              .activation = activation_});
    rt.SetOutput(0, is_fused ? std::move(y)
                             : Transposed(rt, y, has_rows ? Shape{0, 3, 1, 2} : Shape{0, 2, 1}));
    return true;
  }

  // In floats, which is faster than in integers.
  void FilterChannels(RuntimeContext& rt, const Patches& patches, DataType type,
                      const std::optional<ByteScheme>& scheme, Tensor& y) const {
    if (y.empty()) return;
    const uint8_t flip = type == kInt8 ? 0x80 : 0;
    ByteImages bytes{patches.image, {1, patches.padding ^ flip, flip}};
    ConvolutionJob job{
        .batch = y.dim(0), .rows = patches.rows, .columns = patches.columns, .after = activation_};
    if (scheme) {
      bytes.y = static_cast<uint8_t*>(y.mutable_bytes());
      bytes.y_scheme = *scheme;
    } else {
      job.y = y.MutableData<float>();
    }
    const std::shared_ptr<const Tensor> weights =
        depthwise_weights_->Get(rt, std::bind_front(&IntegerConvolution::PackChannels, this));
    job.weights = weights->Data<float>();
    ConvolveDepthwise(rt, *depthwise_, job, bytes);
  }

  static void Convolve(RuntimeContext& rt, const Patches& patches, const ByteScheme* scheme,
                       Tensor& y, const IntegerProduct& all) {
    constexpr int64_t kBand = 96;
    const int64_t k = all.b->k;
    const int64_t n = all.b->n;
    const int64_t positions = y.size() / n;
    const int64_t bands = CeilDiv(positions, kBand);
    const bool is_pointwise = patches.rows.is_pointwise() && patches.columns.is_pointwise();
    auto* result = static_cast<uint8_t*>(y.mutable_bytes());
    const auto convolve = [&](int64_t begin, int64_t end) {
      Tensor copies = rt.Allocate(kUint8, {is_pointwise ? 0 : kBand, k});
      Tensor floats = rt.Allocate(kFloat, {scheme != nullptr ? kBand : 0, n});
      for (int64_t band = begin; band < end; ++band) {
        const IndexRange range = PartOf(positions, bands, band);
        IntegerProduct product = all;
        product.m = range.size();
        if (!is_pointwise) patches.Write(range.begin, range.size(), copies.MutableData<uint8_t>());
        product.a = is_pointwise ? patches.image + range.begin * k : copies.Data<uint8_t>();
        product.c =
            scheme != nullptr ? floats.mutable_bytes() : result + range.begin * n * sizeof(float);
        Multiply(rt, product);
        if (scheme != nullptr)
          scheme->Quantize(floats.Data<float>(), result + range.begin * n, range.size() * n);
      }
    };
    // With few bands the threads share each product.
    if (bands < 2 * rt.num_threads()) return convolve(0, bands);
    rt.ParallelFor(bands, static_cast<double>(kBand * k) * static_cast<double>(n) / 32, convolve);
  }

  ConvolutionSpec spec_;
  bool is_channels_last_;
  Activation activation_;
  Shape shape_;
  // For one group.
  std::optional<Repackable<PackedIntegers>> packed_;
  Tensor weight_zeros_;
  // For a group a channel.
  std::optional<Filters> depthwise_;
  std::optional<Repackable<Tensor>> depthwise_weights_;
};

}  // namespace

void RegisterIntegerConvolution(Backend& backend) {
  Replace(backend, "ConvInteger", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    if (!CoversBytes({attrs, false}, rt, false)) {
      return Decline(rt, "the weights are not constant, or not of one group in 1-D or 2-D");
    }
    return new IntegerConvolution(attrs, rt, false);
  });
  RegisterFused(backend, "IntegerConvolution",
                [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
                  return new IntegerConvolution(attrs, rt, true);
                });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
