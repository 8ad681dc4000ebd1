// For any bytes, libprotobuf's verdict and libprotobuf's output. Both are linked into this program.
#include <google/protobuf/io/coded_stream.h>

#include "onnxlight/io/coded_stream.h"
#include "tests/support/models.h"
#include "tests/support/random_bytes.h"
#include "tests/support/schema_pairs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

constexpr int kSeeds = 900;

std::string Shown(const std::string& bytes) { return testing::PrintToString(bytes.substr(0, 600)); }

class Differential : public WithSchemaPair {
 protected:
  // Later versions of libprotobuf may spell an unknown enum value differently than 3.21 does, so
  // with them our output is compared after they have read it.
  static std::string Spelled(const std::string& our_bytes) {
    if (GOOGLE_PROTOBUF_VERSION < 4000000) return our_bytes;
    const auto read = NewTheirs();
    return read->ParsePartialFromString(our_bytes) ? SerializeSorted(*read) : "unreadable";
  }

  // Returns whether the bytes are valid.
  static bool Compare(const std::string& bytes, size_t step) {
    const auto theirs = NewTheirs();
    const auto ours = NewOurs();
    const bool valid = theirs->ParsePartialFromString(bytes);
    EXPECT_EQ(ours->ParsePartialFromString(bytes), valid) << Shown(bytes);
    const bool complete = valid && theirs->IsInitialized();
    const auto streamed = NewOurs();
    Trickle stream(bytes, step);
    const std::string error =
        ErrorOf([&] { streamed->ParseFromStream(stream, PARSING(o.max_recursion_depth = 100)); });
    EXPECT_EQ(error == "no error", complete) << error << Shown(bytes);
    if (!valid) return false;

    const std::string written = ours->SerializeAsString();
    EXPECT_TRUE(Spelled(written) == Spelled(SerializeSorted(*theirs)))
        << Shown(bytes) << "\nours   " << Shown(written) << "\ntheirs "
        << Shown(SerializeSorted(*theirs));
    EXPECT_EQ(ours->IsInitialized(), complete);
    EXPECT_EQ(ours->ByteSizeLong(), written.size());
    EXPECT_TRUE(!complete || *streamed == *ours) << Shown(bytes);
    const auto copy = NewOurs();
    copy->CopyFrom(*ours);
    utils::StringWriteStream sink;
    copy->SerializeToStream(sink);
    EXPECT_TRUE(sink.str() == written) << Shown(bytes);
    return true;
  }
};

TEST_P(Differential, RandomMessages) {
  int valid = 0;
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    RandomBytes random(seed);
    const std::string bytes = random.Message(Type());
    valid += Compare(bytes, random.Below(300) + 1) ? 1 : 0;
  }
  EXPECT_GT(valid, kSeeds / 3);
}

// Past the size from which a write samples the message.
TEST_P(Differential, ManyRandomMessagesInARow) {
  std::string bytes;
  size_t next_check = 10000;
  for (int seed = 0; bytes.size() < 300000 && seed < kSeeds && !HasFailure(); ++seed) {
    const std::string more = RandomBytes(seed).Message(Type());
    if (NewTheirs()->ParsePartialFromString(more)) bytes += more;
    if (bytes.size() < next_check) continue;
    EXPECT_TRUE(Compare(bytes, 5000));
    next_check = 2 * bytes.size();
  }
  EXPECT_GT(next_check, 10000U);
}

TEST_P(Differential, MutatedBytes) {
  int valid = 0;
  for (int seed = 0; seed < 2 * kSeeds && !HasFailure(); ++seed) {
    RandomBytes random(seed + kSeeds);
    const std::string bytes = random.Mutate(random.Message(Type(), seed % 2));
    valid += Compare(bytes, random.Below(300) + 1) ? 1 : 0;
  }
  EXPECT_GT(valid, kSeeds / 10);
  EXPECT_LT(valid, kSeeds * 3 / 2);
}

TEST_P(Differential, MergeAndEquality) {
  for (int seed = 0; seed < kSeeds / 3 && !HasFailure(); ++seed) {
    RandomBytes random(seed);
    const std::string first = random.Message(Type());
    const std::string second = random.Message(Type(), seed % 8);
    const auto their_a = NewTheirs();
    const auto their_b = NewTheirs();
    if (!their_a->ParsePartialFromString(first) || !their_b->ParsePartialFromString(second))
      continue;
    const auto a = NewOurs();
    const auto b = NewOurs();
    ASSERT_TRUE(a->ParsePartialFromString(first) && b->ParsePartialFromString(second));
    EXPECT_EQ(*a == *b, SerializeSorted(*their_a) == SerializeSorted(*their_b));
    their_a->MergeFrom(*their_b);
    a->MergeFrom(*b);
    EXPECT_TRUE(Spelled(a->SerializeAsString()) == Spelled(SerializeSorted(*their_a)))
        << "seed " << seed;
    // What a cleared message keeps for reuse must not show.
    a->CopyFrom(*b);
    EXPECT_TRUE(a->SerializeAsString() == b->SerializeAsString()) << "seed " << seed;
    a->Clear();
    EXPECT_EQ(a->ByteSizeLong(), 0U);
  }
}

