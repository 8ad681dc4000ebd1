// Linear attention on packed sequences, with the activations of its gates built in.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// All tensors are float.
struct DeltaRecurrence {
  // Runs one head of the values over the tokens of one item.
  void Run(int64_t item, int64_t head) {
    const int64_t heads = value.dim(1);
    const int64_t size = value.dim(2);
    const int64_t key_size = key.dim(2);
    const int64_t gates = decay.dim(2);
    float* memory = state.MutableData<float>() + (item * heads + head) * size * key_size;
    for (int64_t token = bounds[item]; token < bounds[item + 1]; ++token) {
      const int64_t slot = token * heads + head;
      const int64_t key_slot = token * key.dim(1) + head / (heads / key.dim(1));
      const float* keys = key.Data<float>() + key_slot * key_size;
      const float* queries = query.Data<float>() + key_slot * key_size;
      const float* factors = decay.Data<float>() + slot * gates;
      const float* values = value.Data<float>() + slot * size;
      for (int64_t feature = 0; feature < size; ++feature) {
        float* row = memory + feature * key_size;
        for (int64_t i = 0; i < key_size; ++i) row[i] *= factors[gates == 1 ? 0 : i];
        float delta = values[feature];
        if (!rate.empty()) {
          delta -= std::inner_product(row, row + key_size, keys, 0.0F);
          delta *= rate.Data<float>()[slot];
        }
        for (int64_t i = 0; i < key_size; ++i) row[i] += delta * keys[i];
        deltas.MutableData<float>()[slot * size + feature] = delta;
        y.MutableData<float>()[slot * size + feature] =
            scale * std::inner_product(row, row + key_size, queries, 0.0F);
      }
    }
  }

  // Each is [tokens, heads, size]. A decay is a factor, one for a head or for each key feature.
  Tensor query, key, value, decay, deltas, y;
  Tensor rate;   // [tokens, heads], or none if nothing is recalled before a value is stored.
  Tensor state;  // [batch, heads, value size, key size]
  Shape bounds;
  float scale = 1;
};

class GatedDeltaNet final : public KernelBase {
 public:
  explicit GatedDeltaNet(Attributes& attrs)
      : rule_(attrs.Choice<Rule>("update_rule", {"gated_delta", "gated", "delta", "linear"})),
        scale_(ReadScale(attrs)),
        lower_bound_(attrs.Float("gate_lower_bound", -5)),
        capacity_(attrs.Int("state_update_capacity", 0)),
        squashes_rate_(attrs.Choice("beta_activation", {"none", "sigmoid"}) != 0),
        normalizes_(attrs.Bool("qk_l2_norm", false)) {
    constexpr Gate kGates[] = {Gate::kNone, Gate::kSoftplus, Gate::kSoftplus, Gate::kSigmoid,
                               Gate::kSigmoid};
    gate_ = kGates[attrs.Choice("gate_activation", {"none", "softplus", "qwen", "sigmoid", "kda"})];
    attrs.Ignore("chunk_size");
  }

