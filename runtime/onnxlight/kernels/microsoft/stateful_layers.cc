// onnxruntime's forms of CausalConvWithState and LinearAttention, on ONNX's own.
#include <algorithm>

#include "onnxlight/kernels/microsoft/inner_node.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Its arguments are the input and, if it has one, the state.
InnerNode MakeCausalConv(Attributes& attrs, RuntimeContext& rt, int bias, bool has_state) {
  NodeDraft draft("CausalConvWithState", 29, 2);
  draft.Inherited(attrs, {"activation", "dilation"})
      .Argument()
      .Forwarded(rt, 1)
      .Forwarded(rt, bias);
  if (has_state) draft.Argument();
  return InnerNode(draft);
}

class MicrosoftCausalConv final : public KernelBase {
 public:
  MicrosoftCausalConv(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : convolution_(MakeCausalConv(attrs, rt, 2, rt.HasInput(kState))),
        channels_last_(attrs.Bool("channels_last", false)) {
    RequireCpuForm(attrs, "ndim", 1);
    RequireCpuForm(attrs, "state_channels_last", -1);
    for (const char* name : {"state_window", "state_update_capacity", "state_length",
                             "input_channel_offset", "input_channels"}) {
      RequireCpuForm(attrs, name, 0);
    }
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor state = rt.HasInput(kState) ? ChannelsFirst(rt, rt.Input(kState)) : Tensor();
    const Tensors results = convolution_.RunForAll(rt, {ChannelsFirst(rt, x), state});
    for (int index = 0; index < 2; ++index) {
      Tensor result = results[index];
      if (channels_last_) {
        Shape shape = x.shape();
        shape[1] = result.dim(2);
        result = WithChannelsMoved(rt, result, false).Reshaped(shape);
      }
      rt.SetOutput(index, result);
    }
  }

 private:
  static constexpr int kState = 3;

  // With channels_last, the channels are all the axes after the second.
  Tensor ChannelsFirst(RuntimeContext& rt, const Tensor& x) const {
    if (!channels_last_) return x;
    Require(x.rank() >= 3, {"the input and the state must have rank 3 or more"});
    const Shape flat{x.dim(0), x.dim(1), x.shape().Product(2, x.rank())};
    return WithChannelsMoved(rt, x.Reshaped(flat), true);
  }

  InnerNode convolution_;
  bool channels_last_;
};

// On sequences of several lengths, which lie one after another in [tokens, channels].
class VarlenCausalConv final : public KernelBase {
 public:
  VarlenCausalConv(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : convolution_(MakeCausalConv(attrs, rt, kBias, true)),
        capacity_(attrs.Int("state_update_capacity", 0)) {
    RequireCpuForm(attrs, "delta_offset", 0);
    RequireCpuForm(attrs, "group_size", 1);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor& states = rt.Input(kStates);
    RequireRank(x, 2, "the input");
    RequireRank(states, 3, "initial_state");
    RequireType(states, x.type(), "initial_state");
    const int64_t channels = x.dim(1);
    const Shape bounds =
        ReadSequenceBounds(rt.Input(kBounds), x.dim(0), "cumulative_sequence_length");
    const int64_t batch = bounds.rank() - 1;
    RequireShape(states, {batch, channels, states.dim(2)}, "initial_state");
    const Shape captured =
        capacity_ > 0 ? ReadInts(rt.Input(kCaptured), "capture_count") : Shape::Filled(batch, 0);
    Require(captured.rank() == batch, {"capture_count must have ", batch, " entries"});

    Tensor y = rt.Allocate(x.type(), x.shape());
    Tensor last_states = rt.Allocate(x.type(), states.shape());
    Tensor first_tokens = rt.Zeros(x.type(), {batch, capacity_, channels});
    for (int64_t item = 0; item < batch; ++item) {
      const int64_t length = bounds[item + 1] - bounds[item];
      const Tensor tokens =
          SliceAlong(rt, x, 0, bounds[item], length).Reshaped({1, length, channels});
      const Tensors results = convolution_.RunForAll(
          rt, {WithChannelsMoved(rt, tokens, true), SliceAlong(rt, states, 0, item, 1)});
      CopyElements(WithChannelsMoved(rt, results[0], false), 0, y, bounds[item] * channels,
                   tokens.size());
      CopyElements(results[1], 0, last_states, item * results[1].size(), results[1].size());
      const int64_t count = std::clamp<int64_t>(captured[item], 0, std::min(capacity_, length));
      CopyElements(tokens, 0, first_tokens, item * capacity_ * channels, count * channels);
    }
    rt.SetOutput(0, y);
    rt.SetOutput(1, last_states);
    rt.SetOutput(2, first_tokens);
  }

 private:
  enum Input : uint8_t { kBounds = 2, kBias, kStates, kCaptured };

  InnerNode convolution_;
  int64_t capacity_;
};

// It also takes fewer heads of queries or of keys than of values, and gates that it does not use.
class MicrosoftLinearAttention final : public KernelBase {
 public:
  MicrosoftLinearAttention(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : query_heads_(attrs.Int("q_num_heads")),
        value_heads_(attrs.Int("kv_num_heads")),
        attention_(MakeAttention(attrs, rt)) {
    Require(query_heads_ > 0 && value_heads_ > 0, {"the counts of heads must be positive"});
    RequireCpuForm(attrs, "state_window", 0);
  }

  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(0), 3, "query");
    RequireRank(rt.Input(1), 3, "key");
    const int64_t size = rt.Input(0).dim(2) / query_heads_;
    const Tensor query = WithHeads(rt, rt.Input(0), size, std::max(query_heads_, value_heads_));
    const Tensors results =
        attention_.RunForAll(rt, {query, WithHeads(rt, rt.Input(1), size, value_heads_)});
    rt.SetOutput(0, results[0]);
    rt.SetOutput(1, results[1]);
  }

