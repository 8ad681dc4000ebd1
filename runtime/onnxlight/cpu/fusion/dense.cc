#include <array>

#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool HasOneOutput(const ir::Node& node) {
  return node.outputs().size() == 1 && node.output() != nullptr;
}

bool IsFloatMatrix(const ir::Value* value) {
  const TensorProto* tensor = ConstantOf(value);
  return tensor != nullptr && tensor->dims_size() == 2 &&
         (tensor->data_type() == kFloat || tensor->data_type() == kFloat16);
}

// What follows a product, up to its node `last`.
struct Tail {
  Tail(ir::Node& product, ir::Value* first_term) : last(&product), terms{first_term} {
    for (ir::Value*& term : terms) {
      ir::Node* add = SoleUser(last->output(), "Add");
      if (term != nullptr || OtherInput(add, last->output()) == nullptr) continue;
      term = OtherInput(add, last->output());
      last = add;
    }
    if (const std::optional<FoundActivation> found = ActivationAfter(last->output())) {
      attributes.emplace_back("activation", found->activation.AsAttribute());
      last = found->node;
    }
  }

  ir::Node* last;
  std::array<ir::Value*, 2> terms;
  std::vector<ir::Attribute> attributes;
};

void FuseWithWeights(ir::Value* a, ir::Value* b, Tail& tail) {
  ir::Node* dense =
      Fuse(*tail.last, "Dense", {a, b, tail.terms[0], tail.terms[1]}, std::move(tail.attributes));
  ReadAsBytes(*dense, 1);
}

// The DequantizeLinear that makes the value of a constant matrix of bytes, or null.
const ir::Node* ByteWeightsOf(const ir::Value* value) {
  const ir::Node* node = value->producer("DequantizeLinear");
  const TensorProto* codes = node != nullptr ? ConstantOf(node->input(0)) : nullptr;
  const bool is_bytes = codes != nullptr && codes->dims_size() == 2 &&
                        (codes->data_type() == kInt8 || codes->data_type() == kUint8);
  return is_bytes ? node : nullptr;
}

// With one scale for a, and one for b or for each of its columns.
bool FuseDequantizedFactors(ir::Node& product) {
  const ir::Node* a = product.input(0)->producer("DequantizeLinear");
  const ir::Node* b = ByteWeightsOf(product.input(1));
  if (!HasOnlyAxis(a) || !HasOnlyAxis(b) || a->input(0) == nullptr || !ScalarOf(a->input(1), 1) ||
      (!ScalarOf(b->input(1), 1) && b->Int("axis", 1) != 1)) {
    return false;
  }
  Tail tail(product, nullptr);
  Fuse(*tail.last, "IntegerDense",
       {a->input(0), b->input(0), a->input(2), b->input(2), a->input(1), b->input(1), tail.terms[0],
        tail.terms[1]},
       std::move(tail.attributes));
  return true;
}

void FuseMatMul(ir::Node& product) {
  if (FuseDequantizedFactors(product)) return;
  if (ByteWeightsOf(product.input(1)) != nullptr) FoldDequantization(product.input(1));
  ir::Value* b = product.input(1);
  const ir::Node* transpose = b->producer("Transpose");
  const bool is_transposed = transpose != nullptr && IsTransposedWeight(*transpose);
  if (is_transposed) b = transpose->input(0);
  if (!IsFloatMatrix(b)) return;
  Tail tail(product, nullptr);
  if (tail.last == &product && !is_transposed && !IsMisaligned(b)) return;
  tail.attributes.emplace_back("transB", is_transposed);
  FuseWithWeights(product.input(0), b, tail);
}

void FuseGemm(ir::Node& gemm) {
  if (ByteWeightsOf(gemm.input(1)) != nullptr) FoldDequantization(gemm.input(1));
  if (!IsFloatMatrix(gemm.input(1)) || gemm.Float("beta", 1) != 1) return;
  Tail tail(gemm, gemm.input(2));
  if (tail.last == &gemm && !IsMisaligned(gemm.input(1))) return;
  tail.attributes.emplace_back("is_gemm", true);
  tail.attributes.insert(tail.attributes.end(), gemm.attributes().begin(), gemm.attributes().end());
  FuseWithWeights(gemm.input(0), gemm.input(1), tail);
}

// The integers become floats, and are multiplied by a scale or by the product of two.
void FuseMatMulInteger(ir::Node& product) {
  const ir::Node* cast = SoleUser(product.output(), "Cast");
  if (cast == nullptr || cast->Int("to", 0) != kFloat) return;
  ir::Node* mul = SoleUser(cast->output(), "Mul");
  std::array<ir::Value*, 2> scales{OtherInput(mul, cast->output())};
  if (scales[0] == nullptr) return;
  if (const ir::Node* both = scales[0]->producer("Mul"); both != nullptr) {
    scales = {both->input(0), both->input(1)};
  }
  Tail tail(*mul, nullptr);
  Fuse(*tail.last, "IntegerDense",
       {product.input(0), product.input(1), product.input(2), product.input(3), scales[0],
        scales[1], tail.terms[0], tail.terms[1]},
       std::move(tail.attributes));
}

void FuseMatMulIntegerToFloat(ir::Node& product) {
  if (product.input(2) == nullptr || product.input(3) == nullptr) return;
  Tail tail(product, product.input(6));
  Fuse(*tail.last, "IntegerDense",
       {product.input(0), product.input(1), product.input(4), product.input(5), product.input(2),
        product.input(3), tail.terms[0], tail.terms[1]},
       std::move(tail.attributes));
}

}  // namespace

bool IsTransposedWeight(const ir::Node& node) {
  if (!node.Is("Transpose") || !HasOneOutput(node) || !IsFloatMatrix(node.input(0)) ||
      node.Ints("perm", {1, 0}) != std::vector<int64_t>{1, 0} || node.output()->is_exposed()) {
    return false;
  }
  return std::ranges::all_of(node.output()->uses(), [](const ir::Use& use) {
    return use.node->Is("MatMul") && use.index == 1;
  });
}

void FuseEmbeddings(ir::Graph& graph) {
  for (ir::Node* node : graph.nodes()) {
    if (node->Is("Gather") && HasOneOutput(*node) && node->inputs().size() == 2 &&
        node->input(1) != nullptr && node->Int("axis", 0) == 0 && IsMisaligned(node->input(0))) {
      ReadAsBytes(*Fuse(*node, "Embedding", node->inputs()), 0);
    }
  }
}

void FuseDense(ir::Graph& graph) {
  for (ir::Node* node : graph.nodes()) {
    if (!HasOneOutput(*node) || node->input(0) == nullptr || node->input(1) == nullptr) continue;
    if (node->Is("MatMul")) {
      FuseMatMul(*node);
    } else if (node->Is("Gemm")) {
      FuseGemm(*node);
    } else if (node->Is("MatMulInteger")) {
      FuseMatMulInteger(*node);
    } else if (node->Is("MatMulIntegerToFloat", kMicrosoft)) {
      FuseMatMulIntegerToFloat(*node);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
