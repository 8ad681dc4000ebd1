// The same code, run on libprotobuf's reflection and on ours, gives the same results.
#include <google/protobuf/unknown_field_set.h>
#include <gtest/gtest.h>

#include "onnxlight/reflection/reflection.h"
#include "tests/reflection/random_edits.h"
#include "tests/reflection/transcript.h"
#include "tests/support/random_bytes.h"
#include "tests/support/schema_pairs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

class ReflectionAsLibprotobuf : public WithSchemaPair {};

// GoogleTest's own report on two long texts would take minutes.
testing::AssertionResult SameTranscript(const std::string& ours, const std::string& theirs) {
  if (ours == theirs) return testing::AssertionSuccess();
  const auto differs = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end()).first;
  const auto start = static_cast<size_t>(std::max<ptrdiff_t>(differs - ours.begin() - 200, 0));
  return testing::AssertionFailure() << testing::PrintToString(ours.substr(start, 300)) << "\n"
                                     << testing::PrintToString(theirs.substr(start, 300));
}

TEST_P(ReflectionAsLibprotobuf, DescribesTheFile) {
  EXPECT_TRUE(SameTranscript(DescribeFile(*GetParam().ours->GetDescriptor()->file()),
                             DescribeFile(*Type().file())));
}

// What is seen after each of some edits, among which are ones that go by the generated code.
template <class Base, class Serialize>
std::string EditAndWalk(Base& message, uint64_t seed, Serialize serialize) {
  RandomEdits<Base> edits(seed);
  const std::unique_ptr<Base> other(message.New());
  std::string out = WalkAll(message);
  for (int round = 0; round < 4; ++round) {
    for (int i = 0; i < 20; ++i) edits.Edit(i % 4 == 0 ? *other : message);
    edits.SwapSomeFields(message, *other);
    out += Walk(message);
    if (round == 1) message.MergeFrom(*other);
    if (round == 2 && seed % 4 == 1) other->Clear();
    out += serialize(message) + serialize(*other);
    // Not before that: libprotobuf passes over a map whose entries were edited last.
    if (round == 2 && seed % 4 == 0) message.DiscardUnknownFields();
  }
  return out + WalkAll(message) + Walk(*other);
}

TEST_P(ReflectionAsLibprotobuf, WalksAndEditsRandomMessages) {
  int parsed = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const std::string bytes = RandomBytes(seed).Message(Type());
    const auto ours = NewOurs();
    const auto theirs = NewTheirs();
    // Long inputs only take long.
    if (bytes.size() < 10000 && theirs->ParsePartialFromString(bytes)) {
      // Its own bytes, since its versions differ in the bits that they keep of an unknown enum
      // value.
      ASSERT_TRUE(ours->ParsePartialFromString(SerializeSorted(*theirs)));
      ++parsed;
    } else {
      theirs->Clear();
    }
    ASSERT_TRUE(SameTranscript(
        EditAndWalk(*ours, seed,
                    [](const Message& message) { return message.SerializeAsString(); }),
        EditAndWalk(*theirs, seed, SerializeSorted)))
        << "seed " << seed;
  }
  EXPECT_GT(parsed, 5);
}

TEST_P(ReflectionAsLibprotobuf, ParsesAnyBytesAsAnUnknownFieldSet) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    RandomBytes random(seed);
    std::string bytes = random.Message(Type());
    if (seed % 2 == 1) bytes = random.Mutate(bytes);
    // Its sets take longer tags and lengths than its messages do, which ours follow.
    const bool valid = kinds::two::Empty().ParseFromString(bytes);
    utils::UnknownFieldSet ours;
    ASSERT_EQ(ours.ParseFromString(bytes), valid) << "seed " << seed;
    if (!valid) continue;
    google::protobuf::UnknownFieldSet theirs;
    ASSERT_TRUE(theirs.ParseFromString(bytes));
    std::string our_bytes;
    std::string their_bytes;
    ASSERT_TRUE(ours.SerializeToString(&our_bytes) && theirs.SerializeToString(&their_bytes));
    ASSERT_TRUE(SameTranscript(WalkUnknown(ours) + our_bytes, WalkUnknown(theirs) + their_bytes));
  }
}

INSTANTIATE_TEST_SUITE_P(Schemas, ReflectionAsLibprotobuf, AllSchemaPairs(), NameOfPair);

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
