// Spells operators as the fusions know them: those that onnxruntime's optimizer writes in place of
// activations and products, a Sum of two, and a Pad that a convolution can do itself.
#include <algorithm>
#include <numeric>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/convolution.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

ir::Op Microsoft(std::string_view op_type) { return {op_type, ops::kMicrosoftDomain}; }

Pattern MicrosoftGelu() {
  const Pattern x = Any("x");
  return Op(Microsoft("QuickGelu"), x).Knowing({"alpha"}) | Op(Microsoft("Gelu"), x) |
         Op(Microsoft("BiasGelu"), x, Any("bias")) |
         Op(Microsoft("FastGelu"), x, Any("bias").OrSkipped());
}

void RespellGelu(Rewriter& rewriter, const Match& match) {
  ir::Node* node = &match.root();
  Activation activation{node->op_type() == "FastGelu" ? Activation::kGeluTanh : Activation::kGelu};
  if (node->op_type() == "QuickGelu")
    activation = {Activation::kSilu, node->Float("alpha", 1.702F)};
  ir::Value* x = match["x"];
  if (match.has("bias")) {
    if (!rewriter.CanRun("Add")) return;
    x = node->graph().InsertNode(node, "Add", {x, match["bias"]})->output();
    const bool is_exact = activation.kind == Activation::kGelu;
    node = &rewriter.Replace(*node, Microsoft(is_exact ? "Gelu" : "FastGelu"), {x});
  }
  rewriter.Fuse(*node, "Activation", {x}, {{"activation", activation.AsAttribute()}});
}

// Whether the node gives its activation just the parameters that the standard operator has.
bool HasStandardActivation(const ir::Node& gemm) {
  const std::string_view op = gemm.String("activation");
  const bool has_alpha = gemm.attribute("activation_alpha") != nullptr;
  if (gemm.attribute("activation_beta") != nullptr) return has_alpha && op == "HardSigmoid";
  if (has_alpha) return op == "LeakyRelu" || op == "Elu";
  return op == "Relu" || op == "Sigmoid" || op == "Tanh" || op == "Softplus" || op == "Softsign";
}

Pattern FusedGemm() {
  return Op(Microsoft("FusedGemm"), Any(), Any(), Any().OrSkipped())
      .Knowing({"alpha", "beta", "transA", "transB", "activation", "activation_alpha",
                "activation_beta"})
      .If(HasStandardActivation);
}

void RespellGemm(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  const std::string op(node.String("activation"));
  if (!rewriter.CanRun("Gemm") || !rewriter.CanRun(op)) return;
  constexpr std::string_view kPrefix = "activation_";
  std::vector<ir::Attribute> of_product;
  std::vector<ir::Attribute> of_activation;
  for (const ir::Attribute& attribute : node.attributes()) {
    if (attribute.name().starts_with(kPrefix)) {
      of_activation.emplace_back(attribute.name().substr(kPrefix.size()), attribute.proto().f());
    } else if (attribute.name() != "activation") {
      of_product.push_back(attribute);
    }
  }
  ir::Node& gemm = *node.graph().InsertNode(&node, "Gemm", node.inputs(), std::move(of_product));
  gemm.set_name(node.name());
  rewriter.Absorb(gemm, node);
  node.graph().ReplaceNode(&node, op, {gemm.output()}, std::move(of_activation));
}

Pattern FusedMatMul() {
  const auto named = [](const char* op_type) {
    return Op(Microsoft(op_type), Any(), Any())
        .Knowing({"alpha", "transA", "transB", "transBatchA", "transBatchB"});
  };
  return named("FusedMatMul") | named("TransposeMatMul");
}

// An operand of FusedMatMul as one Transpose of a value.
struct TransposedOperand {
  // Nothing where that needs a rank which is not known.
  static std::optional<TransposedOperand> Of(const Rewriter& rewriter, const ir::Node& product,
                                             size_t input) {
    const bool swaps = product.Int(input == 0 ? "transA" : "transB", 0) != 0;
    const bool has_rows_first = product.Int(input == 0 ? "transBatchA" : "transBatchB", 0) != 0;
    TransposedOperand operand{product.input(input), {}};
    if (!swaps && !has_rows_first) return operand;
    const int rank = rewriter.TypeOf(operand.value).rank();
    if (rank < (has_rows_first ? 3 : 2)) return std::nullopt;
    std::vector<int64_t>& perm = operand.perm;
    perm.resize(rank);
    std::iota(perm.begin(), perm.end(), 0);
    const ir::Node* earlier = operand.value->producer("Transpose");
    if (earlier != nullptr && earlier->attributes().size() == 1 &&
        std::ranges::is_permutation(earlier->Ints("perm"), perm)) {
      operand = {earlier->input(0), earlier->Ints("perm")};
    }
    if (has_rows_first) std::rotate(perm.begin(), perm.begin() + 1, perm.end() - 1);
    if (swaps) std::swap(perm[rank - 2], perm[rank - 1]);
    return operand;
  }

