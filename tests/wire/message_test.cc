// Ownership. Most of these mean most under ASan.
#include <memory>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

ModelProto Parsed(int nodes) {
  ModelProto model;
  model.ParseFromString(test::LongGraph(nodes).SerializeAsString(), {});
  return model;
}

TEST(Message, PartsOutliveTheModelThatTheyWereParsedWith) {
  // The larger one reaches the huge blocks.
  for (const int nodes : {3, 20000}) {
    auto model = std::make_unique<ModelProto>(Parsed(nodes));
    GraphProto& graph = *model->mutable_graph();
    const NodeProto* address = &graph.node(nodes - 1);
    const NodeProto expected = *address;
    const std::unique_ptr<Message> released(graph.mutable_node()->ReleaseLast());
    const NodeProto moved = std::move(*graph.mutable_node(nodes - 2));
    const std::unique_ptr<std::string> name(graph.mutable_node(0)->release_name());
    const std::unique_ptr<std::string> input(graph.mutable_node(0)->mutable_input()->ReleaseLast());
    ModelProto other;
    other.set_allocated_graph(model->release_graph());
    EXPECT_FALSE(model->has_graph());
    model.reset();
    EXPECT_EQ(other.graph().node_size(), nodes - 1);
    other.Clear();
    EXPECT_EQ(released.get(), address);
    EXPECT_TRUE(*released == expected);
    EXPECT_EQ(moved.attribute(0).ints(0), nodes - 2);
    EXPECT_EQ(*name + *input, "/model/encoder/node_0/model/encoder/value_0");
  }
}

TEST(Message, ReferencesHoldAsInProtobuf) {
  ModelProto model = Parsed(1);
  NodeProto& node = *model.mutable_graph()->mutable_node(0);
  const std::string& op_type = node.op_type();
  const auto& outputs = node.output();
  const auto& metadata = node.metadata_props();
  for (int i = 0; i < 1000; ++i) model.mutable_graph()->add_node();
  node.add_output("more");
  node.add_metadata_props();
  EXPECT_EQ(outputs.size() + metadata.size(), 3);
  NodeProto taken = std::move(node);
  EXPECT_EQ(&op_type, &taken.op_type());
  taken.clear_op_type();
  EXPECT_EQ(op_type, "");
  const GraphProto* graph = &model.graph();
  model.clear_graph();
  EXPECT_EQ(graph->node_size(), 0);
  auto* adopted = new std::string("a");
  taken.set_allocated_name(adopted);
  *adopted += "b";
  EXPECT_EQ(taken.name(), "ab");
}

TEST(Message, MayBeAssignedItsOwnPartsAndTheReverse) {
  TypeProto type;
  type.mutable_tensor_type()->set_elem_type(1);
  const TypeProto plain = type;
  type.mutable_sequence_type()->mutable_elem_type()->CopyFrom(plain);
  const TypeProto nested = type;
  type = type.sequence_type().elem_type();
  EXPECT_EQ(type, plain);
  type = nested;
  type = std::move(*type.mutable_sequence_type()->mutable_elem_type());
  EXPECT_EQ(type, plain);
  type = nested;
  *type.mutable_sequence_type()->mutable_elem_type() = type;
  EXPECT_EQ(type.sequence_type().elem_type(), nested);
  ModelProto model = Parsed(2);
  model.MergeFrom(model);
  EXPECT_EQ(model.graph().node_size(), 4);
}

TEST(Message, CopiesAreIndependentAndEqual) {
  const ModelProto model = test::ModelWithTensorsEverywhere(100);
  ModelProto copy;
  CopyProtoFrom(copy, model);
  EXPECT_EQ(copy, model);
  (*test::Weight(copy, 0).mutable_raw_data())[0] ^= 1;
  EXPECT_NE(copy, model);
  EXPECT_EQ(model, test::ModelWithTensorsEverywhere(100));
  ModelProto empty;
  swap(copy, empty);
  EXPECT_EQ(copy, ModelProto::default_instance());
}

TEST(Message, EqualityCountsPresenceAndType) {
  NodeProto present;
  present.set_domain("");
  EXPECT_NE(present, NodeProto());
  EXPECT_FALSE(NodeProto() == GraphProto());
  EXPECT_ERROR(static_cast<void>(Message() == Message()), "bare");
  EXPECT_ERROR(present.CopyFrom(GraphProto()), "cannot copy a onnx.GraphProto");
}

TEST(Message, SwapCanBeCalledWithItsNamespace) {
  ModelProto first = Parsed(1);
  ModelProto second;
  *second.mutable_unknown_fields() = "\xF8\x7F\x01";
  static_assert(noexcept(ONNX_LIGHT_NAMESPACE::swap(first, second)));
  ONNX_LIGHT_NAMESPACE::swap(first, second);
  EXPECT_EQ(second, Parsed(1));
  using std::swap;
  swap(first, second);
  EXPECT_EQ(second.SerializeAsString(), "\xF8\x7F\x01");
}

TEST(Message, ABareOneIsCopiedWithItsUnknownFields) {
  Message bare;
  ASSERT_TRUE(bare.ParseFromString("\x08\x01"));
  Message copy = bare;
  EXPECT_EQ(copy.SerializeAsString(), "\x08\x01");
  copy = Message();
  EXPECT_EQ(copy.ByteSizeLong(), 0U);

  ModelProto model;
  Message& base = model;
  base = Parsed(1);
  EXPECT_EQ(model, Parsed(1));
  EXPECT_ERROR(base = bare, "cannot copy a Message");
}

TEST(Message, UnknownFieldsCanBeDiscardedAtAnyDepth) {
  ModelProto model = Parsed(1);
  *model.mutable_graph()->mutable_node(0)->mutable_unknown_fields() = "\xF8\x7F\x01";
  EXPECT_NE(model, Parsed(1));
  model.DiscardUnknownFields();
  EXPECT_EQ(model, Parsed(1));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
