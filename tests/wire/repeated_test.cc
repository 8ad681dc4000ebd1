#include <algorithm>
#include <random>
#include <vector>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

// Applies random edits to the field and to a vector, which must stay alike.
template <class Field, class Make>
void FollowAVector(Field field, Make make) {
  std::vector<typename Field::value_type> expected(field.begin(), field.end());
  std::mt19937 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  const auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
  for (int step = 0; step < 2000; ++step) {
    const int a = below(expected.size() + 1);
    const int b = a + below(expected.size() + 1 - a);
    switch (expected.empty() ? 0 : below(8)) {
      case 1:
        field.erase(field.begin() + a, field.begin() + b);
        expected.erase(expected.begin() + a, expected.begin() + b);
        break;
      case 2:
        field.SwapElements(0, a % field.size());
        std::swap(expected[0], expected[a % field.size()]);
        break;
      case 3: {
        const auto part =
            decltype(expected)(expected.begin() + a, expected.begin() + std::min(b, a + 9));
        field.Add(field.begin() + a, field.begin() + std::min(b, a + 9));
        expected.insert(expected.end(), part.begin(), part.end());
        break;
      }
      case 4:
        std::rotate(field.begin(), field.begin() + a, field.end());
        std::rotate(expected.begin(), expected.begin() + a, expected.end());
        break;
      case 5:
        field = Field(field);
        field.RemoveLast();
        expected.pop_back();
        break;
      default:
        expected.push_back(make(step));
        field.Add(make(step));
    }
    ASSERT_TRUE(std::equal(field.rbegin(), field.rend(), expected.rbegin(), expected.rend()))
        << step;
  }
}

TEST(Repeated, FieldsBehaveAsVectors) {
  // Parsed, so that they start out in a block.
  ModelProto model;
  ASSERT_TRUE(model.ParseFromString(test::LongGraph(5).SerializeAsString()));
  NodeProto& node = *model.mutable_graph()->mutable_node(0);
  FollowAVector(std::move(*node.mutable_attribute(0)->mutable_ints()),
                [](int i) { return int64_t{i}; });
  FollowAVector(std::move(*node.mutable_input()), [](int i) { return std::string(i % 40, 'x'); });
  FollowAVector(std::move(*model.mutable_graph()->mutable_node()), [](int i) {
    NodeProto made;
    made.set_name(std::to_string(i));
    return made;
  });
}

TEST(Repeated, ScalarsResizeAndCheckIndices) {
  utils::RepeatedField<float> values{1, 2};
  values.Resize(4, 7);
  *values.Add() += 3;
  values.MergeFrom(values);
  values.Truncate(6);
  EXPECT_EQ(values, (utils::RepeatedField<float>{1, 2, 7, 7, 3, 1}));
  EXPECT_THROW(values.at(6), std::out_of_range);
  EXPECT_THROW(utils::RepeatedPtrField<std::string>().at(-1), std::out_of_range);
}

TEST(Repeated, MessagesAreSortedByPointerWithoutMoving) {
  ModelProto model = test::LongGraph(3);
  auto& nodes = *model.mutable_graph()->mutable_node();
  const NodeProto* first = &nodes[0];
  std::sort(nodes.pointer_begin(), nodes.pointer_end(),
            [](const NodeProto* a, const NodeProto* b) { return a->name() > b->name(); });
  EXPECT_EQ(&nodes[2], first);
  NodeProto* taken[2];
  nodes.ExtractSubrange(1, 2, taken);
  nodes.AddAllocated(taken[1]);
  delete taken[0];
  EXPECT_EQ(&nodes[1], first);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