 private:
  InnerNode MakeAttention(Attributes& attrs, RuntimeContext& rt) const {
    const std::string rule = attrs.String("update_rule", "gated_delta");
    NodeDraft draft("LinearAttention", 27, 2);
    draft.Inherited(attrs, {"update_rule", "kv_num_heads", "scale", "chunk_size"});
    draft.Int("q_num_heads", std::max(query_heads_, value_heads_));
    draft.Argument().Argument().Forwarded(rt, 2).Forwarded(rt, 3);
    if (rule.starts_with("gated")) {
      draft.Forwarded(rt, 4);
    } else {
      draft.Skipped();
    }
    if (rule.ends_with("delta")) draft.Forwarded(rt, 5);
    return InnerNode(draft);
  }

  // Repeats each head of that size, until there are `heads`.
  static Tensor WithHeads(RuntimeContext& rt, const Tensor& x, int64_t size, int64_t heads) {
    const int64_t given = size > 0 && x.dim(2) % size == 0 ? x.dim(2) / size : 0;
    Require(given > 0 && heads % given == 0,
            {x.dim(2), " features are not heads of size ", size, " that ", heads, " can share"});
    const Tensor split = x.Reshaped({x.dim(0), x.dim(1), given, 1, size});
    return Expanded(rt, split, {x.dim(0), x.dim(1), given, heads / given, size})
        .Reshaped({x.dim(0), x.dim(1), heads * size});
  }

  int64_t query_heads_;
  int64_t value_heads_;
  InnerNode attention_;
};

}  // namespace

void RegisterStatefulLayers() {
  Register<MicrosoftCausalConv>("com.microsoft:CausalConvWithState", {2, 4, 2});
  Register<VarlenCausalConv>("com.microsoft:VarlenCausalConvWithState", {3, 6, 3});
  Register<MicrosoftLinearAttention>("com.microsoft:LinearAttention", {3, 6, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
