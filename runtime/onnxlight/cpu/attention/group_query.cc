// com.microsoft's GroupQueryAttention.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/attention/cache.h"
#include "onnxlight/cpu/attention/operators.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/microsoft/group_query_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// What is done to each head of a query or key before it attends or is stored.
struct HeadTreatment {
  void Normalize(float* x, int64_t size) const {
    double squares = 0;
    for (int64_t i = 0; i < size; ++i) squares += double{x[i]} * x[i];
    const double factor = 1 / std::sqrt(squares / static_cast<double>(size) + epsilon);
    for (int64_t i = 0; i < size; ++i) x[i] = static_cast<float>(x[i] * factor) * weights[i];
  }

  // `angles` has the cosines, and then the sines.
  void Rotate(float* x, const float* angles) const {
    const float* sines = angles + pairs;
    const auto turn = [&](int64_t pair, float& real, float& imaginary) {
      const float turned = real * angles[pair] - imaginary * sines[pair];
      imaginary = real * sines[pair] + imaginary * angles[pair];
      real = turned;
    };
    if (is_interleaved) {
      for (int64_t i = 0; i < pairs; ++i) turn(i, x[2 * i], x[2 * i + 1]);
    } else {
      for (int64_t i = 0; i < pairs; ++i) turn(i, x[i], x[pairs + i]);
    }
  }

  const float* weights;  // Of an RMS normalization, or null.
  float epsilon;
  int64_t pairs;
  bool is_interleaved;
};

// What it throws sends it to the plain kernel.
class GroupQuery final : public TunedKernel, public GroupQueryInputs {
 public:
  GroupQuery(Attributes& attrs, RuntimeContext& rt)
      : multiplies_pairs_(MultipliesPairs(rt)),
        query_heads_(attrs.Int("num_heads")),
        key_heads_(attrs.Int("kv_num_heads")),
        window_(attrs.Int("local_window_size", -1)),
        softcap_(attrs.Float("softcap", 0)),
        is_causal_(attrs.Bool("causal", true)),
        is_smooth_(attrs.Int("smooth_softmax", 0) == 1),
        rotates_(attrs.Int("do_rotary", 0) == 1),
        is_interleaved_(attrs.Int("rotary_interleaved", 0) == 1) {
    if (attrs.Float("scale", 0) != 0) scale_ = attrs.Float("scale");
    const float epsilon = attrs.Float("qk_norm_epsilon", 1e-6F);
    query_epsilon_ = attrs.Float("q_norm_epsilon", epsilon);
    key_epsilon_ = attrs.Float("k_norm_epsilon", epsilon);
  }

 private:
  // The tokens of one run.
  struct Step {
    int64_t tokens;
    int64_t total;
    // In a first step all tokens are stored, though an item may end before them.
    bool is_first;
    std::vector<int64_t> ends;

    int64_t items() const { return std::ssize(ends); }
    int64_t Begin(int64_t item) const { return is_first ? 0 : ends[item] - tokens; }
  };

  static Step ReadStep(RuntimeContext& rt, const View& query) {
    Step step{query.dim(2), ReadInt(rt.Input(kTotalLength), "total_sequence_length"), false, {}};
    step.is_first = step.total == step.tokens;
    for (const int64_t last : rt.Input(kLastPositions).Values<int32_t>()) {
      Require(last >= (step.is_first ? 0 : step.tokens - 1) && last < step.total,
              {"seqlens_k does not fit the tokens"});
      step.ends.push_back(last + 1);
    }
    Require(step.items() == query.dim(0), {"seqlens_k does not fit the batch"});
    return step;
  }

  View Projection(RuntimeContext& rt, int input) const {
    const int64_t heads = input == kQuery ? query_heads_ : key_heads_;
    if (rt.HasInput(kKey)) return ByHeads(rt, View::Of(rt.InputValue(input)), heads);
    const int64_t all = CheckedAdd(query_heads_, CheckedMul(2, key_heads_));
    const int64_t first = input == kQuery ? 0 : query_heads_ + (input - kKey) * key_heads_;
    return ByHeads(rt, View::Of(rt.InputValue(kQuery)), all).Sliced(rt, 1, first, heads);
  }

  static int64_t PositionOf(RuntimeContext& rt, const Step& step, int64_t item, int64_t token) {
    if (!rt.HasInput(kPositions)) return step.Begin(item) + token;
    const Tensor& given = rt.Input(kPositions);
    // In a first step, the specification counts on from the first entry, for all items.
    if (step.is_first && !given.empty()) return CheckedAdd(given.Data<int64_t>()[0], token);
    RequireShape(given, {step.items(), step.tokens}, "position_ids");
    return given.Data<int64_t>()[item * step.tokens + token];
  }

