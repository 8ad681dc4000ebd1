// com.microsoft's MultiHeadAttention and Attention. What they throw sends them to the plain
// kernels.
#include <array>
#include <optional>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/attention/cache.h"
#include "onnxlight/cpu/attention/operators.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/microsoft/inner_node.h"
#include "onnxlight/kernels/microsoft/masked_attention.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

struct HeadOptions : MaskedAttention {
  HeadOptions(Attributes& attrs, RuntimeContext& rt)
      : MaskedAttention(attrs), multiplies_pairs(MultipliesPairs(rt)) {}

  bool multiplies_pairs;
};

// Sets output 0, unless it is not finite. The first `past` keys come before the first query.
bool AttendWithMask(RuntimeContext& rt, const HeadOptions& form, Attention a, DataType type,
                    int64_t past, const Tensor* mask, const Tensor* bias) {
  const MaskedAttention::Masking masking = form.MaskingOf(rt, a.score_shape, past, mask, false);
  a.scale = static_cast<float>(ScaleOrDefault(form.scale(), a.size));
  a.multiplies_pairs = form.multiplies_pairs;
  if (bias != nullptr) {
    Require(bias->rank() == 4 && bias->dim(2) == a.queries, {"attention_bias has other rows"});
    a.AddBias(rt, *bias, a.score_shape);
  }
  if (masking.bias) a.AddBias(rt, *masking.bias, a.score_shape);
  Tensor y;
  if (!a.RunMerged(rt, y, [&](int64_t /*matrix*/, int64_t row) { return masking.KeysOf(row); })) {
    return false;
  }
  SetFloatOutput(rt, std::move(y), type);
  return true;
}

class MultiHead final : public TunedKernel {
 public:
  // The key and the value have the same numbers as outputs.
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kBias,
    kMask,
    kScoreBias,
    kPastKey,
    kPastValue,
    kPastLength,
  };

  MultiHead(Attributes& attrs, RuntimeContext& rt) : form_(attrs, rt) {}

 private:
  // As [items, length, features], unless it comes from a cache and has heads.
  static View Given(RuntimeContext& rt, int input) {
    if (rt.HasInput(kKey) && (input == kQuery || rt.HasInput(kValue))) {
      return View::Of(rt.InputValue(input));
    }
    // [items, length, heads, count, size] packs this input and those after it.
    const int holder = rt.HasInput(kKey) ? kKey : kQuery;
    const View packed = View::Of(rt.InputValue(holder));
    Require(packed.rank() == 5 && packed.dim(3) == 3 - holder, {"a tensor is not packed"});
    return packed.Sliced(rt, 3, input - holder, 1)
        .Reshaped(rt, {packed.dim(0), packed.dim(1), packed.dim(2) * packed.dim(4)});
  }

  static View WithBias(RuntimeContext& rt, const View& x, const Tensor& bias) {
    Tensor sum = rt.Allocate(kFloat, x.shape());
    x.Widened().CopyTo(&rt, View(sum));
    const FloatInput terms(rt, &bias);
    const float* term = terms.data();
    const int64_t width = bias.size();
    float* first = sum.MutableData<float>();
    rt.ParallelFor(
        sum.size() / width, static_cast<double>(width) / 4, [&](int64_t begin, int64_t end) {
          for (float* row = first + begin * width; row < first + end * width; row += width) {
            for (int64_t i = 0; i < width; ++i) row[i] += term[i];
          }
        });
    return View(x.type() == kFloat ? sum : OtherPrecision(rt, sum));
  }

  // With heads. `bias_used` counts the features so far.
  View Projection(RuntimeContext& rt, int input, DataType type, int64_t& bias_used) const {
    View x = Given(rt, input);
    Require(x.type() == type, {"the query, the key and the value differ in type"});
    if (input != kQuery && x.rank() == 4) {
      bias_used += x.dim(1) * x.dim(3);
      return x;
    }
    if (const Tensor* bias = rt.OptionalInput(kBias)) {
      x = WithBias(rt, x, bias->Part(bias_used, {x.dim(-1)}));
    }
    bias_used += x.dim(-1);
    return ByHeads(rt, x, form_.heads());
  }

  static Value Present(RuntimeContext& rt, int input, const View& recent) {
    const int past = input - kKey + kPastKey;
    if (!rt.HasInput(past) && !rt.HasOutput(input)) return recent.ToValue(rt);
    // The keys of an encoder pass through each step as they are.
    if (!rt.HasInput(past) && rt.HasInput(kValue) && rt.InputValue(input).shape().rank() == 4) {
      return rt.Input(input);
    }
    return Appended(rt, rt.HasInput(past) ? &rt.InputValue(past) : nullptr, recent, 2);
  }

  bool TryRun(RuntimeContext& rt) override {
    const DataType type = rt.InputValue(kQuery).element_type();
    if (!IsFloatOrHalf(type) || rt.HasInput(kPastKey) != rt.HasInput(kPastValue)) return false;
    int64_t bias_used = 0;
    const View query = Projection(rt, kQuery, type, bias_used);
    const View recent = Projection(rt, kKey, type, bias_used);
    Value keys = Present(rt, kKey, recent);
    Value values = Present(rt, kValue, Projection(rt, kValue, type, bias_used));
    if (rt.HasInput(kBias)) RequireShape(rt.Input(kBias), {bias_used}, "bias");
    if (!AttendWithMask(rt, form_, GroupedAttention(rt, query, View::Of(keys), View::Of(values)),
                        type, keys.shape()[2] - recent.dim(2), rt.OptionalInput(kMask),
                        rt.OptionalInput(kScoreBias))) {
      return false;
    }
    rt.SetOutput(kKey, std::move(keys));
    rt.SetOutput(kValue, std::move(values));
    return true;
  }

  HeadOptions form_;
};

