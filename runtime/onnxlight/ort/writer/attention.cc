// Attention, for the versions and types that onnxruntime has no kernel for.
#include <array>
#include <limits>

#include "onnxlight/ort/writer/expansions.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

enum AttentionInput : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kFilledKeys };

// Tensors are [batch, heads, positions, size], and are computed in float or double.
class AttentionSteps {
 public:
  explicit AttentionSteps(Steps& out)
      : out_(out),
        node_(out.node()),
        result_type_(out.Input(kQuery)->data_type()),
        type_(result_type_ == tensors::kDouble ? tensors::kDouble : tensors::kFloat) {}

  Steps::Values Run(int query_rank) {
    is_packed_ = query_rank >= 0 ? query_rank == 3 : node_.attribute("q_num_heads") != nullptr;
    ir::Value* query = out_.Cast(WithHeads(kQuery, "q_num_heads"), type_);
    ir::Value* keys = WithPast(kKey, kPastKey);
    ir::Value* values = WithPast(kValue, kPastValue);
    query_count_ = out_.SizeOf(query, 2);
    key_count_ = out_.SizeOf(keys, 2);

    ir::Value* scaled = out_.Add("Mul", {query, Scale(query)});
    ir::Value* turned = out_.Add("Transpose", {out_.Cast(keys, type_)}, {{"perm", {0, 1, 3, 2}}});
    ir::Value* scores = GroupedProduct(scaled, turned);
    ir::Value* capped = Capped(scores);
    ir::Value* bias = Bias();
    ir::Value* biased = bias != nullptr ? out_.Add("Add", {capped, bias}) : capped;
    ir::Value* weights = Weights(biased, bias);
    ir::Value* result = GroupedProduct(weights, out_.Cast(values, type_));

    Steps::Values results = {Narrowed(Packed(result)), keys, values};
    if (node_.output(3) != nullptr) {
      const std::array stages = {scores, capped, biased, weights};
      const int64_t mode = node_.Int("qk_matmul_output_mode", 0);
      if (mode < 0 || mode >= std::ssize(stages)) Refuse("qk_matmul_output_mode is not 0 to 3");
      results.push_back(Narrowed(stages[mode]));
    }
    return results;
  }

 private:
  [[noreturn]] void Refuse(std::string_view cause) const {
    wire::Fail(wire::kBadModel, {node_.Describe(), ": ", cause});
  }

  ir::Value* Number(double value) { return out_.Real(value, type_); }
  ir::Value* Hidden() { return Number(-std::numeric_limits<double>::infinity()); }

  ir::Value* Narrowed(ir::Value* value) {
    return type_ == result_type_ ? value : out_.Cast(value, result_type_);
  }

  ir::Value* SwapHeadsAndPositions(ir::Value* value) {
    return out_.Add("Transpose", {value}, {{"perm", {0, 2, 1, 3}}});
  }

  ir::Value* WithHeads(AttentionInput index, std::string_view attribute) {
    ir::Value* input = out_.Input(index);
    if (!is_packed_) return input;
    const int64_t heads = node_.Int(attribute, 0);
    if (heads < 1) Refuse("inputs of rank 3 need q_num_heads and kv_num_heads");
    return SwapHeadsAndPositions(out_.Add("Reshape", {input, out_.Integers({0, 0, heads, -1})}));
  }

  ir::Value* Packed(ir::Value* value) {
    if (!is_packed_) return value;
    return out_.Add("Reshape", {SwapHeadsAndPositions(value), out_.Integers({0, 0, -1})});
  }

  ir::Value* WithPast(AttentionInput index, AttentionInput past) {
    ir::Value* fresh = WithHeads(index, "kv_num_heads");
    if (node_.input(past) == nullptr) return fresh;
    return out_.Add("Concat", {node_.input(past), fresh}, {{"axis", 2}});
  }

  ir::Value* Scale(ir::Value* query) {
    if (node_.attribute("scale") != nullptr) return Number(node_.Float("scale", 0));
    ir::Value* head_size = out_.Cast(out_.SizeOf(query, 3), type_);
    return out_.Add("Reciprocal", {out_.Add("Sqrt", {head_size})});
  }

