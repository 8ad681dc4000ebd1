#include <algorithm>
#include <limits>
#include <vector>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/rotary.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/normalization/layer_norm.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Rows past the end of a step are 0.
Tensor UpdatedCache(RuntimeContext& rt, const Tensor* past, const Tensor& recent,
                    const std::vector<IndexRange>& steps, int64_t total, const char* what) {
  const int64_t heads = recent.dim(1);
  const int64_t size = recent.dim(3);
  int64_t stored = 0;
  if (past != nullptr) {
    RequireRank(*past, 4, what);
    RequireType(*past, recent.type(), what);
    stored = past->dim(2);
    RequireShape(*past, {recent.dim(0), heads, stored, size}, what);
  }
  const int64_t capacity = std::max(stored, total);
  Tensor present = rt.Zeros(recent.type(), {recent.dim(0), heads, capacity, size});
  for (int64_t head = 0; head * capacity * size < present.size(); ++head) {
    const IndexRange step = steps[head / heads];
    // A layer that shares the cache of another brings no tokens.
    const int64_t added = recent.empty() ? 0 : step.size();
    const int64_t kept = step.end - added;
    Require(kept <= stored, {what, " holds ", stored, " tokens; seqlens_k calls for ", kept});
    if (kept > 0)
      CopyElements(*past, head * stored * size, present, head * capacity * size, kept * size);
    CopyElements(recent, head * recent.dim(2) * size, present, (head * capacity + kept) * size,
                 added * size);
  }
  return present;
}

class GroupQueryAttention final : public KernelBase {
 public:
  enum Input {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastPositions,
    kTotalLength,
    kCosines,
    kSines,
    kPositions,
    kScoreBias,
    kSinks,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kQueryLengths,
    kInputCount,
  };

  explicit GroupQueryAttention(Attributes& attrs)
      : query_heads_(attrs.Int("num_heads")),
        key_heads_(attrs.Int("kv_num_heads")),
        window_(attrs.Int("local_window_size", -1)),
        is_causal_(attrs.Bool("causal", true)),
        rotates_(attrs.Bool("do_rotary", false)),
        interleaved_(attrs.Bool("rotary_interleaved", false)),
        is_smooth_(attrs.Bool("smooth_softmax", false)) {
    Require(query_heads_ > 0 && key_heads_ > 0, {"num_heads and kv_num_heads must be positive"});
    if (const float scale = attrs.Float("scale", 0); scale != 0) options_.scale = scale;
    options_.softcap = attrs.Float("softcap", 0);
    const int64_t stage = attrs.Int("qk_output", 0);
    Require(stage >= 0 && stage <= 2, {"qk_output is ", stage, "; expected 0 to 2"});
    if (stage == 1) options_.kept_stage = DotProductAttention::Stage::kMasked;
    if (stage == 2) options_.kept_stage = DotProductAttention::Stage::kProbabilities;
    const float epsilon = attrs.Float("qk_norm_epsilon", 1e-6F);
    query_epsilon_ = attrs.Float("q_norm_epsilon", epsilon);
    key_epsilon_ = attrs.Float("k_norm_epsilon", epsilon);
    Require(attrs.String("k_quant_type", "NONE") == "NONE" &&
                attrs.String("v_quant_type", "NONE") == "NONE" &&
                attrs.Int("kv_cache_bit_width", 0) == 0,
            {"a quantized cache is not supported"});
    Require(!attrs.Bool("sliding_window_cache", false), {"sliding_window_cache is not supported"});
  }

  void Run(RuntimeContext& rt) override {
    Require(rt.HasInput(kPastKey) == rt.HasInput(kPastValue),
            {"past_key and past_value come only together"});
    Require(rt.HasOutput(3) == options_.kept_stage.has_value(),
            {"qk_output and output_qk come only together"});
    Projections recent = ReadProjections(rt);
    const int64_t total = ReadInt(rt.Input(kTotalLength), "total_sequence_length");
    Require(total >= 0, {"total_sequence_length is negative"});
    const std::vector<IndexRange> steps = ReadSteps(rt, recent.query, total);
    if (rotates_) Rotate(rt, steps, recent);
    const Tensor key =
        UpdatedCache(rt, rt.OptionalInput(kPastKey), recent.key, steps, total, "past_key");
    const Tensor value =
        UpdatedCache(rt, rt.OptionalInput(kPastValue), recent.value, steps, total, "past_value");

    DotProductAttention attention = options_;
    if (rt.HasInput(kScoreBias)) {
      const Tensor& bias = rt.Input(kScoreBias);
      RequireRank(bias, 4, "attention_bias");
      for (const IndexRange step : steps) {
        Require(step.end <= bias.dim(3),
                {"attention_bias covers ", bias.dim(3), " keys; there are ", step.end});
      }
      attention.bias = bias;
    }
    if (is_smooth_) attention.sinks = rt.Zeros(kFloat, {query_heads_});
    if (rt.HasInput(kSinks)) attention.sinks = rt.Input(kSinks);
    auto result = attention.Apply(rt, recent.query, key, value, [&](int64_t item, int64_t row) {
      const int64_t end =
          is_causal_ ? std::min(steps[item].begin + row + 1, steps[item].end) : steps[item].end;
      return IndexRange{window_ >= 0 ? end - window_ : 0, end};
    });
    SetOutputAs(rt, 0, MergeHeads(rt, result.y), key.type());
    rt.SetOutput(1, key);
    rt.SetOutput(2, value);
    if (!rt.HasOutput(3)) return;
    // onnxruntime reports the score of a hidden key as 0.
    Dispatch(Reals(), result.scores.type(), [&]<class T>() {
      std::ranges::replace(result.scores.MutableValues<T>(), -std::numeric_limits<T>::infinity(),
                           T{0});
    });
    SetOutputAs(rt, 3, SliceAlong(rt, result.scores, 3, 0, total), key.type());
  }

