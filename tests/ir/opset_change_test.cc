#include <gtest/gtest.h>

#include "onnxlight/ir/ir.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

struct Move {
  const char* op;
  int from;
  int to;
  std::vector<Attribute> attributes = {};
  size_t inputs = 1;
  int32_t type = TensorProto::FLOAT;
};

// Returns why the node cannot be copied, or nothing.
std::string RefusalOf(const Move& move) {
  Model source(move.from);
  Model target(move.to);
  Value* x = source.graph().AddInput("x", TensorType(move.type));
  Node* node = source.graph().AddNode(move.op, std::vector(move.inputs, x), move.attributes);
  ValueMap values = {{x, target.graph().AddInput("x")}};
  try {
    CopyNodes({node}, target.graph(), nullptr, values);
  } catch (const utils::UnsupportedError& error) {
    EXPECT_EQ(target.graph().node_count(), 0U);
    return error.what();
  }
  return {};
}

TEST(OpsetChange, CopiesWhatKeepsItsMeaning) {
  for (const Move& move : std::vector<Move>{{"Relu", 6, 14},
                                            {"Relu", 14, 6},
                                            {"Softmax", 1, 11},
                                            {"Softmax", 13, 29},
                                            {"ReduceMean", 13, 18},
                                            {"Conv", 11, 22, {{"group", 1}}, 2},
                                            {"Unheard", 11, 13}}) {
    EXPECT_EQ(RefusalOf(move), "") << move.op;
  }
}

TEST(OpsetChange, RefusesWhatDoesNot) {
  const std::vector<std::pair<Move, std::string>> cases = {
      {{"Softmax", 11, 13}, "from opset 11 into opset 13: its meaning changed in opset 13"},
      {{"Softmax", 17, 11, {{"axis", 1}}}, "its meaning changed in opset 13"},
      {{"RoiAlign", 10, 16, {}, 3}, "its meaning changed in opset 16"},
      {{"ReduceMean", 13, 18, {{"axes", {1}}}}, "no such attribute as \"axes\""},
      {{"Squeeze", 13, 11, {}, 2}, "it takes other inputs"},
      {{"Selu", 5, 6}, "\"alpha\" has another default"},
      {{"Gelu", 20, 17}, "there is no such operator"},
      {{"Upsample", 9, 10, {}, 2}, "there is no such operator"},
      {{"Relu", 14, 13, {}, 1, TensorProto::INT32}, "input 0 cannot be int32"},
  };
  for (const auto& [move, cause] : cases) {
    const std::string refusal = RefusalOf(move);
    EXPECT_NE(refusal.find(cause), std::string::npos) << move.op << ": " << refusal;
  }
}

TEST(OpsetChange, LooksIntoSubgraphs) {
  Model source(11);
  Value* x = source.graph().AddInput("x");
  Node* branch = source.graph().AddNode("If", {x});
  Graph& body = branch->AddSubgraph("then_branch");
  body.AddOutput(body.Apply("Softmax", {x}));
  Graph& other = branch->AddSubgraph("else_branch");
  other.AddOutput(other.Apply("Neg", {x}));
  Model target(13);
  ValueMap values = {{x, target.graph().AddInput("x")}};
  EXPECT_THROW(CopyNodes({branch}, target.graph(), nullptr, values), utils::UnsupportedError);
  EXPECT_EQ(target.graph().node_count(), 0U);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::ir
