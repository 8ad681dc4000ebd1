// Long lists of numbers are read and written in batches, with the result of doing so one by one.
#include <algorithm>
#include <vector>

#include "onnxlight/wire/varint.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

// The numbers around each power of two and its negative.
template <class T>
std::vector<T> EdgeValues() {
  std::vector<T> values;
  for (size_t bit = 0; bit < 8 * sizeof(T); ++bit) {
    for (const uint64_t below : {0, 1, 2}) {
      values.push_back(static_cast<T>((uint64_t{1} << bit) + 1 - below));
      values.push_back(static_cast<T>(below - 1 - (uint64_t{1} << bit)));
    }
  }
  return values;
}

// Puts each value in turn among small ones, so that it alone decides the way that its batch takes.
template <class T>
void ExpectEachEdgeIsWritten(int number, utils::RepeatedField<T>* (TensorProto::*mutable_field)()) {
  size_t place = 0;
  for (const T edge : EdgeValues<T>()) {
    std::vector<T> values(80, 5);
    values[place++ % 64] = edge;
    std::string body;
    for (const T value : values) wire::AppendVarint(body, static_cast<uint64_t>(value));
    std::string expected;
    wire::AppendVarint(expected, static_cast<uint64_t>(number) << 3 | wire::kDelimited);
    wire::AppendVarint(expected, body.size());
    expected += body;

    TensorProto tensor;
    (tensor.*mutable_field)()->Add(values.begin(), values.end());
    ASSERT_EQ(tensor.SerializeAsString(), expected) << edge;
    ASSERT_EQ(tensor.ByteSizeLong(), expected.size()) << edge;
    std::vector<char> exact(expected.size());
    ASSERT_TRUE(tensor.SerializeToArray(exact.data(), static_cast<int64_t>(exact.size())));
    ASSERT_EQ(std::string(exact.begin(), exact.end()), expected) << edge;
  }
}

TEST(PackedVarints, EachSizeIsWrittenForEachType) {
  ExpectEachEdgeIsWritten(TensorProto::kInt32DataFieldNumber, &TensorProto::mutable_int32_data);
  ExpectEachEdgeIsWritten(TensorProto::kInt64DataFieldNumber, &TensorProto::mutable_int64_data);
  ExpectEachEdgeIsWritten(TensorProto::kUint64DataFieldNumber, &TensorProto::mutable_uint64_data);
}

TEST(UnpackedFloats, ARunMayBeInterruptedOrCutAnywhere) {
  std::string bytes;
  std::vector<size_t> ends;  // Of each float.
  for (int i = 0; i < 100; ++i) {
    const auto value = static_cast<float>(i);
    bytes += static_cast<char>(AttributeProto::kFloatsFieldNumber << 3 | wire::kFixed32);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    ends.push_back(bytes.size());
  }
  for (size_t size = 1; size <= bytes.size(); ++size) {
    const std::vector<char> exact(bytes.data(), bytes.data() + size);
    AttributeProto attribute;
    const bool is_whole = std::find(ends.begin(), ends.end(), size) != ends.end();
    ASSERT_EQ(attribute.ParseFromArray(exact.data(), static_cast<int>(size)), is_whole) << size;
    if (!is_whole) continue;
    ASSERT_EQ(attribute.floats(attribute.floats_size() - 1), attribute.floats_size() - 1);
    ASSERT_EQ(attribute.SerializeAsString(), bytes.substr(0, size));
  }
  const std::string name = "\x0A\x01x";
  AttributeProto attribute;
  ASSERT_TRUE(attribute.ParseFromString(bytes + name + bytes));
  EXPECT_EQ(attribute.SerializeAsString(), name + bytes + bytes);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
