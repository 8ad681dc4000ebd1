#include <cstring>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using test::Weight;

enum Sink : uint8_t { kToString, kToStream, kToFile };

class Serializing : public testing::TestWithParam<Sink> {
 protected:
  // "refused" if the serializer returns false, having written nothing.
  std::string Serialize(const SerializeOptions& options) const {
    std::string bytes;
    utils::StringWriteStream stream(&bytes);
    const test::TempDir dir;
    const bool written = GetParam() == kToString ? model_.SerializeToString(&bytes, options)
                         : GetParam() == kToStream
                             ? model_.SerializeToStream(stream, options)
                             : model_.SerializeToFile(dir / "m.onnx", options);
    EXPECT_EQ(model_, test::ModelWith({63, 64, 300000}));
    if (!written) return "refused" + bytes + dir.Names();
    return GetParam() == kToFile ? test::ReadFile(dir / "m.onnx") : bytes;
  }

  const ModelProto model_ = test::ModelWith({63, 64, 300000});
};

TEST_P(Serializing, SkipRawDataLeavesLargePayloadsOut) {
  ModelProto expected = model_;
  Weight(expected, 1).clear_raw_data();
  Weight(expected, 2).clear_raw_data();
  EXPECT_EQ(Serialize(SAVING(o.skip_raw_data = true)), expected.SerializeAsString());
  Weight(expected, 0).clear_raw_data();
  EXPECT_EQ(Serialize(SAVING(o.skip_raw_data = true; o.raw_data_threshold = 0)),
            expected.SerializeAsString());
}

TEST_P(Serializing, TheSizeIsLimited) {
  const auto size = static_cast<int64_t>(model_.ByteSizeLong());
  EXPECT_TRUE(Serialize(SAVING(o.max_serialized_size_bytes = size)) == model_.SerializeAsString());
  EXPECT_EQ(Serialize(SAVING(o.max_serialized_size_bytes = size - 1)), "refused");
}

TEST_P(Serializing, TheCallbackRewritesAScratchCopy) {
  const TensorProto* scratch = nullptr;
  const auto halve = [&](TensorProto& tensor, uint8_t* buffer, size_t size, bool size_only) {
    if (size_only) {
      scratch = &tensor;
      EXPECT_EQ(tensor.raw_data().data(), Weight(model_, tensor.name()[1] - '0').raw_data().data());
      return tensor.dims(0) / 2;
    }
    EXPECT_EQ(&tensor, scratch);
    std::memcpy(buffer, tensor.raw_data().data(), size);
    tensor.set_dims(0, static_cast<int64_t>(size));
    return tensor.dims(0);
  };
  EXPECT_TRUE(Serialize(SAVING(o.raw_data_callback = halve)) ==
              test::ModelWith({31, 32, 150000}).SerializeAsString());
  EXPECT_ERROR(Serialize(SAVING(o.raw_data_callback = [](auto&, auto*, size_t,
                                                         bool first) { return first ? 2 : 1; })),
               "tensor \"w0\": raw_data_callback announced a size of 2");
  EXPECT_ERROR(
      Serialize(SAVING(o.raw_data_callback = [](auto&, auto*, size_t, bool) { return -1; })),
      "size -1");
}

TEST_P(Serializing, InlinePayloadsAreAligned) {
  const std::string bytes = Serialize(SAVING(o.inline_alignment = 4096));
  ModelProto model;
  model.ParseFromString(bytes, PARSING(o.no_copy = true; o.raw_data_threshold = 0));
  EXPECT_EQ(model, model_);
  EXPECT_NE((Weight(model, 0).raw_data().data() - bytes.data()) % 4096, 0);
  EXPECT_EQ(Weight(model, 1).raw_data().data() - bytes.data(), 4096);
  EXPECT_EQ(Weight(model, 2).raw_data().data() - bytes.data(), 8192);
  // The padding must not stand in for a payload that is skipped.
  model.ParseFromString(bytes, PARSING(o.skip_raw_data = true; o.raw_data_threshold = 5000));
  EXPECT_FALSE(Weight(model, 2).has_raw_data());
  EXPECT_ERROR(Serialize(SAVING(o.inline_alignment = 3)), "inline_alignment");
}

TEST_P(Serializing, ProgressEndsAtTheSize) {
  uint64_t last = 0;
  Serialize(SAVING(o.progress_callback = [&](uint64_t done, uint64_t /*total*/) { last = done; }));
  EXPECT_EQ(last, model_.ByteSizeLong());
}

TEST_P(Serializing, TheOrtFormatIsAClearError) {
  EXPECT_ERROR(Serialize(SAVING(o.format = SerializeFormat::kOrtFlatbuffers)), "kOrtFlatbuffers");
}

INSTANTIATE_TEST_SUITE_P(, Serializing, testing::Values(kToString, kToStream, kToFile));

TEST(SerializeOptions, TheLimitCountsExternalData) {
  EXPECT_TRUE(EnforceMaxSerializedSize({5, 6}, {}, "test"));
  EXPECT_TRUE(EnforceMaxSerializedSize({5, 6}, SAVING(o.max_serialized_size_bytes = 11), "test"));
  EXPECT_FALSE(EnforceMaxSerializedSize({5, 6}, SAVING(o.max_serialized_size_bytes = 10), "test"));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
