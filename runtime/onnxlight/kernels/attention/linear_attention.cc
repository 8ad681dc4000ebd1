#include <algorithm>
#include <cmath>
#include <optional>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// All are float [batch, heads, length, size], but for the state. An absent one has no type.
struct Recurrence {
  // `head` is one of the keys', and counts across the batch. `update` has room for a value.
  void Run(int64_t head, float* update) {
    const int64_t length = key.dim(2);
    const int64_t key_size = key.dim(3);
    const int64_t size = value.dim(3);
    const int64_t group = query.dim(1) / key.dim(1);
    float* memory = state.MutableData<float>() + head * key_size * size;
    const auto add_recalled = [&](const float* probe, float factor, float* sum) {
      for (int64_t i = 0; i < key_size; ++i)
        AddScaled(memory + i * size, factor * probe[i], size, sum);
    };
    for (int64_t time = 0; time < length; ++time) {
      const int64_t token = head * length + time;
      const float* keys = key.Data<float>() + token * key_size;
      if (!decay.empty()) Decay(token, memory);
      std::copy_n(value.Data<float>() + token * size, size, update);
      float rate = 1;
      if (!beta.empty()) {
        add_recalled(keys, -1, update);
        rate = beta.Data<float>()[token];
      }
      for (int64_t i = 0; i < key_size; ++i)
        AddScaled(update, rate * keys[i], size, memory + i * size);
      for (int64_t reader = head * group; reader < (head + 1) * group; ++reader) {
        const int64_t row = reader * length + time;
        add_recalled(query.Data<float>() + row * key_size, scale,
                     y.MutableData<float>() + row * size);
      }
      if (!history.empty()) {
        std::copy_n(memory, key_size * size,
                    history.MutableData<float>() + token * key_size * size);
      }
    }
  }

  void Decay(int64_t token, float* memory) const {
    const int64_t gates = decay.dim(3);
    const int64_t size = key.dim(3) * value.dim(3) / gates;
    for (int64_t gate = 0; gate < gates; ++gate) {
      const float factor = std::exp(decay.Data<float>()[token * gates + gate]);
      for (int64_t i = 0; i < size; ++i) memory[gate * size + i] *= factor;
    }
  }

  static void AddScaled(const float* x, float factor, int64_t count, float* sum) {
    for (int64_t i = 0; i < count; ++i) sum[i] += factor * x[i];
  }

  Tensor query, key, value, decay, beta, state, y;
  Tensor history;  // The state after each token: [batch, heads, length, key size, size].
  float scale = 1;
};

class LinearAttention final : public KernelBase {
 public:
  explicit LinearAttention(Attributes& attrs)
      : query_heads_(attrs.Int("q_num_heads")),
        key_heads_(attrs.Int("kv_num_heads")),
        rule_(attrs.Choice<Rule>("update_rule", {"gated_delta", "gated", "delta", "linear"})) {
    if (const float scale = attrs.Float("scale", 0); scale != 0) scale_ = scale;
    attrs.Ignore("chunk_size");
    value_heads_ = attrs.Int("v_num_heads", 0);
    if (value_heads_ == 0) {
      value_heads_ = key_heads_;
      return;
    }
    Require(query_heads_ == key_heads_, {"v_num_heads needs q_num_heads to equal kv_num_heads"});
    Require(value_heads_ > 0 && key_heads_ > 0 && value_heads_ % key_heads_ == 0,
            {value_heads_, " value heads cannot share ", key_heads_, " key heads"});
  }

