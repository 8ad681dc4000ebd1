// MoE and QMoE: each token goes through the few small networks that its router scores highest.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "onnxlight/kernels/microsoft/expert_layer.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/normalization/rows.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// What comes between the two layers of an expert.
class ExpertActivation {
 public:
  explicit ExpertActivation(Attributes& attrs)
      : kind_(
            attrs.Choice<Kind>("activation_type", {"relu", "gelu", "silu", "identity", "swiglu"})),
        alpha_(attrs.Float("activation_alpha", 1)),
        beta_(attrs.Float("activation_beta", 0)),
        limit_(attrs.Float("swiglu_limit", INFINITY)) {
    const int64_t fusion = attrs.Int("swiglu_fusion", 0);
    if (kind_ == Kind::kSwiGlu && fusion != 1) {
      Fail(wire::kUnsupported, {"swiglu_fusion is ", fusion, "; only 1 is supported on the CPU"});
    }
    RequireCpuForm(attrs, "swiglu_limit_after_activation", 0);
  }

  int64_t inputs_per_output() const { return kind_ == Kind::kSwiGlu ? 2 : 1; }

  Tensor Apply(RuntimeContext& rt, const Tensor& x) const {
    const int64_t step = inputs_per_output();
    Tensor y = rt.Allocate(kFloat, {x.dim(0), x.dim(1) / step});
    const auto* in = x.Data<float>();
    auto* out = y.MutableData<float>();
    for (int64_t i = 0; i < y.size(); ++i) out[i] = OutputOf(in + i * step);
    return y;
  }

 private:
  enum class Kind : uint8_t { kRelu, kGelu, kSilu, kIdentity, kSwiGlu };

  float OutputOf(const float* inputs) const {
    const float x = inputs[0];
    switch (kind_) {
      case Kind::kRelu:
        return std::max(x, 0.0F);
      case Kind::kGelu:
        return x * TanhGeluGate(x);
      case Kind::kSilu:
        return x * SigmoidOf(x);
      case Kind::kIdentity:
        return x;
      case Kind::kSwiGlu:
        break;
    }
    const float gate = std::min(x, limit_);
    const float linear = std::min(std::max(inputs[1], -limit_), limit_);
    return gate * SigmoidOf(alpha_ * gate) * (linear + beta_);
  }

  Kind kind_;
  float alpha_;
  float beta_;
  float limit_;
};

class MixtureOfExperts : public KernelBase {
 protected:
  explicit MixtureOfExperts(Attributes& attrs)
      : activation_(attrs),
        chosen_(attrs.Int("k", 1)),
        normalizes_(IsSwitchedOn(attrs, "normalize_routing_weights")) {
    attrs.Ignore("use_sparse_mixer");  // As onnxruntime does on the CPU.
  }

  bool normalizes() const { return normalizes_; }

  // Without `shares`, an expert's share in a token is the softmax of its score.
  void Mix(RuntimeContext& rt, ExpertLayer first, ExpertLayer second, const Tensor* shares,
           bool normalizes) const {
    const Tensor& input = rt.Input(0);
    Require(input.rank() >= 2, {"the input has rank ", input.rank(), "; expected 2 or 3"});
    const int64_t size = input.dim(-1);
    const int64_t tokens = input.shape().Product(0, input.rank() - 1);
    const Tensor x = FloatCopy(rt, 0).Reshaped({tokens, size});
    const Tensor routes = Route(rt, tokens, shares, normalizes);
    const int64_t experts = routes.dim(1);
    const int64_t inner = size == 0 ? 0 : second.WeightCount() / experts / size;
    Require(inner > 0, {"the experts have no weights"});
    first.SetSizes(experts, inner * activation_.inputs_per_output(), size);
    second.SetSizes(experts, size, inner);

    Tensor y = rt.Zeros(kFloat, input.shape());
    for (int64_t expert = 0; expert < experts; ++expert) {
      rt.ThrowIfCancelled();
      const auto share_in = [&](int64_t token) {
        return routes.Data<float>()[token * experts + expert];
      };
      std::vector<int64_t> served;
      for (int64_t token = 0; token < tokens; ++token) {
        if (share_in(token) != 0) served.push_back(token);
      }
      if (served.empty()) continue;
      const Tensor hidden = first.Apply(rt, expert, TakeAlong(rt, x, 0, served));
      const Tensor result = second.Apply(rt, expert, activation_.Apply(rt, hidden));
      const auto* in = result.Data<float>();
      for (const int64_t token : served) {
        float* out = y.MutableData<float>() + token * size;
        const float share = share_in(token);
        for (int64_t i = 0; i < size; ++i) out[i] += share * *in++;
      }
    }
    SetOutputAs(rt, 0, y, input.type());
  }