TEST_P(Differential, CodedStreamsStopAtAnEndTag) {
  for (const std::string& end :
       {std::string(1, '\0'), std::string("\x0C"), std::string("\x07"), std::string("\x02")}) {
    for (int seed = 0; seed < 30; ++seed) {
      const std::string bytes = RandomBytes(seed).Message(Type(), 1) + end + "more";
      const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
      google::protobuf::io::CodedInputStream their_stream(data, static_cast<int>(bytes.size()));
      io::CodedInputStream our_stream(data, static_cast<int>(bytes.size()));
      const bool parsed = NewTheirs()->ParsePartialFromCodedStream(&their_stream);
      ASSERT_EQ(NewOurs()->ParsePartialFromCodedStream(&our_stream), parsed) << Shown(bytes);
      if (!parsed) continue;
      EXPECT_EQ(our_stream.CurrentPosition(), their_stream.CurrentPosition());
      EXPECT_EQ(our_stream.ConsumedEntireMessage(), their_stream.ConsumedEntireMessage());
    }
  }
}

TEST_P(Differential, AModelCutAtEveryByte) {
  const std::string bytes = ModelWithTensorsEverywhere(20).SerializeAsString();
  for (size_t size = 0; size <= bytes.size(); ++size) Compare(bytes.substr(0, size), 7);
}

TEST_P(Differential, UnknownGroupsNestAHundredDeep) {
  const auto nested = [](size_t depth) {
    std::string bytes;
    for (size_t i = 0; i < 2 * depth; ++i) bytes += i < depth ? "\xFB\x7F" : "\xFC\x7F";
    return bytes;
  };
  EXPECT_TRUE(Compare(nested(100), 5));
  EXPECT_FALSE(Compare(nested(101), 5));
}

INSTANTIATE_TEST_SUITE_P(, Differential, AllSchemaPairs(), NameOfPair);

TEST(BothLibraries, MessagesNestAHundredDeep) {
  light::All ours;
  light::All* innermost = &ours;
  for (int depth = 1; depth <= 102; ++depth) {
    innermost = innermost->mutable_child();
    const std::string bytes = ours.SerializeAsString();
    EXPECT_EQ(light::All().ParseFromString(bytes), depth <= 100);
    EXPECT_EQ(kinds::two::All().ParseFromString(bytes), depth <= 100);
  }
}

TEST(BothLibraries, PassAModelBackAndForth) {
  ModelProto ours = ModelWith({5000});
  onnx::ModelProto theirs;
  ASSERT_TRUE(theirs.ParseFromString(ours.SerializeAsString()));
  EXPECT_EQ(theirs.graph().initializer(0).raw_data(), Weight(ours, 0).raw_data());
  theirs.mutable_graph()->mutable_initializer(0)->set_raw_data(std::string(5000, 'x'));
  ASSERT_TRUE(ours.ParseFromString(theirs.SerializeAsString()));
  EXPECT_EQ(Weight(ours, 0).raw_data(), std::string(5000, 'x'));
}

TEST(BothLibraries, AgreeOnProtobufsOwnDescriptor) {
  google::protobuf::FileDescriptorProto theirs;
  google::protobuf::FileDescriptorProto::descriptor()->file()->CopyTo(&theirs);
  pb::FileDescriptorProto ours;
  ASSERT_TRUE(ours.ParseFromString(theirs.SerializeAsString()));
  EXPECT_EQ(ours.message_type(0).name(), "FileDescriptorSet");
  EXPECT_TRUE(ours.unknown_fields().empty());
  EXPECT_TRUE(ours.SerializeAsString() == theirs.SerializeAsString());
}

TEST(BothLibraries, AlignedPayloadsReadAsTheSameModel) {
  for (const int64_t alignment : {2, 64, 128, 256, 4096}) {
    for (size_t size = 64; size < 400; size += 7) {
      const ModelProto model = ModelWithTensorsEverywhere(size);
      std::string bytes;
      model.SerializeToString(&bytes, SAVING(o.inline_alignment = alignment));
      onnx::ModelProto theirs;
      ASSERT_TRUE(theirs.ParseFromString(bytes));
      ASSERT_TRUE(theirs.SerializeAsString() == model.SerializeAsString());
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
