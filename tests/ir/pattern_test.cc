#include "onnxlight/ir/pattern.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::ir::pattern {
namespace {

class Patterns : public testing::Test {
 protected:
  Value* Make(ir::Op op, const std::vector<Value*>& inputs,
              std::vector<Attribute> attributes = {}) {
    return graph_.Apply(op, inputs, std::move(attributes));
  }
  Value* Literal(double number, int32_t type = TensorProto::FLOAT,
                 const std::vector<int64_t>& dims = {}) {
    return graph_.AddInitializer(tensors::MakeTensor<double>("c", dims, {number}, type));
  }

  Model model_{21};
  Graph& graph_ = model_.graph();
  Value* a_ = graph_.AddInput("a");
  Value* b_ = graph_.AddInput("b");
  const Pattern x_ = Any("x");
  const Pattern silu_ = x_ * Op("Sigmoid", x_);
};

TEST_F(Patterns, AMatchHasItsNamesAndNodes) {
  Value* gate = Make("Sigmoid", {a_});
  Value* y = Make("Mul", {gate, a_});
  const std::optional<Match> match = Find(x_ * Op("Sigmoid", x_).As("gate"), y);
  ASSERT_TRUE(match);
  EXPECT_EQ((*match)["x"], a_);
  EXPECT_EQ(match->node("gate"), gate->producer());
  EXPECT_EQ(match->nodes(), (std::vector{y->producer(), gate->producer()}));
  EXPECT_FALSE(match->has("other"));
  EXPECT_THROW(match->number("x"), std::runtime_error);
}

TEST_F(Patterns, OneNameIsOneValue) {
  EXPECT_FALSE(Find(silu_, Make("Mul", {a_, Make("Sigmoid", {b_})})));
  EXPECT_FALSE(Find(silu_, a_));
  EXPECT_FALSE(Find(silu_, nullptr));
}

TEST_F(Patterns, OnlyCommutativeOperandsSwap) {
  for (const char* op : {"Add", "Mul", "Max", "Equal", "And"}) {
    EXPECT_TRUE(Find(Op(op, x_, 2), Make(op, {Literal(2), a_}))) << op;
  }
  for (const char* op : {"Sub", "Div", "Pow", "MatMul", "Less"}) {
    EXPECT_FALSE(Find(Op(op, x_, 2), Make(op, {Literal(2), a_}))) << op;
    EXPECT_TRUE(Find(Op(op, x_, 2), Make(op, {a_, Literal(2)}))) << op;
  }
}

TEST_F(Patterns, SumsAndProductsMatchInEveryOrderAndGrouping) {
  for (const char* op : {"Add", "Mul"}) {
    const Pattern chain = op[0] == 'A' ? x_ + 2 + 3 + x_ : x_ * 2 * 3 * x_;
    std::vector<Value*> v{a_, a_, Literal(2), Literal(3)};
    std::ranges::sort(v);
    do {
      EXPECT_TRUE(Find(chain, Make(op, {Make(op, {v[0], v[1]}), Make(op, {v[2], v[3]})})));
      EXPECT_TRUE(Find(chain, Make(op, {v[0], Make(op, {Make(op, {v[1], v[2]}), v[3]})})));
      EXPECT_FALSE(Find(chain, Make(op, {v[0], Make(op, {Make("Sub", {v[1], v[2]}), v[3]})})));
    } while (std::ranges::next_permutation(v).found);
  }
  Value* grouped = Make("Mul", {Make("Mul", {a_, Literal(3)}), Literal(2)});
  EXPECT_FALSE(Find(Op("Mul", x_ * 2, 3), grouped));
}

TEST_F(Patterns, AFactorMatchesADivisionOfReals) {
  EXPECT_TRUE(Find(x_ * 0.5, Make("Div", {a_, Literal(2)})));
  EXPECT_TRUE(Find(x_ / 4, Make("Mul", {Literal(0.25), a_})));
  EXPECT_FALSE(Find(x_ * 0.5, Make("Div", {Literal(2), a_})));
  Value* two = graph_.AddInitializer(tensors::MakeTensor<int64_t>("two", {}, {2}));
  EXPECT_FALSE(Find(x_ * 0.5, Make("Div", {a_, two})));
}

TEST_F(Patterns, ANumberIsAsExactAsItsType) {
  EXPECT_TRUE(Find(std::numbers::pi, Literal(3.14159)));
  EXPECT_FALSE(Find(std::numbers::pi, Literal(3.140625)));
  EXPECT_TRUE(Find(std::numbers::pi, Literal(3.140625, TensorProto::FLOAT16)));
  EXPECT_FALSE(Find(1, Literal(1.0000001)));
  EXPECT_TRUE(Find(1, Literal(1, TensorProto::DOUBLE, {1})));
  EXPECT_FALSE(Find(1, Literal(1, TensorProto::FLOAT, {1, 1})));
}

TEST_F(Patterns, NoIntegersAreOnlyAnEmptyList) {
  const auto list = [&](int64_t count) {
    return graph_.AddInitializer(tensors::MakeTensor("c", {count}, std::vector<int64_t>(count)));
  };
  EXPECT_TRUE(Find(Integers({}), list(0)));
  EXPECT_TRUE(Find(Integers({0, 0}), list(2)));
  EXPECT_FALSE(Find(Integers({}), list(65)));
  EXPECT_FALSE(Find(Integers({}), Literal(1)));
}

TEST_F(Patterns, ADefaultOfAnInputIsNoConstant) {
  Value* given = Literal(1);
  ModelProto proto = encode_model_proto(model_);
  proto.mutable_graph()->add_input()->set_name(given->name());
  const Model model = decode_model(proto);
  EXPECT_TRUE(Find(Constant(), given));
  EXPECT_FALSE(Find(Constant() | Scalar() | 1, model.graph().GetValue(given->name())));
}

TEST_F(Patterns, ANodeHasNothingThatThePatternDoesNotMention) {
  const NodePattern softmax = Op("Softmax", x_);
  Value* with_axis = Make("Softmax", {a_}, {{"axis", 1}});
  EXPECT_FALSE(Find(softmax, with_axis));
  EXPECT_TRUE(Find(softmax.Knowing({"axis"}), with_axis));
  EXPECT_FALSE(Find(x_ + x_, Make("Add", {a_, a_}, {{"broadcast", 1}})));
  EXPECT_FALSE(Find(softmax, Make({"Softmax", "other"}, {a_})));

  Value* bounded = Make("Clip", {a_, nullptr, b_});
  EXPECT_FALSE(Find(Op("Clip", x_), bounded));
  EXPECT_FALSE(Find(Op("Clip", x_, Any(), Any()), bounded));
  EXPECT_TRUE(Find(Op("Clip", x_).WithMoreInputs(), bounded));
  EXPECT_TRUE(Find(Op("Clip", x_, Skipped(), Any().OrSkipped()), bounded));
  EXPECT_TRUE(Find(Op("Clip", x_), Make("Clip", {a_, nullptr})));

  const Node* split = graph_.AddNode("Split", {a_}, {}, 2);
  EXPECT_FALSE(Find(Op("Split", x_), split->output(0)));
  EXPECT_FALSE(Find(Op("Split", x_).Output(0), split->output(1)));
  EXPECT_TRUE(Find(Op("Split", x_).Output(1), split->output(1)));
}

TEST_F(Patterns, ARequiredAttributeMayBeTheDefaultOfTheOpset) {
  const Pattern last_axis = Op("Softmax", x_).With({"axis", -1});
  Value* y = Make("Softmax", {a_});
  EXPECT_TRUE(Find(last_axis, y));
  EXPECT_FALSE(Find(last_axis, Make("Softmax", {a_}, {{"axis", 0}})));
  EXPECT_FALSE(Find(last_axis, Make("Softmax", {a_}, {{"axis", -1.0}})));
  model_.SetOpset("", 11);
  EXPECT_FALSE(Find(last_axis, y));
}

TEST_F(Patterns, AChoiceIsUndoneIfWhatFollowsFails) {
  // Taking the Neg would make x the wrong value for the second input.
  Value* negated = Make("Neg", {a_});
  const Pattern pattern = Op("Sub", Op("Neg", x_).As("negated").Optional().Shared(), x_);
  const std::optional<Match> match = Find(pattern, Make("Sub", {negated, negated}));
  ASSERT_TRUE(match);
  EXPECT_EQ((*match)["x"], negated);
  EXPECT_FALSE(match->has("negated"));
  EXPECT_EQ(match->nodes().size(), 1);
  EXPECT_THROW(Any().Optional(), std::runtime_error);
}

TEST_F(Patterns, TestsSeeValuesNodesAndNames) {
  Value* y = Make("Mul", {Make("Mul", {a_, Literal(2)}), Literal(3)});
  const Pattern factor = Scalar().Among("factors");
  const auto has_two = [](const Match& match) { return match.all("factors").size() == 2; };
  EXPECT_TRUE(Find((x_ * factor * factor).If(has_two), y));
  EXPECT_FALSE(Find((x_ * factor).If(has_two), y));
  EXPECT_FALSE(Find(Any().If([](const Node&) { return true; }), a_));
  EXPECT_TRUE(Find(Any().If([](const Value& value) { return value.is_input(); }), a_));
  EXPECT_FALSE(Find(x_ * factor, y, {.filter = [](const Node&) { return false; }}));
}

TEST_F(Patterns, AnInnerValueHasNoOtherReader) {
  Value* gate = Make("Sigmoid", {a_});
  Value* y = Make("Mul", {a_, gate});
  Make("Neg", {y});
  EXPECT_TRUE(Find(silu_, y));

  Node* other = Make("Neg", {gate})->producer();
  const Value* blamed = nullptr;
  EXPECT_FALSE(Find(silu_, y, {.on_other_readers = [&](Node&, const Value& v) { blamed = &v; }}));
  EXPECT_EQ(blamed, gate);
  EXPECT_TRUE(Find(x_ * Op("Sigmoid", x_).Shared(), y));
  graph_.Remove(other);

  Node* branch = graph_.AddNode("If", {b_});
  branch->AddSubgraph("then_branch").Apply("Neg", {gate});
  EXPECT_FALSE(Find(silu_, y));
  graph_.Remove(branch);

  graph_.AddOutput(gate);
  EXPECT_FALSE(Find(silu_, y));
}

TEST_F(Patterns, AnInnerValueMayBeReadTwiceButNotAsALeaf) {
  Value* sum = Make("Add", {a_, b_});
  Value* square = Make("Mul", {sum, sum});
  const Pattern inner = (Any() + Any()).As("sum");
  EXPECT_TRUE(Find(inner * inner, square));
  EXPECT_FALSE(Find(inner * x_, square));
}

TEST_F(Patterns, OnlyASharedPartLiesInAnOuterGraph) {
  Value* gate = Make("Sigmoid", {a_});
  Value* y = graph_.AddNode("If", {b_})->AddSubgraph("then_branch").Apply("Mul", {a_, gate});
  EXPECT_FALSE(Find(silu_, y));
  EXPECT_TRUE(Find(x_ * Op("Sigmoid", x_).Shared(), y));
}

TEST_F(Patterns, EachMatchIsFoundWholeWhileTheGraphIsEdited) {
  Value* y = a_;
  for (int i = 0; i < 3; ++i) {
    y = Make("Mul", {y, Make("Sigmoid", {y})});
    if (i != 1) y = Make("Relu", {y});
  }
  graph_.AddOutput(y);
  ForEachMatch(graph_, Op("Relu", silu_).As("relu").Optional(), [&](const Match& match) {
    graph_.ReplaceNode(&match.root(), match.has("relu") ? "Long" : "Short", {match["x"]});
  });
  std::string left;
  for (const Node* node : graph_.nodes()) left += node->op_type() + " ";
  EXPECT_EQ(left, "Long Short Long ");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::ir::pattern