 private:
  struct Projections {
    Tensor query, key, value;
  };

  // Where the tokens of this step lie in the cache, for each item of the batch.
  static std::vector<IndexRange> ReadSteps(RuntimeContext& rt, const Tensor& query, int64_t total) {
    const int64_t batch = query.dim(0);
    RequireType(rt.Input(kLastPositions), kInt32, "seqlens_k");
    RequireSize(rt.Input(kLastPositions), batch, "seqlens_k");
    const Tensor* counts = rt.OptionalInput(kQueryLengths);
    if (counts != nullptr) RequireSize(*counts, batch, "query_seqlens");
    std::vector<IndexRange> steps;
    for (int64_t item = 0; item < batch; ++item) {
      const int64_t end = int64_t{rt.Input(kLastPositions).Data<int32_t>()[item]} + 1;
      Require(end > 0 && end <= total,
              {"seqlens_k has ", end - 1, ", which is outside [0, ", total, ")"});
      const int64_t most = std::min(query.dim(2), end);
      const int64_t count = counts != nullptr ? counts->Data<int32_t>()[item] : most;
      Require(count >= 0 && count <= most,
              {"query_seqlens has ", count, ", which is outside [0, ", most, "]"});
      steps.push_back({end - count, end});
    }
    return steps;
  }

  Projections ReadProjections(RuntimeContext& rt) const {
    Projections parts;
    if (rt.HasInput(kKey)) {
      parts = {SplitHeads(rt, rt.Input(kQuery), query_heads_, "query"),
               SplitHeads(rt, rt.Input(kKey), key_heads_, "key"),
               SplitHeads(rt, rt.Input(kValue), key_heads_, "value")};
    } else {
      const int64_t heads = CheckedAdd(query_heads_, CheckedMul(2, key_heads_));
      const Tensor packed = SplitHeads(rt, rt.Input(kQuery), heads, "query");
      parts = {SliceAlong(rt, packed, 1, 0, query_heads_),
               SliceAlong(rt, packed, 1, query_heads_, key_heads_),
               SliceAlong(rt, packed, 1, heads - key_heads_, key_heads_)};
    }
    CheckHeads(parts.query, parts.key, parts.value);
    Require(parts.key.dim(2) == parts.query.dim(2) || parts.key.dim(2) == 0,
            {"query has ", parts.query.dim(2), " tokens; key has ", parts.key.dim(2)});
    const auto normalize = [&](Tensor& x, int weights, float epsilon) {
      if (!rt.HasInput(weights)) return;
      x = Convert(rt, LayerNorm{false, -1, epsilon}.Apply(rt, x, rt.Input(weights), nullptr).y,
                  x.type());
    };
    normalize(parts.query, kQueryNorm, query_epsilon_);
    normalize(parts.key, kKeyNorm, key_epsilon_);
    return parts;
  }

  void Rotate(RuntimeContext& rt, const std::vector<IndexRange>& steps, Projections& parts) const {
    const Rotation rotation{rt.Input(kCosines), rt.Input(kSines), interleaved_};
    const auto place_in_cache = [&](int64_t item, int64_t token) {
      return std::min(steps[item].begin + token, steps[item].end - 1);
    };
    const Tensor positions =
        rt.HasInput(kPositions)
            ? rt.Input(kPositions)
            : MakePositions(rt, parts.query.dim(0), parts.query.dim(2), place_in_cache);
    parts.query = rotation.Apply(rt, parts.query, positions);
    if (!parts.key.empty()) parts.key = rotation.Apply(rt, parts.key, positions);
  }

  DotProductAttention options_;
  int64_t query_heads_;
  int64_t key_heads_;
  int64_t window_;
  float query_epsilon_;
  float key_epsilon_;
  bool is_causal_;
  bool rotates_;
  bool interleaved_;
  bool is_smooth_;
};

}  // namespace

void RegisterGroupQueryAttention() {
  Register<GroupQueryAttention>("com.microsoft:GroupQueryAttention",
                                {1, GroupQueryAttention::kInputCount, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
