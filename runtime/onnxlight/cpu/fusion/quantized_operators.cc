// The operators between quantized layers, in QDQ form and in onnxruntime's own, so that bytes pass
// from one layer to the next.
#include <algorithm>
#include <cmath>

#include "onnxlight/cpu/fusion/activations.h"
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/byte_arithmetic.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

std::vector<ir::Attribute> AttributesBut(const ir::Node& node,
                                         std::initializer_list<std::string_view> names) {
  std::vector<ir::Attribute> kept;
  for (const ir::Attribute& attribute : node.attributes()) {
    if (std::ranges::count(names, attribute.name()) == 0) kept.push_back(attribute);
  }
  return kept;
}

// As the standard operator between DequantizeLinear and QuantizeLinear. Its operands come in threes
// from `first` on, and the result's scale and zero point at `result`.
void SpellOut(Rewriter& rewriter, ir::Node& node, size_t first, size_t operands, size_t result) {
  const std::optional<ByteScheme> scheme = SchemeAt(node, result);
  for (size_t i = first; i < first + 3 * operands; i += 3) {
    if (!scheme || node.input(i) == nullptr || !SchemeAt(node, i + 1)) return;
  }
  if (!scheme) return;
  ir::Graph& graph = node.graph();
  std::vector<ir::Value*> reals;
  for (size_t i = first; i < first + 3 * operands; i += 3) {
    reals.push_back(Quantized(&node, i).DequantizedBefore(node));
  }
  const std::string op_type = node.op_type().substr(std::string_view("QLinear").size());
  ir::Node& inner =
      *graph.InsertNode(&node, op_type, reals, AttributesBut(node, {"channels_last", "opset"}));
  inner.set_name(node.name());
  rewriter.Absorb(inner, node);
  ir::Value* scale = node.input(result);
  if (op_type == "Softmax") {
    inner.SetAttribute({"axis", node.Int("axis", -1)});
    // onnxruntime cuts the range from 0 to 1 into a whole number of steps.
    const float step = 1 / std::floor(1 / scheme->scale);
    scale = graph.AddInitializer(tensors::MakeTensor<float>("scale", {}, {step}));
  }
  graph.ReplaceNode(&node, "QuantizeLinear", {inner.output(), scale, node.input(result + 1)});
}

void ExpandAverage(Rewriter& rewriter, ir::Node& node) {
  // onnxruntime then divides by the whole window, where ONNX does not.
  if (node.Int("ceil_mode", 0) != 0 && node.Int("count_include_pad", 0) != 0) return;
  if (node.Int("channels_last", 0) == 0) return SpellOut(rewriter, node, 0, 1, 3);
  const std::optional<ByteScheme> x = SchemeAt(node, 1);
  const std::optional<ByteScheme> y = SchemeAt(node, 3);
  const bool has_window = node.attribute("kernel_shape") != nullptr;
  if (!x || !y || has_window != (node.op_type() == "QLinearAveragePool")) return;
  std::vector<ir::Attribute> attributes = AttributesBut(node, {"channels_last"});
  attributes.emplace_back(kInputSchemeAttribute, x->AsAttribute());
  attributes.emplace_back(kResultSchemeAttribute, y->AsAttribute());
  rewriter.Fuse(node, "ByteAverage", {node.input(0)}, std::move(attributes));
}

void ExpandWrapper(Rewriter& rewriter, ir::Node& node) {
  if (node.domain() != ops::kMicrosoftDomain || KnownOperatorOf(node) == nullptr ||
      node.outputs().size() != 1 || node.output() == nullptr || node.input(0) == nullptr) {
    return;
  }
  const std::string& op = node.op_type();
  const size_t inputs = node.inputs().size();
  if (op == "QLinearConcat" && inputs >= 5 && inputs % 3 == 2) {
    SpellOut(rewriter, node, 2, inputs / 3, 0);
  } else if ((op == "QLinearAveragePool" || op == "QLinearGlobalAveragePool") && inputs == 5) {
    ExpandAverage(rewriter, node);
  } else if (op == "QLinearSoftmax" && inputs == 5) {
    const bool means_the_same = (node.Int("opset", 13) >= 13) == (node.graph().opset() >= 13);
    if (means_the_same) SpellOut(rewriter, node, 0, 1, 3);
  } else if (op == "NhwcMaxPool" && inputs == 1 && node.attribute("kernel_shape") != nullptr) {
    std::vector<ir::Attribute> attributes = node.attributes();
    attributes.emplace_back("is_max", true);
    rewriter.Fuse(node, "Pool", {node.input(0)}, std::move(attributes));
  }
}