  ir::Value* InsertBefore(ir::Node& node) const {
    if (std::ranges::is_sorted(perm)) return value;
    return node.graph().InsertNode(&node, "Transpose", {value}, {{"perm", perm}})->output();
  }

  ir::Value* value;
  std::vector<int64_t> perm;
};

void RespellMatMul(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  const auto a = TransposedOperand::Of(rewriter, node, 0);
  const auto b = TransposedOperand::Of(rewriter, node, 1);
  const float alpha = node.Float("alpha", 1);
  if (!a || !b || (alpha != 1 && rewriter.TypeOf(node.output()).element_type != TensorProto::FLOAT))
    return;
  if (!rewriter.CanRun("MatMul") || !rewriter.CanRun("Mul") || !rewriter.CanRun("Transpose"))
    return;
  const std::vector<ir::Value*> operands{a->InsertBefore(node), b->InsertBefore(node)};
  ir::Graph& graph = node.graph();
  ir::Node& product = rewriter.Replace(node, "MatMul", operands);
  if (alpha == 1) return;
  ir::Value* factor = graph.AddInitializer(tensors::MakeTensor<float>("alpha", {}, {alpha}));
  ir::Node& unscaled = *graph.InsertNode(&product, "MatMul", operands);
  unscaled.set_name(product.name());
  rewriter.Absorb(unscaled, product);
  graph.ReplaceNode(&product, "Mul", {unscaled.output(), factor});
}

void RespellSum(Rewriter& rewriter, const Match& match) {
  if (rewriter.CanRun("Add")) rewriter.Replace(match.root(), "Add", match.root().inputs());
}

Pattern PaddedConvolution() {
  const auto is_old = [](const ir::Node& pad) { return pad.opset() < 11; };
  const Pattern pad = Op("Pad", Any("x"))
                          .Knowing({"pads"})
                          .With({"mode", "constant"})
                          .With({"value", 0.0})
                          .If(is_old) |
                      Op("Pad", Any("x"), Constant("pads"), Pattern(0).OrSkipped())
                          .With({"mode", "constant"})
                          .If(std::not_fn(is_old));
  return Windowed(Op("Conv", pad.As("pad"), Any(), Any().OrSkipped()));
}

void TakePadding(Rewriter& rewriter, const Match& match) {
  ir::Node& conv = match.root();
  ir::Node& pad = *match.node("pad");
  const std::vector<int64_t> added =
      match.has("pads") ? ir::pattern::IntegersIn(match["pads"]) : pad.Ints("pads");
  const size_t rank = added.size() / 2;
  const std::string_view auto_pad = conv.String("auto_pad", "NOTSET");
  if (rank < 3 || added.size() % 2 != 0 || (auto_pad != "NOTSET" && auto_pad != "VALID")) return;
  std::vector<int64_t> pads(2 * (rank - 2));
  if (auto_pad == "NOTSET") pads = conv.Ints("pads", pads);
  if (pads.size() != 2 * (rank - 2)) return;
  const auto is_usual = [](int64_t amount) { return amount >= 0 && amount < kMostChannels; };
  auto own = pads.begin();
  for (size_t i = 0; i < added.size(); ++i) {
    const bool is_spatial = i % rank >= 2;
    if (is_spatial ? !is_usual(added[i]) || !is_usual(*own) : added[i] != 0) return;
    if (is_spatial) *own++ += added[i];
  }
  ir::Node& padded = rewriter.Replace(conv, "Conv", {match["x"], conv.input(1), conv.input(2)},
                                      conv.attributes(), {&pad, &conv});
  padded.RemoveAttribute("auto_pad");
  padded.SetAttribute({"pads", pads});
}

}  // namespace

void RespellSynonyms(Rewriter& rewriter) {
  if (rewriter.HasAny({"QuickGelu", "Gelu", "BiasGelu", "FastGelu"})) {
    static const Pattern gelu = MicrosoftGelu();
    rewriter.Apply("an activation", gelu, RespellGelu);
  }
  if (rewriter.HasAny({"FusedGemm", "FusedMatMul", "TransposeMatMul"})) {
    static const Pattern gemm = FusedGemm();
    static const Pattern product = FusedMatMul();
    rewriter.Apply("a product", gemm, RespellGemm);
    rewriter.Apply("a product", product, RespellMatMul);
  }
  if (rewriter.HasAny({"Sum"})) {
    static const Pattern sum = Op("Sum", Any(), Any());
    rewriter.Apply("a sum", sum, RespellSum);
  }
  if (rewriter.HasAny({"Pad"})) {
    static const Pattern padded = PaddedConvolution();
    rewriter.Apply("a convolution", padded, TakePadding);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
