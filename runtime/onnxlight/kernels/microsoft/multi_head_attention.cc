// MultiHeadAttention, and its form for one step of a beam search.
#include <array>

#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/microsoft/masked_attention.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Entry `index` of the `count` in [batch, length, heads, count, size], with its heads merged.
Tensor Unpack(RuntimeContext& rt, const Tensor& packed, int64_t index, int64_t count,
              const char* what) {
  RequireRank(packed, 5, what);
  Require(packed.dim(3) == count, {what, " packs ", packed.dim(3), " tensors; expected ", count});
  Shape shape = packed.shape();
  shape[3] = 1;
  return Compacted(rt, packed, shape, {StridesOf(packed.shape()), index * shape[4]})
      .Reshaped({shape[0], shape[1], shape[2] * shape[4]});
}

// The cache of full length, with `recent` written after its first `past` tokens.
Tensor WrittenInto(RuntimeContext& rt, const Tensor& cache, const Tensor& recent, int64_t past,
                   const char* what) {
  RequireRank(cache, 4, what);
  RequireType(cache, recent.type(), what);
  RequireShape(cache, {recent.dim(0), recent.dim(1), cache.dim(2), recent.dim(3)}, what);
  Require(past >= 0 && past <= cache.dim(2) - recent.dim(2),
          {"past_sequence_length is ", past, ", and ", what, " has room for ", cache.dim(2),
           " tokens in all"});
  Tensor present = rt.Allocate(cache.type(), cache.shape());
  CopyElements(cache, 0, present, 0, cache.size());
  if (recent.empty()) return present;
  CopyStrided(rt, recent.shape(), recent, {StridesOf(recent.shape())}, present,
              {StridesOf(cache.shape()), past * cache.dim(3)});
  return present;
}

// The first `length` tokens of such a cache. `beams`, [searches, width, tokens], tells from which
// item of its search each of the `past` ones comes.
Tensor TokensOfBeams(RuntimeContext& rt, const Tensor& cache, const Tensor* beams, int64_t past,
                     int64_t length) {
  const int64_t heads = cache.dim(1);
  const int64_t size = cache.dim(3);
  int64_t width = 1;
  if (beams != nullptr) {
    RequireRank(*beams, 3, "cache_indirection");
    RequireType(*beams, kInt32, "cache_indirection");
    width = beams->dim(1);
    Require(beams->dim(0) * width == cache.dim(0) && beams->dim(2) >= past,
            {"cache_indirection must cover ", cache.dim(0), " beams of ", past, " tokens"});
  }
  Tensor tokens = rt.Allocate(cache.type(), {cache.dim(0), heads, length, size});
  for (int64_t row = 0; row * size < tokens.size(); ++row) {
    const int64_t token = row % length;
    const int64_t head = row / length % heads;
    int64_t item = row / length / heads;
    if (beams != nullptr && token < past) {
      const int32_t beam = beams->Data<int32_t>()[item * beams->dim(2) + token];
      Require(beam >= 0 && beam < width,
              {"cache_indirection has ", beam, ", and there are ", width, " beams"});
      item += beam - item % width;
    }
    CopyElements(cache, ((item * heads + head) * cache.dim(2) + token) * size, tokens, row * size,
                 size);
  }
  return tokens;
}

// Where the inputs after the query, the key and the value are. The past value follows its key.
struct MultiHeadInputs {
  int bias, mask, score_bias, past_key, past_length, beams;
};