  // The heads that share one of `shared` become more rows of it, so that it need not be repeated.
  ir::Value* GroupedProduct(ir::Value* rows, ir::Value* shared) {
    ir::Value* batch = out_.SizeOf(rows, 0);
    ir::Value* heads = out_.SizeOf(rows, 1);
    ir::Value* groups = out_.SizeOf(shared, 1);
    ir::Value* row_count = out_.Add("Mul", {out_.Add("Div", {heads, groups}), query_count_});
    ir::Value* grouped = out_.Reshape(rows, {batch, groups, row_count, out_.SizeOf(rows, 3)});
    ir::Value* product = out_.Add("MatMul", {grouped, shared});
    return out_.Reshape(product, {batch, heads, query_count_, out_.SizeOf(shared, 3)});
  }

  ir::Value* Capped(ir::Value* scores) {
    const float softcap = node_.Float("softcap", 0);
    if (softcap <= 0) return scores;
    ir::Value* cap = Number(softcap);
    return out_.Add("Mul", {out_.Add("Tanh", {out_.Add("Div", {scores, cap})}), cap});
  }

  // What is added to the scores, or null.
  ir::Value* Bias() {
    ir::Value* bias = MaskBias();
    for (ir::Value* visible : Visibilities()) {
      bias = out_.Add("Where", {visible, bias != nullptr ? bias : Number(0), Hidden()});
    }
    return bias;
  }

  ir::Value* MaskBias() {
    ir::Value* mask = node_.input(kMask);
    if (mask == nullptr) return nullptr;
    ir::Value* bias = mask->data_type() == tensors::kBool
                          ? out_.Add("Where", {mask, Number(0), Hidden()})
                          : out_.Cast(mask, type_);
    // It hides the keys past its end.
    ir::Value* missing = out_.Add("Sub", {key_count_, out_.SizeOf(mask, -1)});
    ir::Value* pads = out_.Add("Concat", {out_.Integers({0}), missing}, {{"axis", 0}});
    return out_.Add("Pad", {bias, pads, Hidden(), out_.Integers({-1})});
  }

  ir::Value* CountTo(ir::Value* size) {
    return out_.Add("Range", {out_.Integer(0), out_.Add("Squeeze", {size}), out_.Integer(1)});
  }

  // A query sees a key where all of these hold.
  Steps::Values Visibilities() {
    const int64_t behind = node_.Int("left_window_size", -1);
    const int64_t ahead = node_.Int("is_causal", 0) != 0 ? 0 : node_.Int("right_window_size", -1);
    ir::Value* filled = node_.input(kFilledKeys);
    if (behind < 0 && ahead < 0 && filled == nullptr) return {};

    Steps::Values conditions;
    ir::Value* key = CountTo(key_count_);
    if (filled != nullptr) {
      filled = out_.OnAxes("Unsqueeze", filled, {1, 2, 3});
      conditions.push_back(out_.Add("Less", {key, filled}));
    }
    if (behind < 0 && ahead < 0) return conditions;
    // The queries come after the past, or are the last of the filled keys.
    ir::Value* query = out_.OnAxes("Unsqueeze", CountTo(query_count_), {1});
    if (node_.input(kPastKey) != nullptr) {
      query = out_.Add("Add", {query, out_.SizeOf(node_.input(kPastKey), 2)});
    } else if (filled != nullptr) {
      query = out_.Add("Add", {query, out_.Add("Sub", {filled, query_count_})});
    }
    ir::Value* lead = out_.Add("Sub", {key, query});
    if (ahead >= 0) conditions.push_back(out_.Add("LessOrEqual", {lead, out_.Integer(ahead)}));
    if (behind >= 0) conditions.push_back(out_.Add("LessOrEqual", {out_.Integer(-behind), lead}));
    return conditions;
  }

  ir::Value* Weights(ir::Value* scores, ir::Value* bias) {
    const auto precision = static_cast<int32_t>(node_.Int("softmax_precision", type_));
    const bool casts = precision != type_;
    ir::Value* weights = out_.Add("Softmax", {casts ? out_.Cast(scores, precision) : scores});
    if (casts) weights = out_.Cast(weights, type_);
    if (bias == nullptr) return weights;
    // A query that sees no key gives zeros, not NaN.
    ir::Value* is_blind = out_.Add("Equal", {out_.OnAxes("ReduceMax", bias, {-1}), Hidden()});
    return out_.Add("Where", {is_blind, Number(0), weights});
  }

  Steps& out_;
  const ir::Node& node_;
  int32_t result_type_;
  int32_t type_;
  bool is_packed_ = false;  // The inputs have rank 3, with the heads side by side.
  ir::Value* query_count_ = nullptr;
  ir::Value* key_count_ = nullptr;
};

}  // namespace

Steps::Values ExpandAttention(Steps& out, int query_rank) {
  return AttentionSteps(out).Run(query_rank);
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