 private:
  // Float [tokens, experts]: the share of each chosen expert, and 0 for the others.
  Tensor Route(RuntimeContext& rt, int64_t tokens, const Tensor* shares, bool normalizes) const {
    Tensor scores = FloatCopy(rt, 1);
    RequireRank(scores, 2, "router_probs");
    const int64_t experts = scores.dim(1);
    RequireShape(scores, {tokens, experts}, "router_probs");
    Require(chosen_ > 0 && chosen_ <= experts,
            {"k is ", chosen_, ", and there are ", experts, " experts"});
    if (shares != nullptr) RequireShape(*shares, scores.shape(), "router_weights");
    Tensor routes = WideCopy(rt, Convert(rt, shares != nullptr ? *shares : scores, kFloat));
    Tensor order = rt.Allocate(kInt64, {experts});
    const std::span<int64_t> ranked = order.MutableValues<int64_t>();
    for (int64_t token = 0; token < tokens; ++token) {
      float* score = scores.MutableData<float>() + token * experts;
      float* share = routes.MutableData<float>() + token * experts;
      if (shares == nullptr) SoftmaxRow(score, experts, share);
      // NaN has no place in an order.
      std::replace_if(
          score, score + experts, [](float x) { return std::isnan(x); }, INFINITY);
      std::iota(ranked.begin(), ranked.end(), 0);
      // Of two that tie, onnxruntime takes the later one.
      std::ranges::nth_element(ranked, ranked.begin() + chosen_ - 1, [&](int64_t a, int64_t b) {
        return std::pair(score[a], a) > std::pair(score[b], b);
      });
      for (const int64_t expert : ranked.subspan(chosen_)) share[expert] = 0;
      const auto sum = static_cast<float>(Sum(share, experts));
      if (!normalizes || sum == 0) continue;
      for (int64_t expert = 0; expert < experts; ++expert) share[expert] /= sum;
    }
    return routes;
  }

  ExpertActivation activation_;
  int64_t chosen_;
  bool normalizes_;
};

void RefuseThirdLayer(RuntimeContext& rt, int weights) {
  if (rt.HasInput(weights)) Fail(wire::kUnsupported, {"fc3 is not supported on the CPU"});
}

struct RealMixture final : MixtureOfExperts {
  explicit RealMixture(Attributes& attrs) : MixtureOfExperts(attrs) {}

  void Run(RuntimeContext& rt) override {
    RefuseThirdLayer(rt, 6);
    Mix(rt, {.weights = &rt.Input(2), .bias = rt.OptionalInput(3)},
        {.weights = &rt.Input(4), .bias = rt.OptionalInput(5)}, nullptr, normalizes());
  }
};

class QuantizedMixture final : public MixtureOfExperts {
 public:
  explicit QuantizedMixture(Attributes& attrs)
      : MixtureOfExperts(attrs),
        first_bits_(ReadBits(attrs, "fc1_expert_weight_bits")),
        second_bits_(ReadBits(attrs, "fc2_expert_weight_bits")) {
    if (attrs.Int("weights_prepacked", -1) == 1 || attrs.String("quant_type", "int") != "int") {
      Fail(wire::kUnsupported,
           {"only integer weights that are not packed for a GPU are supported"});
    }
    attrs.Ignore("fc3_expert_weight_bits");
    attrs.Ignore("block_size");      // The shape of the scales says the same.
    attrs.Ignore("accuracy_level");  // It allows less precision than float.
  }

  void Run(RuntimeContext& rt) override {
    RefuseThirdLayer(rt, 8);
    // Here onnxruntime takes the softmax over the chosen experts alone.
    const Tensor* shares = rt.OptionalInput(14);
    Mix(rt, Layer(rt, 0, first_bits_), Layer(rt, 1, second_bits_), shares,
        shares == nullptr || normalizes());
  }

 private:
  static int64_t ReadBits(Attributes& attrs, const char* name) {
    const int64_t bits = attrs.Int(name, attrs.Int("expert_weight_bits", 4));
    if (bits == 2 || bits == 4 || bits == 8) return bits;
    Fail(wire::kUnsupported, {"the weights have ", bits, " bits; expected 2, 4 or 8"});
  }

  static ExpertLayer Layer(RuntimeContext& rt, int index, int64_t bits) {
    return {.bits = bits,
            .weights = &rt.Input(2 + 3 * index),
            .bias = rt.OptionalInput(4 + 3 * index),
            .scales = rt.OptionalInput(3 + 3 * index),
            .zero_points = rt.OptionalInput(11 + index)};
  }

  int64_t first_bits_;
  int64_t second_bits_;
};

}  // namespace

void RegisterMixtureOfExperts() {
  Register<RealMixture>("com.microsoft:MoE", {3, 8});
  Register<QuantizedMixture>("com.microsoft:QMoE", {3, 15});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