  void Run(RuntimeContext& rt) override {
    // The axes of the tokens: one, or the batch and the length.
    const Tensor& input = rt.Input(kQuery);
    const int token_axes = input.rank() - (rt.HasInput(kKey) ? 2 : 1);
    Require(token_axes == 1 || token_axes == 2, {"query cannot have rank ", input.rank()});
    const Shape tokens = input.shape().Slice(0, token_axes);

    DeltaRecurrence net;
    ReadProjections(rt, tokens, net);
    ReadGates(rt, tokens, net);
    net.bounds = ReadBounds(rt, tokens);
    const int64_t heads = net.value.dim(1);
    const Shape state{net.bounds.rank() - 1, heads, net.value.dim(2), net.key.dim(2)};
    net.state = rt.HasInput(kState) ? FloatCopy(rt, kState) : rt.Zeros(kFloat, state);
    RequireShape(net.state, state, "initial_state");
    net.deltas = rt.Allocate(kFloat, net.value.shape());
    net.y = rt.Allocate(kFloat, net.value.shape());
    net.scale = static_cast<float>(ScaleOrDefault(scale_, net.key.dim(2)));
    const double cost =
        4 * static_cast<double>(net.key.dim(0)) * static_cast<double>(state[2] * state[3]);
    rt.ParallelFor(state[0] * heads, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) net.Run(task / heads, task % heads);
    });

    Shape shape = tokens;
    shape.append(net.value.shape().Slice(1, 3));
    SetOutputAs(rt, 0, net.y.Reshaped(shape), input.type());
    rt.SetOutput(1, net.state);
    if (rt.HasOutput(2)) rt.SetOutput(2, FirstUpdates(rt, net));
  }

 private:
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kBounds,
    kDecay,
    kRate,
    kState,
    kLogSpeed,
    kGateBias,
    kCaptured,
    kCaptures
  };
  enum class Rule : uint8_t { kGatedDelta, kGated, kDelta, kLinear };
  enum class Gate : uint8_t { kNone, kSoftplus, kSigmoid };

  // A copy of the input as [tokens, heads, size], where a missing size is 1.
  static Tensor ByToken(RuntimeContext& rt, int input, const Shape& tokens, const char* what) {
    const Tensor x = FloatCopy(rt, input);
    const int axes = x.rank() - tokens.rank();
    Require((axes == 1 || axes == 2) && x.shape().Slice(0, tokens.rank()) == tokens,
            {what, " must have the tokens of the query, and then its heads"});
    return x.Reshaped({tokens.ElementCount(), x.dim(tokens.rank()), axes == 2 ? x.dim(-1) : 1});
  }

  void ReadProjections(RuntimeContext& rt, const Shape& tokens, DeltaRecurrence& net) const {
    net.query = ByToken(rt, kQuery, tokens, "query");
    if (rt.HasInput(kKey)) {
      RequireRank(rt.Input(kValue), tokens.rank() + 2, "value");
      net.key = ByToken(rt, kKey, tokens, "key");
      net.value = ByToken(rt, kValue, tokens, "value");
    } else {
      // The state tells how the query's features split into the three.
      const Tensor packed = net.query;
      const Tensor& state = rt.Input(kState);
      RequireRank(state, 4, "initial_state");
      const int64_t values = state.dim(1) * state.dim(2);
      const int64_t size = state.dim(3);
      const int64_t keys = (packed.dim(1) - values) / 2;
      Require(size > 0 && keys > 0 && keys % size == 0 && 2 * keys + values == packed.dim(1),
              {"the ", packed.dim(1), " packed features do not fit initial_state"});
      const Shape key_shape{packed.dim(0), keys / size, size};
      net.query = SliceAlong(rt, packed, 1, 0, keys).Reshaped(key_shape);
      net.key = SliceAlong(rt, packed, 1, keys, keys).Reshaped(key_shape);
      net.value = SliceAlong(rt, packed, 1, 2 * keys, values)
                      .Reshaped({packed.dim(0), state.dim(1), state.dim(2)});
    }
    RequireShape(net.key, net.query.shape(), "key");
    Require(net.key.dim(2) > 0 && net.value.dim(2) > 0, {"the heads are empty"});
    Require(net.key.dim(1) > 0 && net.value.dim(1) % net.key.dim(1) == 0,
            {net.value.dim(1), " value heads cannot share ", net.key.dim(1), " key heads"});
    if (!normalizes_) return;
    Normalize(net.query);
    Normalize(net.key);
  }

  void Normalize(Tensor& x) const {
    const float epsilon = gate_ == Gate::kSigmoid ? 1e-6F : 1e-12F;  // As in onnxruntime.
    const int64_t size = x.dim(2);
    for (int64_t first = 0; first < x.size(); first += size) {
      float* head = x.MutableData<float>() + first;
      const float factor = 1 / std::sqrt(std::inner_product(head, head + size, head, epsilon));
      for (int64_t i = 0; i < size; ++i) head[i] *= factor;
    }
  }

  void ReadGates(RuntimeContext& rt, const Shape& tokens, DeltaRecurrence& net) const {
    const Shape per_head{net.value.dim(0), net.value.dim(1), 1};
    if (rule_ == Rule::kGatedDelta || rule_ == Rule::kDelta) {
      net.rate = ByToken(rt, kRate, tokens, "beta");
      RequireShape(net.rate, per_head, "beta");
      if (squashes_rate_) {
        for (float& rate : net.rate.MutableValues<float>()) rate = SigmoidOf(rate);
      }
    }
    if (rule_ == Rule::kGatedDelta || rule_ == Rule::kGated) {
      net.decay = ByToken(rt, kDecay, tokens, "decay");
      const int64_t gates = net.decay.dim(2) == 1 ? 1 : net.key.dim(2);
      RequireShape(net.decay, {per_head[0], per_head[1], gates}, "decay");
      if (gate_ != Gate::kNone) ActivateDecay(rt, net.decay);
    } else {
      net.decay = rt.Zeros(kFloat, per_head);
    }
    for (float& logarithm : net.decay.MutableValues<float>()) logarithm = std::exp(logarithm);
  }

  void ActivateDecay(RuntimeContext& rt, Tensor& decay) const {
    const int64_t heads = decay.dim(1);
    const int64_t gates = decay.dim(2);
    const Tensor log_speeds = InputAs<float>(rt, kLogSpeed);
    RequireSize(log_speeds, heads, "a_log");
    const Tensor& bias = rt.Input(kGateBias);
    const int64_t biases = bias.size() == heads ? 1 : gates;
    RequireSize(bias, heads * biases, "dt_bias");
    AddTo(rt, decay, bias.Reshaped({heads, biases}));
    float* values = decay.MutableData<float>();
    for (int64_t i = 0; i < decay.size(); ++i) {
      const float speed = std::exp(log_speeds.Data<float>()[i / gates % heads]);
      values[i] = gate_ == Gate::kSoftplus ? -speed * SoftplusOf(values[i])
                                           : lower_bound_ * SigmoidOf(speed * values[i]);
    }
  }

  static Shape ReadBounds(RuntimeContext& rt, const Shape& tokens) {
    const int64_t count = tokens.ElementCount();
    if (rt.HasInput(kBounds)) return ReadSequenceBounds(rt.Input(kBounds), count, "cu_seqlens");
    const int64_t batch = tokens.rank() == 2 ? tokens[0] : rt.Input(kState).dim(0);
    Require(batch > 0 && count > 0 && count % batch == 0,
            {count, " tokens do not split into ", batch, " sequences"});
    Shape bounds;
    for (int64_t item = 0; item <= batch; ++item) bounds.push_back(item * (count / batch));
    return bounds;
  }

  // For each item: the decays, the keys and the deltas of its first tokens, from which a caller
  // can replay a part of the step.
  Tensor FirstUpdates(RuntimeContext& rt, const DeltaRecurrence& net) const {
    const int64_t batch = net.bounds.rank() - 1;
    int64_t width = 0;
    for (const Tensor* part : {&net.decay, &net.key, &net.deltas})
      width += part->dim(1) * part->dim(2);
    Tensor updates = rt.Zeros(kFloat, {batch, CheckedMul(capacity_, width)});
    const bool is_off =
        rt.HasInput(kCaptures) && ReadInt(rt.Input(kCaptures), "state_update_active") == 0;
    if (updates.empty() || is_off) return updates;
    RequireSize(rt.Input(kCaptured), batch, "capture_count");
    const Shape counts = ReadInts(rt.Input(kCaptured), "capture_count");
    int64_t place = 0;
    for (int64_t item = 0; item < batch; ++item) {
      const int64_t length = net.bounds[item + 1] - net.bounds[item];
      const int64_t count = std::clamp<int64_t>(counts[item], 0, std::min(capacity_, length));
      for (const Tensor* part : {&net.decay, &net.key, &net.deltas}) {
        const int64_t size = part->dim(1) * part->dim(2);
        CopyElements(*part, net.bounds[item] * size, updates, place, count * size);
        place += capacity_ * size;
      }
    }
    return updates;
  }

  Rule rule_;
  Gate gate_;
  std::optional<float> scale_;
  float lower_bound_;
  int64_t capacity_;
  bool squashes_rate_;
  bool normalizes_;
};

}  // namespace

void RegisterGatedDeltaNet() { Register<GatedDeltaNet>("com.microsoft:GatedDeltaNet", {1, 11, 3}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
