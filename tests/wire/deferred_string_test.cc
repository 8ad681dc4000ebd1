// Strings that are made on first use must be no different from others. ASan checks the rest.
#include "onnxlight/wire/deferred_string.h"

#include <memory>

#include "onnxlight/wire/reflection.h"
#include "onnxlight/wire/write_streams.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

constexpr int kLengths = 300;

// Node i has a name and an input of i % kLengths bytes.
GraphProto ParsedWithEachLength(int nodes) {
  GraphProto graph;
  for (int i = 0; i < nodes; ++i) {
    NodeProto& node = *graph.add_node();
    node.add_input(test::Pattern(i % kLengths, 1));
    node.set_name(test::Pattern(i % kLengths, 2));
  }
  GraphProto parsed;
  parsed.ParseFromString(graph.SerializeAsString(), {});
  return parsed;
}

void* NameSlotOf(const NodeProto& node) {
  void* slot = wire::SlotAs<void*>(node, *node._type().Find(NodeProto::kNameFieldNumber));
  if (!wire::DeferredString::IsAt(slot)) throw std::logic_error("the name is not deferred");
  return slot;
}

bool IsNameMade(const NodeProto& node) {
  return (wire::DeferredString::At(NameSlotOf(node)).Load() & wire::DeferredString::kPending) == 0;
}

TEST(DeferredString, EachLengthIsARealStringThatCanBeEditedMovedAndSwapped) {
  // The larger one reaches the huge blocks.
  for (const int nodes : {kLengths, 14 * kLengths}) {
    const GraphProto parsed = ParsedWithEachLength(nodes);
    GraphProto copy = parsed;
    std::vector<std::string> taken;
    for (int i = 0; i < nodes; ++i) {
      const std::string name = test::Pattern(i % kLengths, 2);
      ASSERT_STREQ(parsed.node(i).name().c_str(), name.c_str());
      ASSERT_EQ(parsed.node(i).input(0), test::Pattern(i % kLengths, 1));
      NodeProto& node = *copy.mutable_node(i);
      const std::string& reference = node.name();
      const char* characters = reference.data();
      ASSERT_EQ(node.mutable_name(), &reference);
      ASSERT_EQ(reference.data(), characters);
      // Programs for protobuf do this too.
      taken.push_back(std::move(const_cast<std::string&>(node.input(0))));
      node.mutable_name()->append(100, 'x');
      ASSERT_EQ(reference, name + std::string(100, 'x'));
      node.mutable_name()->swap(taken.back());
    }
    GraphProto reread;
    reread.ParseFromString(copy.SerializeAsString(), {});
    copy = GraphProto();
    for (int i = 0; i < nodes; ++i) {
      ASSERT_EQ(reread.node(i).name(), parsed.node(i).input(0));
      ASSERT_EQ(taken[i], parsed.node(i).name() + std::string(100, 'x'));
    }
  }
}

TEST(DeferredString, EachLengthParsesAtTheEndOfAnInput) {
  for (size_t length = 0; length < kLengths; ++length) {
    for (const size_t after : {0, 1, 29, 30, 31}) {
      NodeProto node;
      node.set_name(test::Pattern(length, 0));
      if (after != 0) node.set_doc_string(std::string(after, 'd'));
      const std::string bytes = node.SerializeAsString();
      const std::vector<char> exact(bytes.begin(), bytes.end());
      NodeProto parsed;
      ASSERT_TRUE(parsed.ParseFromArray(exact.data(), static_cast<int>(exact.size())));
      ASSERT_EQ(parsed.name(), node.name());
    }
  }
}

TEST(DeferredString, OnlyReadingMakesIt) {
  const GraphProto graph = ParsedWithEachLength(41);
  const NodeProto& node = graph.node(40);
  const NodeProto copy = node;  // NOLINT(performance-unnecessary-copy-initialization)
  EXPECT_TRUE(copy == node);
  EXPECT_EQ(node.SerializeAsString().size(), node.ByteSizeLong());
  EXPECT_FALSE(IsNameMade(node));
  EXPECT_EQ(node.name(), test::Pattern(40, 2));
  EXPECT_TRUE(IsNameMade(node));
  EXPECT_EQ(&node.name(), wire::AddressOfString(NameSlotOf(node)));  // It took no further room.
  EXPECT_FALSE(IsNameMade(copy));
  EXPECT_TRUE(copy == node);
}

TEST(DeferredString, OneThatWasNeverReadCanBeClearedSetMergedAndReleased) {
  GraphProto graph = ParsedWithEachLength(45);
  graph.mutable_node(40)->clear_name();
  EXPECT_EQ(*graph.mutable_node(40)->mutable_name(), "");
  graph.mutable_node(41)->set_name("short");
  EXPECT_EQ(graph.node(41).name(), "short");
  graph.mutable_node(42)->MergeFrom(graph.node(43));
  EXPECT_EQ(graph.node(42).name(), test::Pattern(43, 2));
  const std::unique_ptr<std::string> name(graph.mutable_node(44)->release_name());
  graph = GraphProto();
  EXPECT_EQ(*name, test::Pattern(44, 2));
}

TEST(DeferredString, OneThatIsMadeUnderAReaderLeavesTheCharactersAlone) {
  // The larger one reaches the huge blocks.
  for (const int nodes : {kLengths, 20 * kLengths}) {
    GraphProto graph = ParsedWithEachLength(nodes);
    const std::string bytes = graph.SerializeAsString();
    const int first = nodes - kLengths;
    for (int length = 16; length < 256; ++length) {
      const NodeProto& node = graph.node(first + length);
      wire::TextReader reader;
      const std::string_view characters = reader.At(NameSlotOf(node));
      const std::string& name = node.name();
      ASSERT_NE(&name, wire::AddressOfString(NameSlotOf(node)));
      ASSERT_EQ(name, test::Pattern(length, 2));
      ASSERT_EQ(characters, name);
      ASSERT_EQ(&node.name(), &name);
    }
    EXPECT_TRUE(graph.SerializeAsString() == bytes);
    EXPECT_EQ(graph.ByteSizeLong(), bytes.size());
    EXPECT_TRUE(GraphProto(graph) == ParsedWithEachLength(nodes));

    graph.mutable_node(first + 40)->clear_name();
    EXPECT_EQ(*graph.mutable_node(first + 40)->mutable_name(), "");
    graph.mutable_node(first + 41)->mutable_name()->append("tail");
    EXPECT_EQ(NodeProto(graph.node(first + 41)).name(), test::Pattern(41, 2) + "tail");
    const std::unique_ptr<std::string> released(graph.mutable_node(first + 42)->release_name());
    graph = GraphProto();
    EXPECT_EQ(*released, test::Pattern(42, 2));
  }
}

// Calls back, as a program's own stream may, while the serializer is in the middle of the graph.
class NameReadingStream final : public utils::BinaryWriteStream {
 public:
  explicit NameReadingStream(const GraphProto& graph) : graph_(graph) {}
  void Write(const void* data, size_t size) override {
    bytes.append(static_cast<const char*>(data), size);
    for (const NodeProto& node : graph_.node()) characters += node.name().size();
  }

  std::string bytes;
  size_t characters = 0;

 private:
  const GraphProto& graph_;
};

TEST(DeferredString, AStreamMayReadTheMessageThatIsWrittenToIt) {
  const GraphProto graph = ParsedWithEachLength(10 * kLengths);
  const std::string bytes = graph.SerializeAsString();
  NameReadingStream stream(graph);
  graph.SerializeToStream(stream);
  EXPECT_GT(stream.characters, bytes.size());
  EXPECT_TRUE(stream.bytes == bytes);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
