// Matrix products with constant weights, and what follows them.
#include "onnxlight/cpu/fusion/activations.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/support/weights.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// A product that has no term of its own may take a bias.
Pattern MaybeBiased(const Pattern& product) { return Op("Add", product, Any("bias")).Optional(); }

Pattern WithTail(const Pattern& biased) {
  const Pattern sum = Op("Add", biased, Any("residual")).Optional();
  return Activated(sum) | sum;
}

// The inputs and attributes of the fused node, to which this adds those of the tail.
ir::Node& FuseWithTail(Rewriter& rewriter, const Match& match, std::string_view op_type,
                       std::vector<ir::Value*> inputs, std::vector<ir::Attribute> attributes = {}) {
  for (const char* term : {"bias", "residual"}) {
    if (match.has(term)) inputs.push_back(match[term]);
  }
  if (match.has("activation")) {
    attributes.emplace_back("activation", ActivationIn(match).AsAttribute());
  }
  return rewriter.Fuse(match.root(), op_type, std::move(inputs), std::move(attributes));
}

bool IsMatrix(const ir::Value& value) { return value.constant()->dims_size() == 2; }

bool HasMatrixOfWeights(const Match& match) { return IsMatrix(*match["weights"]); }

NodePattern GemmOf(const Pattern& a, const Pattern& b, const Pattern& c) {
  return Op("Gemm", a, b, c).Knowing({"alpha", "beta", "transA", "transB"});
}

Pattern FloatProduct() {
  const Pattern weights = Weights().If(HasMatrixOfWeights);
  const Pattern transposed = Op("Transpose", weights).Knowing({"perm"}).If(SwapsTwoAxes);
  const Pattern product = Op("MatMul", Any("a"), transposed.As("transposed").Shared() | weights);
  const auto gemm = [&](const Pattern& bias) {
    return GemmOf(Any("a"), weights, bias).With({"beta", 1.0}).As("gemm");
  };
  return WithTail(MaybeBiased(product | gemm(Skipped())) | gemm(Any("bias")));
}

void FuseFloatProduct(Rewriter& rewriter, const Match& match) {
  // A product alone does as well under its own name.
  if (match.nodes().size() == 1 && !IsMisaligned(*match["weights"])) return;
  std::vector<ir::Attribute> attributes;
  if (const ir::Node* gemm = match.node("gemm")) {
    attributes = {{"is_gemm", true},
                  {"any_rank", gemm->opset() >= 29},
                  {"alpha", gemm->Float("alpha", 1)},
                  {"transA", gemm->Int("transA", 0)},
                  {"transB", gemm->Int("transB", 0)}};
  } else {
    attributes = {{"transB", match.has("transposed")}};
  }
  if (match.has("widened")) attributes.emplace_back(kWidensAttribute, true);
  ir::Node& dense =
      FuseWithTail(rewriter, match, "Dense", {match["a"], match["weights"]}, std::move(attributes));
  ReadAsBytes(rewriter, dense, 1);
}

// The codes of both factors are multiplied as they are, with one scale for a, and one for b or for
// each of its columns.
Pattern ProductOfDequantized() {
  const Pattern a = Dequantized(Any("a"), OneScale().As("a scale"), Any("a zero").OrSkipped());
  const Pattern b =
      Dequantized(Bytes().If(IsMatrix).As("b"), Any("b scale"), Any("b zero").OrSkipped());
  const auto suits_integers = [](const Match& match) {
    const bool is_transposed = match.has("gemm") && match.node("gemm")->Int("transB", 0) != 0;
    const int64_t axis = match.node("real b")->Int("axis", 1);
    const int64_t columns = is_transposed ? 0 : 1;
    if (axis != columns && axis != columns - 2 && !ir::pattern::NumberIn(match["b scale"])) {
      return false;
    }
    // The model adds floats, which do not wrap around.
    return SumsFitInt32(*match["b"], match["b zero"],
                        is_transposed ? Outputs::kRows : Outputs::kColumns);
  };
  const auto gemm = [&](const Pattern& bias) {
    const NodePattern product = GemmOf(a, b.As("real b"), bias);
    return product.With({"alpha", 1.0}).With({"beta", 1.0}).With({"transA", 0}).As("gemm");
  };
  const Pattern unbiased = (Op("MatMul", a, b.As("real b")) | gemm(Skipped())).If(suits_integers);
  return MaybeBiased(unbiased) | gemm(Any("bias")).If(suits_integers);
}

// The integers become floats, and are multiplied by a scale or by the product of two.
Pattern ScaledIntegerProduct() {
  const Pattern sums =
      Op("MatMulInteger", Any("a"), Any("b"), Any("a zero").OrSkipped(), Any("b zero").OrSkipped());
  const Pattern scale = (Any("a scale") * Any("b scale")).Shared() | Any("a scale");
  return Op("Mul", CastToFloat(sums), scale);
}

Pattern IntegerProduct() {
  const auto to_float = [](const Pattern& bias) {
    return Op({"MatMulIntegerToFloat", ops::kMicrosoftDomain}, Any("a"), Any("b"), Any("a scale"),
              Any("b scale"), Any("a zero").OrSkipped(), Any("b zero").OrSkipped(), bias);
  };
  const Pattern real =
      WithTail(ProductOfDequantized() | MaybeBiased(ScaledIntegerProduct() | to_float(Skipped())) |
               to_float(Any("bias")));
  return Quantization(real) | real;
}

void FuseIntegerProduct(Rewriter& rewriter, const Match& match) {
  std::vector<ir::Attribute> attributes;
  if (const ir::Node* gemm = match.node("gemm")) {
    attributes = {{"is_gemm", true}, {"transB", gemm->Int("transB", 0)}};
  }
  if (const std::optional<ByteScheme> scheme = SchemeOf(match["y scale"], match["y zero"])) {
    attributes.emplace_back(kResultSchemeAttribute, scheme->AsAttribute());
  }
  FoldDequantization(match["bias"]);
  FuseWithTail(rewriter, match, "IntegerDense",
               {match["a"], match["b"], match["a zero"], match["b zero"], match["a scale"],
                match["b scale"]},
               std::move(attributes));
}

// Bytes that no integer product has taken become floats once, and not in each run.
void DequantizeWeights(Rewriter& rewriter) {
  static const Pattern weights = CastToFloat(Op("DequantizeLinear", Bytes().If(IsMatrix))
                                                 .WithMoreInputs()
                                                 .Knowing({"axis", "block_size", "output_dtype"}))
                                     .Optional()
                                     .As("weights")
                                     .Shared();
  static const Pattern product =
      Op("MatMul", Any(), weights) | GemmOf(Any(), weights, Any().OrSkipped());
  for (ir::Graph* graph : rewriter.graphs()) {
    ForEachMatch(*graph, product, [](const Match& match) { FoldDequantization(match["weights"]); });
  }
}

}  // namespace

void FuseDense(Rewriter& rewriter) {
  if (rewriter.HasAny({"DequantizeLinear", "MatMulInteger", "MatMulIntegerToFloat"})) {
    static const Pattern integer_product = IntegerProduct();
    rewriter.Apply("an integer product", integer_product, FuseIntegerProduct);
    DequantizeWeights(rewriter);
  }
  if (!rewriter.HasAny({"MatMul", "Gemm"})) return;
  static const Pattern float_product = FloatProduct();
  rewriter.Apply("a product", float_product, FuseFloatProduct);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
