// Layer normalization and RMS normalization as exporters spell them out.
#include "onnxlight/cpu/fusion/fusions.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Nothing unless the node is a mean along one axis, which it keeps.
std::optional<int64_t> AxisOfMean(const ir::Node* node) {
  if (node == nullptr || !node->Is("ReduceMean") || node->Int("keepdims", 1) == 0) {
    return std::nullopt;
  }
  const std::vector<int64_t> axes =
      node->opset() < 18 ? node->Ints("axes") : IntsOf(node->input(1));
  return axes.size() == 1 ? std::optional(axes[0]) : std::nullopt;
}

// What `square` is the square of, or null.
ir::Value* RootOf(const ir::Value* square) {
  const ir::Node* node = square != nullptr ? square->producer() : nullptr;
  if (node == nullptr) return nullptr;
  const bool is_square = (node->Is("Mul") && node->input(0) == node->input(1)) ||
                         (node->Is("Pow") && ScalarOf(node->input(1), 1) == 2);
  return is_square ? node->input(0) : nullptr;
}

// The node that divides by `deviation`, in one step or in two, and what it divides.
std::pair<ir::Node*, ir::Value*> DivisionBy(const ir::Value* deviation) {
  ir::Node* div = SoleUser(deviation, "Div");
  if (div != nullptr && div->input(1) != deviation) return {};
  if (div != nullptr && ScalarOf(div->input(0), 1) != 1) return {div, div->input(0)};
  const ir::Node* inverse = div != nullptr ? div : SoleUser(deviation, "Reciprocal");
  if (inverse == nullptr) return {};
  ir::Node* mul = SoleUser(inverse->output(), "Mul");
  return {mul, OtherInput(mul, inverse->output())};
}

// Moves `last` on to its user if that has the type, and a constant row as its other input.
ir::Value* TakeRow(ir::Node*& last, std::string_view op_type) {
  ir::Node* user = SoleUser(last->output(), op_type);
  ir::Value* other = OtherInput(user, last->output());
  const TensorProto* row = ConstantOf(other);
  if (row == nullptr || row->dims_size() != 1 || row->dims(0) == 1) return nullptr;
  last = user;
  return other;
}

void FuseFromVariance(const ir::Node& variance) {
  const std::optional<int64_t> axis = AxisOfMean(&variance);
  const ir::Value* squared = axis ? RootOf(variance.input(0)) : nullptr;
  const ir::Node* add = SoleUser(variance.output(), "Add");
  const std::optional<float> epsilon = ScalarOf(OtherInput(add, variance.output()), 1);
  const ir::Node* root = epsilon ? SoleUser(add->output(), "Sqrt") : nullptr;
  // Along other axes the kernel would not run. A positive one is the last only in some ranks.
  if (squared == nullptr || root == nullptr || !axis || !epsilon || *axis < -1) return;
  auto [last, x] = DivisionBy(root->output());
  if (x == nullptr || (x != squared && x != BeforeFloatCast(squared))) return;

  const ir::Node* sub = x->producer("Sub");
  const ir::Node* mean =
      sub != nullptr && sub->input(1) != nullptr ? sub->input(1)->producer() : nullptr;
  const bool is_centered = AxisOfMean(mean) == axis && mean->input(0) == sub->input(0);
  if (is_centered) x = sub->input(0);
  ir::Value* scale = TakeRow(last, "Mul");
  ir::Value* bias = TakeRow(last, "Add");
  // Axis 1 with no row after it is mostly the channels of an image.
  if (*axis == 1 && scale == nullptr) return;
  Fuse(*last, is_centered ? "LayerNorm" : "RmsNorm", {x, scale, bias},
       {{"axis", *axis}, {"has_one_axis", true}, {"epsilon", *epsilon}});
}

}  // namespace

void FuseNormalizations(ir::Graph& graph) {
  for (const ir::Node* node : graph.nodes()) {
    if (node->Is("ReduceMean")) FuseFromVariance(*node);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