// It projects its one input to the query, the key and the value.
class ProjectingAttention final : public TunedKernel {
 public:
  ProjectingAttention(Attributes& attrs, RuntimeContext& rt)
      : form_(attrs, rt),
        widths_(attrs.Ints("qkv_hidden_sizes")),
        product_(NodeDraft("Gemm", 13).Argument().Forwarded(rt, kWeights).Forwarded(rt, kBias)) {
    // The plain kernel has refused all but the defaults of the first two.
    for (const char* name : {"do_rotary", "past_present_share_buffer", "rotary_embedding_dim"}) {
      attrs.Ignore(name);
    }
  }

 private:
  enum Input : uint8_t { kInput, kWeights, kBias, kMask, kPast, kScoreBias };

  std::array<View, 3> Project(RuntimeContext& rt, const Tensor& x) const {
    const Tensor rows = product_.Run(rt, {x.Reshaped({x.dim(0) * x.dim(1), x.dim(2)})});
    const int64_t total = rows.dim(1);
    const View all(rows.Reshaped({x.dim(0), x.dim(1), total}));
    const Shape widths = widths_.empty() ? Shape::Filled(3, total / 3) : widths_;
    Require(std::ranges::min(widths) > 0 && std::ranges::max(widths) < total &&
                widths[0] + widths[1] + widths[2] == total,
            {"the weights do not split in three"});
    const auto part = [&](int64_t first, int64_t width) {
      return ByHeads(rt, all.Sliced(rt, 2, first, width), form_.heads());
    };
    return {part(0, widths[0]), part(widths[0], widths[1]), part(total - widths[2], widths[2])};
  }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kInput);
    if (!HasFloatInputs(rt, kMask) || x.rank() != 3 ||
        (rt.HasInput(kBias) && rt.Input(kBias).rank() != 1)) {
      return false;
    }
    auto [query, key, value] = Project(rt, x);
    Value present;
    if (rt.HasInput(kPast) || rt.HasOutput(1)) {
      if (key.shape() != value.shape()) return false;
      // The cache is [2, items, heads, length, size].
      Shape shape = key.shape();
      shape.insert(0, 2);
      Extension cache =
          Extend(rt, rt.HasInput(kPast) ? &rt.InputValue(kPast) : nullptr, x.type(), shape, 3);
      present = std::move(cache.whole);
      const auto store = [&](View& recent, int half) {
        recent.CopyTo(&rt, cache.added.Sliced(rt, 0, half, 1));
        recent = View::Of(present).Sliced(rt, 0, half, 1).Reshaped(rt, present.shape().Slice(1, 5));
      };
      store(key, 0);
      store(value, 1);
    }
    if (!AttendWithMask(rt, form_, GroupedAttention(rt, query, key, value), x.type(),
                        key.dim(2) - query.dim(2), rt.OptionalInput(kMask),
                        rt.OptionalInput(kScoreBias))) {
      return false;
    }
    rt.SetOutput(1, std::move(present));
    return true;
  }

  HeadOptions form_;
  Shape widths_;
  InnerNode product_;
};

}  // namespace

void RegisterMultiHead(Backend& backend) {
  Replace(backend, "com.microsoft:Attention", Make<ProjectingAttention>);
  Replace(backend, "com.microsoft:MultiHeadAttention",
          [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
            if (rt.HasOutput(3)) return Decline(rt, "the scores are asked for");
            if (rt.HasInput(MultiHead::kPastLength))
              return Decline(rt, "its cache has a fixed size");
            return new MultiHead(attrs, rt);
          });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