  // Float [items, tokens, 2, pairs]: the rows of the two tables for each token.
  static Tensor Angles(RuntimeContext& rt, const Step& step, DataType type) {
    const Tensor& cosines = rt.Input(kCosines);
    RequireRank(cosines, 2, "cos_cache");
    RequireShape(rt.Input(kSines), cosines.shape(), "sin_cache");
    const int64_t pairs = cosines.dim(1);
    Tensor angles = rt.Allocate(type, {step.items(), step.tokens, 2, pairs});
    for (int64_t row = 0; row < step.items() * step.tokens; ++row) {
      const int64_t position = PositionOf(rt, step, row / step.tokens, row % step.tokens);
      Require(position >= 0 && position < cosines.dim(0), {"a position is outside the tables"});
      CopyElements(cosines, position * pairs, angles, 2 * row * pairs, pairs);
      CopyElements(rt.Input(kSines), position * pairs, angles, (2 * row + 1) * pairs, pairs);
    }
    return type == kFloat ? angles : OtherPrecision(rt, angles);
  }

  // A normalized and rotated copy of the query or the key, or `x` if there is nothing to do.
  View Treated(RuntimeContext& rt, const View& x, int input, const Tensor& angles) const {
    const FloatInput weights(rt, input == kQuery ? kQueryNorm : kKeyNorm);
    if (!rotates_ && weights.tensor() == nullptr) return x;
    const int64_t heads = x.dim(1);
    const int64_t size = x.dim(3);
    const HeadTreatment treatment{weights.data(), input == kQuery ? query_epsilon_ : key_epsilon_,
                                  rotates_ ? angles.dim(3) : 0, is_interleaved_};
    Require(2 * treatment.pairs <= size, {"the tables are wider than a head"});
    if (weights.tensor() != nullptr) RequireShape(*weights.tensor(), {size}, "a norm's weights");

    Tensor y = rt.Allocate(kFloat, {x.dim(0), x.dim(2), heads * size});
    x.Widened().CopyTo(&rt, ByHeads(rt, View(y), heads));
    float* first = y.MutableData<float>();
    const float* first_angles = rotates_ ? angles.Data<float>() : nullptr;
    const auto treat = [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        for (int64_t head = token * heads; head < (token + 1) * heads; ++head) {
          if (treatment.weights != nullptr) treatment.Normalize(first + head * size, size);
          treatment.Rotate(first + head * size, first_angles + token * 2 * treatment.pairs);
        }
      }
    };
    rt.ParallelFor(x.dim(0) * x.dim(2), static_cast<double>(heads * size), treat);
    const bool is_stored_as_halves = input == kKey && x.type() == kFloat16;
    return ByHeads(rt, View(is_stored_as_halves ? OtherPrecision(rt, y) : y), heads);
  }

  // The present keys or values: those before each item's step, `recent`, and then zeros, or what an
  // overwritten cache held there.
  static Value Present(RuntimeContext& rt, int input, const View& recent, const Step& step) {
    const int past_input = input - kKey + kPastKey;
    const Value* past = rt.HasInput(past_input) ? &rt.InputValue(past_input) : nullptr;
    const int64_t stored = past != nullptr ? past->shape()[2] : 0;
    bool appends = stored + step.tokens == step.total;
    for (int64_t item = 0; item < step.items(); ++item) {
      Require(step.Begin(item) <= stored, {"the cache holds too few tokens"});
      appends = appends && step.Begin(item) == stored;
    }
    if (appends) return Appended(rt, past, recent, 2);

    Shape shape = recent.shape();
    shape[2] = stored;
    Require(past == nullptr || (past->element_type() == recent.type() && past->shape() == shape),
            {"the cache does not fit the tokens"});
    shape[2] = std::max(stored, step.total);
    Tensor* own = stored == shape[2] ? rt.InputToOverwrite(past_input) : nullptr;
    Tensor& present = own != nullptr ? *own : rt.Output(input, recent.type(), shape);
    if (own == nullptr) present.Zero();
    for (int64_t item = 0; item < step.items(); ++item) {
      const int64_t begin = step.Begin(item);
      const View rows = View(present).Sliced(rt, 0, item, 1);
      if (own == nullptr && begin != 0) {
        const View kept = View::Of(*past).Sliced(rt, 0, item, 1).Sliced(rt, 2, 0, begin);
        kept.CopyTo(&rt, rows.Sliced(rt, 2, 0, begin));
      }
      recent.Sliced(rt, 0, item, 1).CopyTo(&rt, rows.Sliced(rt, 2, begin, step.tokens));
    }
    return present;
  }

  void ConnectScores(RuntimeContext& rt, Attention& a, const Step& step) const {
    a.scale = static_cast<float>(ScaleOrDefault(scale_, a.size));
    a.softcap = softcap_;
    a.multiplies_pairs = multiplies_pairs_;
    if (const Tensor* bias = rt.OptionalInput(kScoreBias)) {
      RequireRank(*bias, 4, "attention_bias");
      Require(bias->dim(3) >= std::ranges::max(step.ends), {"attention_bias is too short"});
      a.AddBias(rt, *bias, {step.items(), query_heads_, step.tokens, bias->dim(3)});
    }
    if (!is_smooth_ && !rt.HasInput(kSinks)) return;
    const Tensor sinks = rt.HasInput(kSinks) ? Convert(rt, rt.Input(kSinks), kFloat)
                                             : rt.Zeros(kFloat, {query_heads_});
    RequireShape(sinks, {query_heads_}, "the sinks");
    a.sinks = View(sinks.Reshaped({query_heads_, 1, 1}))
                  .Expanded({step.items(), query_heads_, 1, 1})
                  .AsMatrices(rt);
  }

  bool TryRun(RuntimeContext& rt) override {
    const View query = Projection(rt, kQuery);
    const View key = Projection(rt, kKey);
    const View value = Projection(rt, kValue);
    const DataType type = query.type();
    if (!IsFloatOrHalf(type) || key.type() != type || value.type() != type ||
        key.dim(0) != query.dim(0) || value.dim(0) != query.dim(0) || key.dim(2) != query.dim(2) ||
        value.dim(2) != query.dim(2) || rt.HasInput(kPastKey) != rt.HasInput(kPastValue)) {
      return false;
    }
    const Step step = ReadStep(rt, query);
    const Tensor angles = rotates_ ? Angles(rt, step, type) : Tensor();
    Value keys = Present(rt, kKey, Treated(rt, key, kKey, angles), step);
    Value values = Present(rt, kValue, value, step);

    // A cache of a fixed size may have far more rows than are filled.
    const auto filled = [&](const Value& cache) {
      return View::Of(cache).Sliced(rt, 2, 0, step.total);
    };
    Attention a =
        GroupedAttention(rt, Treated(rt, query, kQuery, angles), filled(keys), filled(values));
    ConnectScores(rt, a, step);
    Tensor y;
    const bool is_finite = a.RunMerged(rt, y, [&](int64_t matrix, int64_t row) {
      const int64_t item = matrix / query_heads_;
      const int64_t end = is_causal_ ? step.Begin(item) + row + 1 : step.ends[item];
      return IndexRange{window_ >= 0 && end > window_ ? end - window_ : 0,
                        std::min(end, step.ends[item])};
    });
    // A block of queries reads keys and values that are hidden from some of them.
    if (!is_finite) return false;
    SetFloatOutput(rt, std::move(y), type);
    rt.SetOutput(kKey, std::move(keys));
    rt.SetOutput(kValue, std::move(values));
    return true;
  }

  bool multiplies_pairs_;
  int64_t query_heads_;
  int64_t key_heads_;
  int64_t window_;
  float softcap_;
  bool is_causal_;
  bool is_smooth_;
  bool rotates_;
  bool is_interleaved_;
  std::optional<float> scale_;
  float query_epsilon_;
  float key_epsilon_;
};

TunedKernel* MakeGroupQuery(Attributes& attrs, RuntimeContext& rt) {
  if (rt.HasOutput(3) || attrs.Int("qk_output", 0) != 0) {
    return Decline(rt, "the scores are asked for");
  }
  if (attrs.String("k_quant_type", "NONE") != "NONE") return Decline(rt, "the cache is quantized");
  if (attrs.Int("sliding_window_cache", 0) == 1) return Decline(rt, "the cache slides");
  if (rt.HasInput(GroupQuery::kQueryLengths)) return Decline(rt, "the queries have lengths");
  attrs.Ignore("v_quant_type");  // These are for a quantized cache.
  attrs.Ignore("kv_cache_bit_width");
  return new GroupQuery(attrs, rt);
}

}  // namespace

void RegisterGroupQuery(Backend& backend) {
  Replace(backend, "com.microsoft:GroupQueryAttention", MakeGroupQuery);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
