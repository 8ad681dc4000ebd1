#include "onnxlight/analysis/shapes.h"

#include <gtest/gtest.h>

#include <random>
#include <stdexcept>

#include "onnxlight/analysis/shapes/rule.h"
#include "onnxlight/ir/ir.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

std::string Canonical(std::string_view text) { return Size::Parse(text).value().ToString(); }

TEST(Size, EqualFormulasHaveOneText) {
  EXPECT_EQ(Canonical("new+past"), "past + new");
  EXPECT_EQ(Canonical("3 * batch * 4"), "batch * 12");
  EXPECT_EQ(Canonical("(height - 2) // 2 + 1"), "height // 2");
  EXPECT_EQ(Canonical("((h + 1) // 2 + 1) // 2"), "(h + 3) // 4");
  EXPECT_EQ(Canonical("(a + b) * c * 8 // (2 * (b + a))"), "c * 4");
  EXPECT_EQ(Canonical("min(a, a + b, max(a, 7))"), "a");
  EXPECT_EQ(Canonical("(4 * n + 1) % 2"), "1");
  EXPECT_EQ(Canonical("-(n // 2)"), "0 - n // 2");
}

TEST(Size, OtherTextIsNoFormula) {
  for (const char* text : {"", "a +", "a / 2", "a b", "(a", "min(", "max(", "2a", "a // 0", "a**2",
                           "99999999999999999999"}) {
    EXPECT_FALSE(Size::Parse(text)) << text;
  }
  EXPECT_FALSE(Size::Parse(std::string(100000, '(')));
}

TEST(Size, WhatOverflowsOrGrowsTooLongIsUnknown) {
  const Size n = Size::Symbol("n");
  EXPECT_FALSE((Size(INT64_MAX) + 1).is_known());
  EXPECT_FALSE((n * INT64_MAX * 2).is_known());
  EXPECT_FALSE(FloorDiv(INT64_MIN, -1).is_known());
  Size power = n + 1;
  for (int i = 0; i < 64; ++i) power = power * power;
  EXPECT_FALSE(power.is_known());
  EXPECT_FALSE(SurelyEqual(power, power));
}

// A formula, with its value at each of a few points, found by plain arithmetic.
struct Sample {
  Size size;
  std::vector<int64_t> values;
};

Sample Combine(int operation, const Sample& x, const Sample& y) {
  const Size& a = x.size;
  const Size& b = y.size;
  const Size results[] = {a + b, a - b, a * b, Min(a, b), Max(a, b), FloorDiv(a, Max(b, 1))};
  Sample result{results[operation], {}};
  for (size_t i = 0; i < x.values.size(); ++i) {
    const int64_t u = x.values[i];
    const int64_t v = y.values[i];
    const int64_t d = std::max<int64_t>(v, 1);
    const int64_t values[] = {u + v,          u - v,          u * v,
                              std::min(u, v), std::max(u, v), (u - (u % d + d) % d) / d};
    result.values.push_back(values[operation]);
  }
  return result;
}

TEST(Size, RandomFormulasKeepTheirValuesAndProofsHold) {
  std::vector<SymbolValues> points;
  std::vector<Sample> leaves = {{Size::Symbol("a"), {}}, {Size::Symbol("b"), {}}, {2, {}}, {3, {}}};
  for (const int64_t a : {0, 1, 2, 7}) {
    for (const int64_t b : {0, 1, 3, 4}) {
      points.push_back({{"a", a}, {"b", b}});
      for (Sample& leaf : leaves) leaf.values.push_back(*leaf.size.Evaluate(points.back()));
    }
  }
  std::mt19937 random(1);
  int proofs = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<Sample> pool = leaves;
    for (int step = 0; step < 4; ++step) {
      const Sample x = pool[random() % pool.size()];
      const Sample y = pool[random() % pool.size()];
      const Sample z = pool.emplace_back(Combine(static_cast<int>(random() % 6), x, y));
      ASSERT_TRUE(z.size.is_known());
      const Size reread = Size::Parse(z.size.ToString()).value();
      const bool is_at_most = SurelyAtMost(z.size, x.size);
      proofs += is_at_most;
      for (size_t i = 0; i < points.size(); ++i) {
        ASSERT_EQ(z.size.Evaluate(points[i]), z.values[i]) << z.size.ToString();
        ASSERT_EQ(reread.Evaluate(points[i]), z.values[i]) << z.size.ToString();
        ASSERT_LE(z.size.least(), z.values[i]) << z.size.ToString();
        ASSERT_TRUE(!is_at_most || z.values[i] <= x.values[i]) << z.size.ToString();
      }
    }
  }
  EXPECT_GT(proofs, 300);
}

TEST(Rules, EveryStandardOperatorHasOne) {
  for (const ops::Domain& domain : ops::Domains()) {
    for (const std::string_view name : ops::OperatorNames(domain.name)) {
      const bool is_standard = ops::FindOperator(domain.name, name)->Is(ops::kStandard);
      EXPECT_TRUE(!is_standard || HasShapeRule(domain.name, name)) << name;
    }
  }
  EXPECT_FALSE(HasShapeRule("", "Rleu"));
}

class Inference : public testing::Test {
 protected:
  ~Inference() override { RegisterShapeRule("vendor", "Twice", nullptr); }

  ir::Model model{21};
  ir::Graph& graph = model.graph();
  ir::Value* x = graph.AddInput("x", TensorProto::FLOAT, {"n", 3});
};

TEST_F(Inference, AUserCanRegisterARule) {
  model.SetOpset("vendor", 1);
  const ir::Value* y = graph.Apply("Relu", {graph.Apply({"Twice", "vendor"}, {x})});
  EXPECT_EQ(Shapes(model)[y].ToString(), "?");
  RegisterShapeRule("vendor", "Twice", SameAsInput);
  EXPECT_EQ(Shapes(model)[y].ToString(), "float[n,3]");
  RegisterShapeRule("vendor", "Twice", [](RuleContext& c) {
    c.Output(0) = Type::Tensor(TensorProto::INT8, Sizes{c.Input(0).size(0) * 2});
  });
  EXPECT_EQ(Shapes(model)[y].ToString(), "int8[n * 2]");
  RegisterShapeRule("vendor", "Twice", [](RuleContext&) { throw std::logic_error("no\x1b"); });
  EXPECT_EQ(Shapes(model).faults().at(0).message, "no\\x1b; it reads float[n,3]");
}

TEST_F(Inference, OnlyWritingChangesTheModel) {
  graph.AddOutput(graph.Apply("Transpose", {x}));
  const std::string before = ir::encode_model(model);
  const Shapes shapes(model);
  EXPECT_EQ(ir::encode_model(model), before);
  EXPECT_EQ(WriteValueInfo(shapes, model), 1U);
  EXPECT_EQ(graph.outputs()[0]->shape(), (ir::Shape{3, "n"}));
  EXPECT_EQ(WriteValueInfo(shapes, model), 0U);
}

TEST_F(Inference, ANewNodeIsInferredAlone) {
  Shapes shapes(model);
  TensorProto flat;
  tensors::SetValues<int64_t>(flat, {1}, {-1});
  flat.set_name("flat");
  const ir::Node* node = graph.AddNode("Reshape", {x, graph.AddInitializer(flat)});
  EXPECT_EQ(shapes[node->output()].ToString(), "?");
  shapes.Update(*node);
  EXPECT_EQ(shapes[node->output()].ToString(), "float[n * 3]");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::analysis
