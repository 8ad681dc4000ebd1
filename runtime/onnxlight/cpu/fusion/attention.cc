// Two products around a softmax, with the transposes, factors and masks that exporters put between.
#include <cmath>

#include "onnxlight/cpu/fusion/fusions.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using Ints = std::vector<int64_t>;

// The producer, if it is of that type and nothing else needs its result.
const ir::Node* SoleProducer(const ir::Value* value, std::string_view op_type) {
  return value != nullptr && value->uses().size() == 1 && !value->is_exposed()
             ? value->producer(op_type)
             : nullptr;
}

// Whether `value` is the sizes of `x` from axis `start` up to `end`, both counted from the last.
bool IsPartOfShape(const ir::Value* value, const ir::Value* x, int64_t start, int64_t end) {
  const ir::Node* slice = value != nullptr ? value->producer("Slice") : nullptr;
  if (slice == nullptr || slice->inputs().size() != 3 || slice->input(0) == nullptr) return false;
  const ir::Node* shape = slice->input(0)->producer("Shape");
  return shape != nullptr && shape->input(0) == x && shape->Int("start", 0) == 0 &&
         shape->attribute("end") == nullptr && IntsOf(slice->input(1)) == Ints{start} &&
         IntsOf(slice->input(2)) == Ints{end};
}

// PyTorch swaps the last two axes of a tensor of any rank by making it one of three, transposing
// that, and giving it its other axes back. Returns that tensor, or null.
ir::Value* BeforeSwapOfLastAxes(const ir::Value* value) {
  const ir::Node* unfold = value->producer("Reshape");
  const ir::Node* swap = unfold != nullptr ? SoleProducer(unfold->input(0), "Transpose") : nullptr;
  const ir::Node* fold = swap != nullptr ? SoleProducer(swap->input(0), "Reshape") : nullptr;
  if (fold == nullptr || swap->Ints("perm") != Ints{0, 2, 1} || fold->input(1) == nullptr ||
      unfold->input(1) == nullptr) {
    return nullptr;
  }
  ir::Value* x = fold->input(0);
  const ir::Node* folded = fold->input(1)->producer("Concat");
  const ir::Node* unfolded = unfold->input(1)->producer("Concat");
  if (folded == nullptr || unfolded == nullptr || folded->inputs().size() != 3 ||
      unfolded->inputs().size() != 3) {
    return nullptr;
  }
  const bool swaps =
      IntsOf(folded->input(0)) == Ints{-1} && IsPartOfShape(folded->input(1), x, -2, -1) &&
      IsPartOfShape(folded->input(2), x, -1, INT64_MAX) &&
      IsPartOfShape(unfolded->input(0), x, INT64_MIN, -2) &&
      unfolded->input(1) == folded->input(2) && unfolded->input(2) == folded->input(1);
  return swaps ? x : nullptr;
}

class AttentionMatch {
 public:
  void FuseAround(const ir::Node& softmax) {
    const ir::Node* scores = ProductBefore(softmax.input(0));
    ir::Node* last = scores != nullptr ? ProductAfter(softmax.output()) : nullptr;
    if (last == nullptr || last->input(1) == nullptr) return;
    ir::Value* query = BeforeTranspose(BeforeFactors(scores->input(0)), "query_perm", true);
    ir::Value* key = BeforeFactors(scores->input(1));
    if (ir::Value* unswapped = BeforeSwapOfLastAxes(key)) {
      key = unswapped;
      attributes_.emplace_back("swaps_key", true);
    }
    key = BeforeTranspose(key, "key_perm", false);
    ir::Value* value = BeforeTranspose(last->input(1), "value_perm", true);
    if (ir::Node* merge = SoleUser(last->output(), "Transpose"); KeepsRows(merge)) {
      attributes_.emplace_back("result_perm", merge->Ints("perm"));
      last = merge;
    }
    attributes_.emplace_back("axis", softmax.Int("axis", softmax.opset() < 13 ? 1 : -1));
    attributes_.emplace_back("scale", scale_);
    attributes_.emplace_back("needs_float", needs_float_);
    Fuse(*last, "Attention", {query, key, value, bias_, mask_}, std::move(attributes_));
  }

 private:
  static bool KeepsRows(const ir::Node* transpose) {
    const Ints perm = transpose != nullptr ? transpose->Ints("perm") : Ints();
    return !perm.empty() && perm.back() == std::ssize(perm) - 1;
  }