class MultiHeadAttention : public KernelBase {
 public:
  MultiHeadAttention(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : MultiHeadAttention(attrs, {3, 4, 5, 6, 8, 9}, rt.HasInput(8)) {}

  void Run(RuntimeContext& rt) override {
    Require(rt.HasInput(at_.past_key) == rt.HasInput(at_.past_key + 1),
            {"past_key and past_value come only together"});
    const std::array<Tensor, 3> recent = ReadProjections(rt);
    const DataType type = recent[kQuery].type();
    MaskedAttention::Operands in;
    in.query = recent[kQuery];
    in.key = UpdateCache(rt, kKey, recent[kKey], "past_key");
    in.value = UpdateCache(rt, kValue, recent[kValue], "past_value");
    in.past = in.key.dim(2) - recent[kKey].dim(2);
    in.mask = rt.OptionalInput(at_.mask);
    in.bias = rt.OptionalInput(at_.score_bias);
    in.keeps_scores = rt.HasOutput(3);
    const auto result = attention_.Apply(rt, in);
    SetOutputAs(rt, 0, result.y, type);
    SetOutputAs(rt, 3, result.scores, type);
  }

 protected:
  MultiHeadAttention(Attributes& attrs, const MultiHeadInputs& at, bool has_full_cache)
      : attention_(attrs), at_(at), has_full_cache_(has_full_cache) {}

 private:
  // The key and the value have the same numbers as outputs.
  enum Input : uint8_t { kQuery, kKey, kValue };

  // Sets the present keys or values, and returns those that the queries see.
  Tensor UpdateCache(RuntimeContext& rt, int part, const Tensor& recent, const char* what) const {
    const Tensor* cache = rt.OptionalInput(at_.past_key + part - kKey);
    if (cache == nullptr || !has_full_cache_) {
      Tensor present = AppendedToPast(rt, cache, recent, what);
      rt.SetOutput(part, present);
      return present;
    }
    const int64_t past = ReadInt(rt.Input(at_.past_length), "past_sequence_length");
    const Tensor present = WrittenInto(rt, *cache, recent, past, what);
    rt.SetOutput(part, present);
    return TokensOfBeams(rt, present, rt.OptionalInput(at_.beams), past, past + recent.dim(2));
  }

  // The query, the key and the value, with their bias and with heads.
  std::array<Tensor, 3> ReadProjections(RuntimeContext& rt) const {
    std::array<Tensor, 3> parts{rt.Input(kQuery)};
    if (!rt.HasInput(kKey)) {
      for (int i = 0; i < 3; ++i) parts[i] = Unpack(rt, rt.Input(kQuery), i, 3, "query");
    } else if (!rt.HasInput(kValue)) {
      for (int i = 0; i < 2; ++i) parts[i + 1] = Unpack(rt, rt.Input(kKey), i, 2, "key");
    } else {
      parts = {rt.Input(kQuery), rt.Input(kKey), rt.Input(kValue)};
    }
    constexpr const char* kNames[] = {"query", "key", "value"};
    const Tensor* bias = rt.OptionalInput(at_.bias);
    int64_t bias_used = 0;
    for (int i = 0; i < 3; ++i) {
      Tensor& part = parts[i];
      // A key or value that comes with heads is from a cache, and has had its bias.
      const bool has_heads = i != kQuery && part.rank() == 4;
      if (!has_heads) RequireRank(part, 3, kNames[i]);
      const int64_t features = has_heads ? part.dim(1) * part.dim(3) : part.dim(2);
      if (bias != nullptr && !has_heads) {
        Require(bias_used + features <= bias->size(), {"bias is too short"});
        Tensor sum = WideCopy(rt, part);
        AddTo(rt, sum, bias->Part(bias_used, {features}));
        part = Convert(rt, sum, part.type());
      }
      bias_used += features;
      if (!has_heads) part = SplitHeads(rt, part, attention_.heads(), kNames[i]);
    }
    if (bias != nullptr) RequireShape(*bias, {bias_used}, "bias");
    return parts;
  }

  MaskedAttention attention_;
  MultiHeadInputs at_;
  bool has_full_cache_;  // The past has room for all steps, and an input tells how much is used.
};

// Input 8, the count of beams, repeats a size of cache_indirection.
struct DecoderMaskedMultiHeadAttention final : MultiHeadAttention {
  explicit DecoderMaskedMultiHeadAttention(Attributes& attrs)
      : MultiHeadAttention(attrs, {10, 3, 4, 5, 7, 9},
                           attrs.Bool("past_present_share_buffer", false)) {
    attrs.Ignore("output_qk");  // The node's outputs say the same.
  }
};

}  // namespace

void RegisterMultiHeadAttention() {
  Register<MultiHeadAttention>("com.microsoft:MultiHeadAttention", {1, 10, 4});
  Register<DecoderMaskedMultiHeadAttention>("com.microsoft:DecoderMaskedMultiHeadAttention",
                                            {1, 11, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
