// Writing in one pass gives the bytes of measuring first, or leaves the string as it was.
#include "onnxlight/wire/one_pass.h"

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

// Returns whether one pass served.
bool WritesAlikeInOnePass(const Message& message) {
  std::string measured(message.ByteSizeLong(), '\0');
  EXPECT_TRUE(message.SerializeToArray(measured.data(), static_cast<int64_t>(measured.size())));
  std::string out = "before";
  const bool served = wire::AppendInOnePass(message, out);
  EXPECT_TRUE(out == (served ? "before" + measured : "before")) << measured.size();
  EXPECT_TRUE(message.SerializeAsString() == measured) << measured.size();
  return served;
}

TEST(OnePass, ServesGraphsOfAnyLength) {
  // The graph's length takes one to four bytes.
  for (const int nodes : {0, 1, 2, 160, 170, 180, 255, 256, 257, 3000, 22000}) {
    ModelProto model = test::LongGraph(nodes);
    *model.mutable_unknown_fields() = "\xF8\x7F\x01";
    EXPECT_TRUE(WritesAlikeInOnePass(model)) << nodes;
    EXPECT_TRUE(WritesAlikeInOnePass(model.graph())) << nodes;
  }
}

TEST(OnePass, ALengthMayNeedMoreOrFewerBytesThanItWasGiven) {
  ModelProto model = test::LongGraph(1);
  std::string& text = *model.mutable_graph()->mutable_node(0)->mutable_attribute(0)->mutable_s();
  for (; text.size() < 300; text += 'x') ASSERT_TRUE(WritesAlikeInOnePass(model));
  for (int i = 0; i < 3000; ++i) model.add_metadata_props()->set_key("a key of some length");
  EXPECT_TRUE(WritesAlikeInOnePass(model));  // A short graph in a long model.
}

TEST(OnePass, SiblingsMayHaveLengthsOfAnyWidthsInAnyOrder) {
  const size_t sizes[] = {0, 124, 125, 126, 127, 128, 16379, 16380, 16381, 16382};
  ModelProto model = test::LongGraph(1100);
  for (const size_t first : sizes) {
    for (const size_t second : sizes) {
      NodeProto& node = *model.mutable_graph()->mutable_node(1001);  // The sample passes it over.
      node.Clear();
      for (const size_t size : {first, second}) node.add_attribute()->set_s(std::string(size, 's'));
      ASSERT_TRUE(WritesAlikeInOnePass(model)) << first << ' ' << second;
    }
  }
}

TEST(OnePass, MessagesOfOnlyStringsAndNumbersKeepAllTheirFields) {
  ModelProto model = test::LongGraph(1);
  model.add_opset_import()->set_version(-1);
  model.add_metadata_props()->set_value(std::string(300, 'v'));
  *model.add_metadata_props()->mutable_unknown_fields() = "\xF8\x7F\x01";
  auto& types =
      *model.mutable_graph()->mutable_node(0)->mutable_attribute(0)->mutable_type_protos();
  TensorShapeProto& shape = *types.Add()->mutable_tensor_type()->mutable_shape();
  shape.add_dim()->set_dim_param("batch");
  shape.add_dim()->set_dim_value(1 << 20);
  shape.add_dim();
  EXPECT_TRUE(WritesAlikeInOnePass(model));
}

TEST(OnePass, EachSizeAroundTheEndOfItsBufferIsRight) {
  ModelProto model = test::ModelWith({16000});
  AttributeProto& last = *model.add_functions()->add_node()->add_attribute();
  last.set_s(std::string(250, 's'));
  for (int i = 0; i < 50; ++i) last.mutable_t()->add_int64_data(-i);
  for (size_t size = 15000; size < 16600 && !HasFailure(); size += 3) {
    test::Weight(model, 0).mutable_raw_data()->resize(size, 'w');
    WritesAlikeInOnePass(model);
  }
}

TEST(OnePass, ServesAGraphWithALongNoteOrSubgraphs) {
  ModelProto model = test::LongGraph(100);
  model.mutable_graph()->add_metadata_props()->set_value(std::string(30000, 'v'));
  EXPECT_TRUE(WritesAlikeInOnePass(model));

  ModelProto branches = test::LongGraph(1);
  for (const int nodes : {200, 3000}) {
    AttributeProto& branch = *branches.mutable_graph()->mutable_node(0)->add_attribute();
    *branch.mutable_g() = test::LongGraph(nodes).graph();
  }
  EXPECT_TRUE(WritesAlikeInOnePass(branches));

  for (int i = 0; i < 20; ++i) {
    ModelProto outer = test::LongGraph(1);
    outer.mutable_graph()->mutable_node(0)->add_attribute()->mutable_g()->Swap(
        model.mutable_graph());
    model = std::move(outer);
  }
  EXPECT_FALSE(WritesAlikeInOnePass(model));  // Each level would move all that is inside it.
}

TEST(OnePass, LeavesLargePartsToTheSerializerWhereverTheyHide) {
  EXPECT_FALSE(WritesAlikeInOnePass(test::ModelWith({100000})));
  ModelProto model = test::LongGraph(400);
  int served = 0;
  for (int i = 96; i < 112; ++i) {
    AttributeProto& attribute = *model.mutable_graph()->mutable_node(i)->mutable_attribute(0);
    // Unless the sample meets it, this fits in the margin.
    attribute.mutable_t()->set_raw_data(test::Pattern(20000, 0));
    served += WritesAlikeInOnePass(model) ? 1 : 0;
    attribute.mutable_t()->set_raw_data(test::Pattern(300000, 0));
    EXPECT_FALSE(WritesAlikeInOnePass(model));
    attribute.mutable_t()->clear_raw_data();
    attribute.mutable_t()->mutable_int64_data()->Resize(20000, -1);
    EXPECT_FALSE(WritesAlikeInOnePass(model));
    attribute.clear_t();
  }
  EXPECT_EQ(served, 14);  // One node in eight is sampled.
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
