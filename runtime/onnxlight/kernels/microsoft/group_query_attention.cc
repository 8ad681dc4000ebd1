#include <algorithm>
#include <limits>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/rotary.h"
#include "onnxlight/kernels/microsoft/group_query_inputs.h"
#include "onnxlight/kernels/microsoft/grouped_heads.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/normalization/layer_norm.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Where the tokens lie in the cache while the queries attend to them.
struct CachePlacement {
  CacheSteps steps;
  CacheSteps stored;  // The steps, with any padding that enters the cache.
  int64_t rows = 0;   // It has at least so many.
  // These two are for a cache that slides: the position in its first row, and the rows that stay.
  std::vector<int64_t> first_positions;
  CacheSteps kept;
};

// A full cache drops all that is outside the window at once, so as to move its rows seldom.
CachePlacement PlaceInWindow(const CacheSteps& steps, int64_t window, int64_t capacity,
                             bool brings_tokens) {
  Require(window > 0 && window <= capacity,
          {"a sliding cache of ", capacity, " tokens cannot hold a window of ", window});
  const int64_t dropped_at_once = capacity - window + 1;
  const auto dropped = [&](int64_t tokens) {
    return dropped_at_once * CeilDiv(std::max<int64_t>(tokens - capacity, 0), dropped_at_once);
  };
  CachePlacement place;
  for (const IndexRange step : steps) {
    const int64_t first = dropped(brings_tokens ? step.begin : step.end);
    place.steps.push_back({step.begin - first, step.end - first});
    place.rows = std::max(place.rows, step.end - first);
    place.first_positions.push_back(first);
    place.kept.push_back({dropped(step.end) - first, step.end - first});
  }
  place.stored = place.steps;
  return place;
}

// From columns for positions to columns for the rows of a cache that slides.
Tensor BiasOfRows(RuntimeContext& rt, const Tensor& bias, const CachePlacement& place) {
  Shape shape = bias.shape();
  shape[0] = std::ssize(place.steps);
  const Tensor whole = Expanded(rt, bias, shape);
  shape[3] = place.rows;
  Tensor shifted = rt.Zeros(bias.type(), shape);
  for (int64_t row = 0; row * place.rows < shifted.size(); ++row) {
    const int64_t item = row / (shape[1] * shape[2]);
    CopyElements(whole, row * bias.dim(3) + place.first_positions[item], shifted, row * place.rows,
                 place.steps[item].end);
  }
  return shifted;
}

class GroupQueryAttention final : public KernelBase, public GroupQueryInputs {
 public:
  explicit GroupQueryAttention(Attributes& attrs)
      : heads_(attrs),
        window_(attrs.Int("local_window_size", -1)),
        cache_bits_(attrs.Int("kv_cache_bit_width", 0)),
        is_causal_(attrs.Bool("causal", true)),
        is_smooth_(IsSwitchedOn(attrs, "smooth_softmax")),
        slides_(IsSwitchedOn(attrs, "sliding_window_cache")) {
    options_.scale = ReadScale(attrs);
    options_.softcap = attrs.Float("softcap", 0);
    const int64_t stage = attrs.Int("qk_output", 0);
    Require(stage >= 0 && stage <= 2, {"qk_output is ", stage, "; expected 0 to 2"});
    if (stage == 1) options_.kept_stage = DotProductAttention::Stage::kMasked;
    if (stage == 2) options_.kept_stage = DotProductAttention::Stage::kProbabilities;
    if (slides_) RequireCpuForm(attrs, "qk_output", 0);
    const float epsilon = attrs.Float("qk_norm_epsilon", 1e-6F);
    query_epsilon_ = attrs.Float("q_norm_epsilon", epsilon);
    key_epsilon_ = attrs.Float("k_norm_epsilon", epsilon);
    // The size of a scale tells which of the two kinds it is.
    const auto is_quantized = [&](const char* name) {
      return attrs.Choice(name, {"NONE", "PER_TENSOR", "PER_CHANNEL"}) != 0;
    };
    is_quantized_ = is_quantized("k_quant_type");
    Require(is_quantized("v_quant_type") == is_quantized_,
            {"the keys and the values are quantized only together"});
    Require(!is_quantized_ || cache_bits_ == 4 || cache_bits_ == 8,
            {"kv_cache_bit_width is ", cache_bits_, "; expected 4 or 8"});
  }

