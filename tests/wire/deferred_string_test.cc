// Strings that are made on first use must be no different from others. ASan checks the rest.
#include "onnxlight/wire/deferred_string.h"

#include <memory>

#include "onnxlight/wire/reflection.h"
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

wire::DeferredString& DeferredNameOf(const NodeProto& node) {
  void* slot = wire::SlotAs<void*>(node, *node._type().Find(NodeProto::kNameFieldNumber));
  if (!wire::DeferredString::IsAt(slot)) throw std::logic_error("the name is not deferred");
  return wire::DeferredString::At(slot);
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
  EXPECT_FALSE(DeferredNameOf(node).IsMade());
  EXPECT_EQ(node.name(), test::Pattern(40, 2));
  EXPECT_TRUE(DeferredNameOf(node).IsMade());
  EXPECT_FALSE(DeferredNameOf(copy).IsMade());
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

TEST(DeferredString, AClaimFromBeforeAForkIsTakenOver) {
  const GraphProto graph = ParsedWithEachLength(41);
  DeferredNameOf(graph.node(40)).state = wire::DeferredString::kClaimed + 127;
  EXPECT_EQ(graph.node(40).name(), test::Pattern(40, 2));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