  ir::Value* BeforeTranspose(ir::Value* value, std::string_view attribute, bool must_keep_rows) {
    const ir::Node* transpose = value->producer("Transpose");
    if (transpose == nullptr || transpose->input(0) == nullptr) return value;
    const Ints perm = transpose->Ints("perm");
    // The last axis of a key may become either of the last two.
    const bool moves_one_up = perm.size() > 1 && perm.end()[-2] == std::ssize(perm) - 1;
    if (!KeepsRows(transpose) && (must_keep_rows || !moves_one_up)) return value;
    attributes_.emplace_back(attribute, perm);
    return transpose->input(0);
  }

  // Gathers the constants that it was multiplied or divided by.
  ir::Value* BeforeFactors(ir::Value* value) {
    constexpr int kMostFactors = 3;
    for (int i = 0; i < kMostFactors && value != nullptr && value->producer() != nullptr; ++i) {
      const ir::Node& node = *value->producer();
      if (!(node.Is("Mul") || node.Is("Div")) || node.inputs().size() != 2) break;
      const size_t place = node.Is("Mul") && !ScalarOf(node.input(1), 1) ? 0 : 1;
      const std::optional<float> factor = ScalarOf(node.input(place), 1);
      if (!factor || !std::isnormal(*factor) || node.input(1 - place) == nullptr) break;
      scale_ *= node.Is("Mul") ? *factor : 1.0 / *factor;
      value = node.input(1 - place);
    }
    return value;
  }

  ir::Value* BeforeCast(ir::Value* value) {
    ir::Value* before = BeforeFloatCast(value);
    needs_float_ = needs_float_ || before != nullptr;
    return before != nullptr ? before : value;
  }

  const ir::Node* ProductBeforeMask(ir::Value* value) {
    value = BeforeCast(value);
    if (const ir::Node* where = SoleProducer(value, "Where")) {
      const bool hides = ScalarOf(where->input(1), 1).has_value();
      const std::optional<float> hidden_score = ScalarOf(where->input(hides ? 1 : 2), 1);
      mask_ = where->input(0);
      if (!hidden_score || mask_ == nullptr) return nullptr;
      attributes_.emplace_back("hides", hides);
      attributes_.emplace_back("hidden_score", *hidden_score);
      value = BeforeCast(where->input(hides ? 2 : 1));
    }
    if (value == nullptr || value->sole_user() == nullptr) return nullptr;
    const ir::Node* product = SoleProducer(BeforeFactors(value), "MatMul");
    // With constant weights it is a classifier or a router, and FuseDense does better.
    const bool has_keys = product != nullptr && product->input(0) != nullptr &&
                          product->input(1) != nullptr && product->input(1)->constant() == nullptr;
    return has_keys ? product : nullptr;
  }

  const ir::Node* ProductBefore(ir::Value* value) {
    value = BeforeCast(value);
    const ir::Node* add = SoleProducer(value, "Add");
    if (add == nullptr) return ProductBeforeMask(value);
    for (const size_t side : {0, 1}) {
      AttentionMatch attempt = *this;
      attempt.bias_ = add->input(1 - side);
      const ir::Node* product = attempt.ProductBeforeMask(add->input(side));
      if (product == nullptr || attempt.bias_ == nullptr) continue;
      *this = std::move(attempt);
      return product;
    }
    return nullptr;
  }

  ir::Node* ProductAfter(const ir::Value* value) {
    for (const ir::Node* cast; (cast = SoleUser(value, "Cast")) != nullptr;) {
      if (BeforeCast(cast->output()) != value) return nullptr;
      value = cast->output();
    }
    // Where(IsNaN(p), 0, p), for the queries that may see no key.
    if (value != nullptr && value->uses().size() == 2 && !value->is_exposed()) {
      const ir::Node* test = value->uses()[value->uses()[0].node->Is("IsNaN") ? 0 : 1].node;
      const ir::Node* where = test->Is("IsNaN") ? SoleUser(test->output(), "Where") : nullptr;
      if (where == nullptr || ScalarOf(where->input(1), 1) != 0 || where->input(2) != value ||
          &where->graph() != &value->graph()) {
        return nullptr;
      }
      attributes_.emplace_back("zeroes_nan", true);
      value = where->output();
    }
    ir::Node* product = SoleUser(value, "MatMul");
    return product != nullptr && product->input(0) == value ? product : nullptr;
  }

  double scale_ = 1;
  bool needs_float_ = false;
  ir::Value* bias_ = nullptr;
  ir::Value* mask_ = nullptr;
  std::vector<ir::Attribute> attributes_;
};

}  // namespace

void FuseAttention(ir::Graph& graph) {
  for (const ir::Node* node : graph.nodes()) {
    if (node->Is("Softmax")) AttentionMatch().FuseAround(*node);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