  void Run(RuntimeContext& rt) override {
    const DataType type = rt.Input(0).type();
    if (Widened(type) != kFloat) FailType(type);
    Recurrence recurrence = ReadInputs(rt);
    const Tensor& state = recurrence.state;
    if (!state.empty()) {
      const int64_t heads = state.dim(0) * state.dim(1);
      const double cost = 4 * static_cast<double>(recurrence.key.dim(2)) *
                          static_cast<double>(state.dim(2) * state.dim(3));
      rt.ParallelFor(heads, cost, [&](int64_t begin, int64_t end) {
        Tensor update = rt.Allocate(kFloat, {state.dim(3)});
        for (int64_t head = begin; head < end; ++head)
          recurrence.Run(head, update.MutableData<float>());
      });
    }
    SetOutputAs(rt, 0, MergeHeads(rt, recurrence.y), type);
    const DataType state_type = rt.HasInput(3) ? rt.Input(3).type() : type;
    SetOutputAs(rt, 1, state, state_type);
    if (rt.HasOutput(2)) {
      SetOutputAs(rt, 2, Transposed(rt, recurrence.history, {0, 2, 1, 3, 4}), state_type);
    }
  }

 private:
  enum class Rule : uint8_t { kGatedDelta, kGated, kDelta, kLinear };

  // Repeats each head of the queries or keys for the value heads that share it.
  Tensor ForEachValueHead(RuntimeContext& rt, const Tensor& x) const {
    if (value_heads_ == key_heads_) return x;
    const Shape repeated{x.dim(0), key_heads_, value_heads_ / key_heads_, x.dim(2), x.dim(3)};
    return Expanded(rt, x.Reshaped({x.dim(0), key_heads_, 1, x.dim(2), x.dim(3)}), repeated)
        .Reshaped({x.dim(0), value_heads_, x.dim(2), x.dim(3)});
  }

  Recurrence ReadInputs(RuntimeContext& rt) const {
    Recurrence in;
    in.value = SplitHeads(rt, InputAs<float>(rt, 2), value_heads_, "value");
    in.query = ForEachValueHead(rt, SplitHeads(rt, InputAs<float>(rt, 0), query_heads_, "query"));
    in.key = ForEachValueHead(rt, SplitHeads(rt, InputAs<float>(rt, 1), key_heads_, "key"));
    CheckHeads(in.query, in.key, in.value);
    const int64_t batch = in.key.dim(0);
    const int64_t length = in.key.dim(2);
    const int64_t key_size = in.key.dim(3);
    Require(in.query.dim(2) == length,
            {"query has ", in.query.dim(2), " tokens; key has ", length});

    const bool is_gated = rule_ == Rule::kGatedDelta || rule_ == Rule::kGated;
    const bool is_delta = rule_ == Rule::kGatedDelta || rule_ == Rule::kDelta;
    Require(rt.HasInput(4) == is_gated,
            {"this update_rule ", is_gated ? "needs" : "takes no", " decay"});
    Require(rt.HasInput(5) == is_delta,
            {"this update_rule ", is_delta ? "needs" : "takes no", " beta"});
    if (is_gated) {
      in.decay = SplitHeads(rt, InputAs<float>(rt, 4), value_heads_, "decay");
      RequireShape(rt.Input(4),
                   {batch, length, value_heads_ * (in.decay.dim(3) == 1 ? 1 : key_size)}, "decay");
    }
    if (is_delta) {
      RequireRank(rt.Input(5), 3, "beta");
      in.beta = SplitHeads(rt, Expanded(rt, InputAs<float>(rt, 5), {batch, length, value_heads_}),
                           value_heads_, "beta");
    }

    in.state = rt.Zeros(kFloat, {batch, value_heads_, key_size, in.value.dim(3)});
    if (rt.HasInput(3)) {
      RequireShape(rt.Input(3), in.state.shape(), "past_state");
      CopyElements(InputAs<float>(rt, 3), 0, in.state, 0, in.state.size());
    }
    in.y = rt.Zeros(kFloat, {batch, in.query.dim(1), length, in.value.dim(3)});
    if (rt.HasOutput(2)) {
      in.history = rt.Allocate(kFloat, {batch, value_heads_, length, key_size, in.value.dim(3)});
    }
    in.scale = static_cast<float>(ScaleOrDefault(scale_, key_size));
    return in;
  }

  int64_t query_heads_;
  int64_t key_heads_;
  int64_t value_heads_;  // Those of the state, too.
  Rule rule_;
  std::optional<float> scale_;
};

}  // namespace

void RegisterLinearAttention() { Register<LinearAttention>("LinearAttention", {3, 6, 3}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
