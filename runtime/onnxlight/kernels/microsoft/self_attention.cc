// Attention and QAttention, which project their one input to the query, the key and the value.
#include <array>

#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/convolution/affine.h"
#include "onnxlight/kernels/microsoft/inner_node.h"
#include "onnxlight/kernels/microsoft/masked_attention.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class SelfAttention {
 public:
  explicit SelfAttention(Attributes& attrs)
      : attention_(attrs), widths_(attrs.Ints("qkv_hidden_sizes")) {
    Require(widths_.empty() || widths_.rank() == 3, {"qkv_hidden_sizes must have 3 entries"});
    RequireCpuForm(attrs, "do_rotary", 0);
    RequireCpuForm(attrs, "past_present_share_buffer", 0);
    attrs.Ignore("rotary_embedding_dim");
  }

  // `projected` is [batch, length, the three widths], and `past` is [2, batch, heads, length,
  // size].
  void SetOutputs(RuntimeContext& rt, const Tensor& projected, const Tensor* past,
                  MaskedAttention::Operands in) const {
    const std::array<Tensor, 3> parts = Split(rt, projected);
    in.query = parts[0];
    in.key = parts[1];
    in.value = parts[2];
    if (past != nullptr) {
      RequireRank(*past, 5, "past");
      Require(past->dim(0) == 2, {"past must hold the keys and the values along its first axis"});
      const Shape half = past->shape().Slice(1, 5);
      const Tensor keys = SliceAlong(rt, *past, 0, 0, 1).Reshaped(half);
      const Tensor values = SliceAlong(rt, *past, 0, 1, 1).Reshaped(half);
      in.key = AppendedToPast(rt, &keys, in.key, "past");
      in.value = AppendedToPast(rt, &values, in.value, "past");
      in.past = past->dim(3);
    }
    SetOutputAs(rt, 0, attention_.Apply(rt, in).y, projected.type());
    if (!rt.HasOutput(1)) return;
    const auto part = [&](int64_t index) -> const Tensor& {
      return index == 0 ? in.key : in.value;
    };
    rt.SetOutput(1, Joined(rt, 2, part, 0, /*stack=*/true));
  }

 private:
  std::array<Tensor, 3> Split(RuntimeContext& rt, const Tensor& projected) const {
    RequireRank(projected, 3, "the input times the weights");
    const int64_t total = projected.dim(2);
    const Shape widths = widths_.empty() ? Shape::Filled(3, total / 3) : widths_;
    RequirePartition(widths, total);
    std::array<Tensor, 3> parts;
    int64_t first = 0;
    for (int i = 0; i < 3; first += widths[i++]) {
      parts[i] = SplitHeads(rt, SliceAlong(rt, projected, 2, first, widths[i]), attention_.heads(),
                            "the weights");
    }
    return parts;
  }

  MaskedAttention attention_;
  Shape widths_;
};

class RealSelfAttention final : public KernelBase {
 public:
  RealSelfAttention(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : attention_(attrs),
        product_(NodeDraft("MatMul", 13).Forwarded(rt, kInput).Forwarded(rt, kWeights)) {}

  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(kWeights), 2, "the weights");
    Tensor projected = WideCopy(rt, product_.Run(rt));
    if (rt.HasInput(kBias)) AddTo(rt, projected, rt.Input(kBias));
    MaskedAttention::Operands in;
    in.mask = rt.OptionalInput(kMask);
    in.bias = rt.OptionalInput(kScoreBias);
    attention_.SetOutputs(rt, Convert(rt, projected, rt.Input(kInput).type()),
                          rt.OptionalInput(kPast), in);
  }

 private:
  enum Input : uint8_t { kInput, kWeights, kBias, kMask, kPast, kScoreBias };

  SelfAttention attention_;
  InnerNode product_;
};

class QuantizedSelfAttention final : public KernelBase {
 public:
  QuantizedSelfAttention(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : attention_(attrs),
        product_(NodeDraft("MatMulInteger", 10)
                     .Forwarded(rt, kInput)
                     .Forwarded(rt, kWeights)
                     .Forwarded(rt, kInputZero)
                     .Forwarded(rt, kWeightZeros)) {}

  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(kInput), 3, "the input");
    RequireRank(rt.Input(kWeights), 2, "the weights");
    const auto scale = static_cast<float>(ReadReal(rt.Input(kInputScale), "input_scale"));
    Tensor projected = ScaledSums(rt, product_.Run(rt), 2, scale, rt.Input(kWeightScales), 1);
    AddTo(rt, projected, rt.Input(kBias));
    MaskedAttention::Operands in;
    in.mask = rt.OptionalInput(kMask);
    attention_.SetOutputs(rt, Convert(rt, projected, rt.Input(kBias).type()),
                          rt.OptionalInput(kPast), in);
  }

 private:
  enum Input : uint8_t {
    kInput,
    kWeights,
    kBias,
    kInputScale,
    kWeightScales,
    kMask,
    kInputZero,
    kWeightZeros,
    kPast
  };

  SelfAttention attention_;
  InnerNode product_;
};

}  // namespace

void RegisterSelfAttention() {
  Register<RealSelfAttention>("com.microsoft:Attention", {2, 7, 2});
  Register<QuantizedSelfAttention>("com.microsoft:QAttention", {5, 9, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