Pattern ArithmeticOfCodes() {
  const auto own_form = [](const char* op_type) {
    return Op({op_type, ops::kMicrosoftDomain}, Any("a"), OneScale().As("a scale"),
              OneZero().As("a zero"), Any("b"), OneScale().As("b scale"), OneZero().As("b zero"),
              OneScale().As("y scale"), OneZero().As("y zero"));
  };
  const Pattern a = Dequantized(Any("a"), OneScale().As("a scale"), OneZero().As("a zero"));
  const Pattern b = Dequantized(Any("b"), OneScale().As("b scale"), OneZero().As("b zero"));
  const Pattern real =
      Op("Add", a, b) | Op("Sub", a, b).As("difference") | Op("Mul", a, b).As("product");
  const auto is_clamp = [](const Match& match) {
    return ActivationIn(match).kind == Activation::kClamp;
  };
  return (own_form("QLinearAdd") | own_form("QLinearMul").As("product")).As("own form") |
         Quantization(Activated(real).If(is_clamp) | real);
}

void FuseArithmetic(Rewriter& rewriter, const Match& match) {
  const std::optional<ByteScheme> a = SchemeOf(match["a scale"], match["a zero"]);
  std::optional<ByteScheme> b = SchemeOf(match["b scale"], match["b zero"]);
  const std::optional<ByteScheme> y = SchemeOf(match["y scale"], match["y zero"]);
  if (!a || !b || !y) return;
  if (match.has("own form") && (a->flip != y->flip || b->flip != y->flip)) return;
  // Past this, float could not hold the terms of a sum to a small part of a step.
  constexpr float kLargestRatio = 1024;
  const bool multiplies = match.has("product");
  const float scale = multiplies ? a->scale * b->scale : std::max(a->scale, b->scale);
  if (!(scale / y->scale <= kLargestRatio)) {
    return rewriter.Leave(match.root(), "arithmetic on bytes", "its scales are too far apart");
  }
  if (match.has("difference")) b->scale = -b->scale;
  rewriter.Replace(match.root(), {multiplies ? "ByteMul" : "ByteAdd", kFusedDomain},
                   {match["a"], match["b"]},
                   {{kInputSchemeAttribute, a->AsAttribute()},
                    {kSecondSchemeAttribute, b->AsAttribute()},
                    {kResultSchemeAttribute, y->AsAttribute()},
                    {kRoundsLastAttribute, match.has("own form")},
                    {"activation", ActivationIn(match).AsAttribute()}},
                   {match.nodes().rbegin(), match.nodes().rend()});
}

// Once the pool is channels-last.
void FuseAverage(Rewriter& rewriter, ir::Node& pool) {
  const std::optional<ByteScheme> x = SchemeOfDequantized(pool.input(0));
  if (!x || pool.Int("is_max", 0) != 0) return;
  std::vector<ir::Attribute> attributes = AttributesBut(pool, {"is_max", kOriginalAttribute});
  attributes.emplace_back(kInputSchemeAttribute, x->AsAttribute());
  ir::Node* last = pool.output()->sole_user();
  if (const std::optional<ByteScheme> y = SchemeOfQuantization(last)) {
    attributes.emplace_back(kResultSchemeAttribute, y->AsAttribute());
  } else {
    last = &pool;
  }
  rewriter.Fuse(*last, "ByteAverage", {pool.input(0)->producer()->input(0)}, std::move(attributes));
}

bool HasQuantizedValues(const Rewriter& rewriter) {
  return rewriter.HasAny({"DequantizeLinear", "IntegerConvolution", "ByteMap", "NhwcMaxPool",
                          "QLinearAdd", "QLinearAveragePool", "QLinearConcat",
                          "QLinearGlobalAveragePool", "QLinearLeakyRelu", "QLinearMul",
                          "QLinearSigmoid", "QLinearSoftmax"});
}

}  // namespace

void FuseQuantizedOperators(Rewriter& rewriter) {
  // QuantizeLinear came with opset 10.
  if (!HasQuantizedValues(rewriter) || rewriter.graphs()[0]->opset() < 10) return;
  for (const ir::Graph* graph : rewriter.graphs()) {
    for (ir::Node* node : graph->nodes()) ExpandWrapper(rewriter, *node);
  }
  MoveCodesInsteadOfFloats(rewriter);
  FuseByteTables(rewriter);
  static const Pattern arithmetic = ArithmeticOfCodes();
  rewriter.Apply("arithmetic on bytes", arithmetic, FuseArithmetic);
}

void JoinQuantizedLayers(Rewriter& rewriter) {
  if (!HasQuantizedValues(rewriter)) return;
  for (const ir::Graph* graph : rewriter.graphs()) {
    for (ir::Node* node : graph->nodes()) {
      if (node->is_removed()) continue;
      if (node->Is("Pool", kFusedDomain)) {
        FuseAverage(rewriter, *node);
      } else if (node->Is("ByteMap", kFusedDomain)) {
        JoinByteTable(rewriter, *node);
      }
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