  void Run(RuntimeContext& rt) override {
    Require(rt.HasInput(kPastKey) == rt.HasInput(kPastValue),
            {"past_key and past_value come only together"});
    Require(rt.HasOutput(3) == options_.kept_stage.has_value(),
            {"qk_output and output_qk come only together"});
    const DataType type = rt.Input(kQuery).type();
    Projections recent = heads_.Read(rt);
    Normalize(rt, recent.query, kQueryNorm, query_epsilon_);
    Normalize(rt, recent.key, kKeyNorm, key_epsilon_);
    const int64_t total = ReadInt(rt.Input(kTotalLength), "total_sequence_length");
    Require(total >= 0, {"total_sequence_length is negative"});
    const CacheSteps steps = ReadSteps(rt, recent.query, total);
    // In a first step onnxruntime stores the padding of a short item too.
    const bool is_first = total == recent.query.dim(2) && !rt.HasInput(kQueryLengths);
    const CacheSteps stored = is_first ? CacheSteps(steps.size(), {0, total}) : steps;
    const std::optional<Tensor> positions = ReadPositions(rt, recent.query, is_first);
    heads_.Rotate(rt, kCosines, positions ? &*positions : nullptr, stored, recent);

    CachePlacement place{steps, stored, total, {}, {}};
    if (slides_) {
      RequireRank(rt.Input(kPastKey), 4, "past_key");
      place = PlaceInWindow(steps, window_, rt.Input(kPastKey).dim(2), recent.key.dim(2) != 0);
    }
    const Tensor key = UpdateCache(rt, kKey, recent.key, place, "past_key");
    const Tensor value = UpdateCache(rt, kValue, recent.value, place, "past_value");

    DotProductAttention attention = options_;
    if (rt.HasInput(kScoreBias)) attention.bias = ReadBias(rt, steps, place);
    if (is_smooth_) attention.sinks = rt.Zeros(kFloat, {heads_.query_heads()});
    if (rt.HasInput(kSinks)) attention.sinks = rt.Input(kSinks);
    const Tensor query = Convert(rt, recent.query, key.type());
    auto result = attention.Apply(rt, query, key, value, [&](int64_t item, int64_t row) {
      const IndexRange step = place.steps[item];
      const int64_t end = is_causal_ ? step.begin + row + 1 : step.end;
      return IndexRange{window_ >= 0 && end > window_ ? end - window_ : 0, std::min(end, step.end)};
    });
    SetOutputAs(rt, 0, MergeHeads(rt, result.y), type);
    if (!rt.HasOutput(3)) return;
    // onnxruntime reports the score of a hidden key as 0.
    Dispatch(Reals(), result.scores.type(), [&]<class T>() {
      std::ranges::replace(result.scores.MutableValues<T>(), -std::numeric_limits<T>::infinity(),
                           T{0});
    });
    SetOutputAs(rt, 3, SliceAlong(rt, result.scores, 3, 0, total), type);
  }

 private:
  static void Normalize(RuntimeContext& rt, Tensor& x, int weights, float epsilon) {
    if (!rt.HasInput(weights)) return;
    const LayerNorm norm{false, -1, epsilon};
    x = Convert(rt, norm.Apply(rt, x, rt.Input(weights), nullptr).y, x.type());
  }

  // The positions of the tokens of this step, for each item of the batch.
  static CacheSteps ReadSteps(RuntimeContext& rt, const Tensor& query, int64_t total) {
    const int64_t batch = query.dim(0);
    RequireType(rt.Input(kLastPositions), kInt32, "seqlens_k");
    RequireSize(rt.Input(kLastPositions), batch, "seqlens_k");
    const Tensor* counts = rt.OptionalInput(kQueryLengths);
    if (counts != nullptr) RequireSize(*counts, batch, "query_seqlens");
    CacheSteps steps;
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

  // In a first step, the specification counts on from the first entry, for all items.
  static std::optional<Tensor> ReadPositions(RuntimeContext& rt, const Tensor& query,
                                             bool is_first) {
    if (!rt.HasInput(kPositions)) return std::nullopt;
    const Tensor& given = rt.Input(kPositions);
    if (!is_first || given.empty()) return given;
    const int64_t first = ReadInts(given, "position_ids")[0];
    return MakePositions(rt, query.dim(0), query.dim(2),
                         [&](int64_t /*item*/, int64_t token) { return CheckedAdd(first, token); });
  }

  Tensor ReadBias(RuntimeContext& rt, const CacheSteps& steps, const CachePlacement& place) const {
    const Tensor& bias = rt.Input(kScoreBias);
    RequireRank(bias, 4, "attention_bias");
    for (const IndexRange step : steps) {
      Require(step.end <= bias.dim(3),
              {"attention_bias covers ", bias.dim(3), " keys; there are ", step.end});
    }
    return slides_ ? BiasOfRows(rt, bias, place) : bias;
  }

  // Sets the present keys or values, which have the same number as an output, and returns those
  // that the queries see.
  Tensor UpdateCache(RuntimeContext& rt, int part, const Tensor& recent,
                     const CachePlacement& place, const char* what) const {
    std::optional<CacheCodes> codes;
    if (is_quantized_) {
      const Tensor scales = InputAs<float>(rt, kKeyScale + part - kKey);
      const Shape channels{recent.dim(1), 1, recent.dim(3)};
      if (scales.size() != 1) RequireSize(scales, channels.ElementCount(), "the scale of a cache");
      codes = {cache_bits_, scales.Reshaped(scales.size() == 1 ? Shape() : channels)};
    }
    const Tensor cache =
        UpdatedCache(rt, rt.OptionalInput(kPastKey + part - kKey),
                     codes ? codes->Encode(rt, recent) : recent, place.stored, place.rows, what);
    rt.SetOutput(part,
                 slides_ ? KeptRows(rt, cache, place.kept, rt.Input(kPastKey).dim(2)) : cache);
    return codes ? codes->Decode(rt, cache) : cache;
  }

  GroupedHeads heads_;
  DotProductAttention options_;
  int64_t window_;
  int64_t cache_bits_;
  float query_epsilon_;
  float key_epsilon_;
  bool is_causal_;
  bool is_smooth_;
  bool slides_;
  bool is_quantized_;
};

}  // namespace

void RegisterGroupQueryAttention() {
  Register<GroupQueryAttention>("com.microsoft:GroupQueryAttention",
                                {1, GroupQueryAttention::kInputCount, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
