#include <fcntl.h>

#include <sstream>

#include "onnxlight/io/coded_stream.h"
#include "onnxlight/io/file_streams.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

TEST(ProtobufStreams, DelimitedMessagesFollowEachOtherAtAnyChunkSize) {
  const ModelProto models[] = {test::ModelWith({100000}), ModelProto(), test::LongGraph(9)};
  std::string bytes;
  {
    io::StringOutputStream stream(&bytes);
    io::CodedOutputStream coded(&stream);
    for (const ModelProto& model : models) {
      coded.WriteVarint32(static_cast<uint32_t>(model.ByteSizeLong()));
      model.SerializeWithCachedSizes(&coded);
    }
    coded.WriteLittleEndian32(7);
  }
  for (const int chunk : {-1, 1, 1000}) {
    io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()), chunk);
    for (const ModelProto& model : models) {
      io::CodedInputStream coded(&stream);
      int size = 0;
      ASSERT_TRUE(coded.ReadVarintSizeAsInt(&size));
      const auto limit = coded.PushLimit(size);
      ModelProto read;
      EXPECT_TRUE(read.ParseFromCodedStream(&coded) && coded.ConsumedEntireMessage() &&
                  read == model);
      EXPECT_EQ(coded.ReadTag(), 0U);
      coded.PopLimit(limit);
    }
    io::CodedInputStream coded(&stream);
    uint32_t last = 0;
    EXPECT_TRUE(coded.ReadLittleEndian32(&last) && last == 7 && !coded.Skip(1));
  }
}

class EndlessZeros : public io::ZeroCopyInputStream {
 public:
  bool Next(const void** data, int* size) override {
    *data = zeros_.data();
    *size = static_cast<int>(zeros_.size());
    count_ += *size;
    return true;
  }
  void BackUp(int count) override { count_ -= count; }
  bool Skip(int count) override {
    count_ += count;
    return true;
  }
  int64_t ByteCount() const override { return count_; }

 private:
  std::string zeros_ = std::string(1 << 20, '\0');
  int64_t count_ = 0;
};

TEST(ProtobufStreams, LimitsNestFarIntoAStream) {
  EndlessZeros stream;
  io::CodedInputStream coded(&stream);
  for (int gibibytes = 0; gibibytes < 5; ++gibibytes) {
    const auto none = coded.PushLimit(INT32_MAX);
    const auto outer = coded.PushLimit(1 << 30);
    ASSERT_TRUE(coded.Skip(1 << 30) && !coded.Skip(1));
    coded.PopLimit(outer);
    EXPECT_EQ(coded.BytesUntilLimit(), INT32_MAX - (1 << 30));
    coded.PopLimit(none);
    EXPECT_EQ(coded.BytesUntilLimit(), -1);
  }
}

TEST(ProtobufStreams, FilesAndCppStreamsRoundTrip) {
  const test::TempDir dir;
  const ModelProto model = test::ModelWith({20 << 20, 10});
  io::FileOutputStream output(open((dir / "m").string().c_str(), O_WRONLY | O_CREAT, 0600));
  ASSERT_TRUE(model.SerializeToZeroCopyStream(&output) && output.Close());
  io::FileInputStream input(open((dir / "m").string().c_str(), O_RDONLY));
  input.SetCloseOnDelete(true);
  ModelProto read;
  EXPECT_TRUE(read.ParseFromZeroCopyStream(&input) && read == model);
  std::stringstream stream;
  EXPECT_TRUE(model.SerializeToOstream(&stream) && read.ParseFromIstream(&stream) && read == model);
}

TEST(ProtobufStreams, FailuresReturnFalse) {
  ModelProto model = test::ModelWith({1000});
  const std::string bytes = model.SerializeAsString();
  char small[100];
  io::ArrayOutputStream full(small, sizeof small);
  EXPECT_FALSE(model.SerializeToZeroCopyStream(&full));
  EXPECT_FALSE(model.SerializeToArray(small, sizeof small));
  EXPECT_FALSE(model.SerializeToFileDescriptor(-1));
  EXPECT_FALSE(model.ParseFromFileDescriptor(-1));
  std::istringstream broken(bytes);
  broken.setstate(std::ios::failbit);
  EXPECT_FALSE(model.ParseFromIstream(&broken));
  io::CodedInputStream limited(reinterpret_cast<const uint8_t*>(bytes.data()),
                               static_cast<int>(bytes.size()));
  limited.SetTotalBytesLimit(500);
  EXPECT_FALSE(model.ParseFromCodedStream(&limited));
  io::ArrayInputStream ended(bytes.data(), 2);
  EXPECT_FALSE(model.ParseFromBoundedZeroCopyStream(&ended, 3));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
