// test_values.py compares every element type with numpy and onnx.
#include <limits>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using tensors::MakeTensor;
using tensors::ReadValues;

TEST(TensorValues, NativeTypesStringsAndBoolsRoundTrip) {
  const std::vector<int64_t> numbers = {INT64_MIN, -1, INT64_MAX};
  EXPECT_EQ(ReadValues<int64_t>(MakeTensor("t", {3}, numbers)), numbers);
  const std::vector<std::string> words = {"", std::string("a\0b", 3)};
  EXPECT_EQ(ReadValues<std::string>(MakeTensor("t", {1, 2}, words)), words);
  const TensorProto flags = MakeTensor<bool>("t", {2}, {true, false});
  EXPECT_EQ(flags.data_type(), TensorProto::BOOL);
  EXPECT_EQ(ReadValues<bool>(flags), (std::vector<bool>{true, false}));
}

TEST(TensorValues, NarrowTypesArePacked) {
  EXPECT_EQ(MakeTensor<int>("t", {3}, {1, -8, 7}, TensorProto::INT4).raw_data(), "\x81\x07");
  EXPECT_EQ(MakeTensor<int>("t", {5}, {0, 1, 2, 3, 1}, TensorProto::UINT2).raw_data(), "\xE4\x01");
  // 1, 0.125, -7.5 and 2 are 0x08, 0x01, 0x3F and 0x10.
  const std::vector<float> values = {1, 0.125, -7.5, 2};
  TensorProto sixes = MakeTensor("t", {4}, values, TensorProto::FLOAT6E2M3);
  EXPECT_EQ(sixes.raw_data(), "\x48\xF0\x43");
  sixes.clear_raw_data();
  *sixes.mutable_int32_data() = {0x08, 0x01, 0x3F, 0x10};
  EXPECT_EQ(ReadValues<float>(sixes), values);
}

TEST(TensorValues, NothingIsConvertedWithALoss) {
  EXPECT_ERROR(MakeTensor<int>("t", {2}, {7, 8}, TensorProto::INT4), "value 1 does not fit int4");
  EXPECT_ERROR(MakeTensor<int>("t", {3}, {7, 8}), "2 values were given");
  EXPECT_ERROR(ReadValues<uint64_t>(MakeTensor<int>("t", {}, {-1})), "does not fit");
  EXPECT_ERROR(ReadValues<int64_t>(MakeTensor<uint64_t>("t", {}, {UINT64_MAX})), "does not fit");
  EXPECT_ERROR(ReadValues<int>(MakeTensor<float>("t", {}, {1})), "do not convert");
  EXPECT_ERROR(ReadValues<std::string>(MakeTensor<float>("t", {}, {1})), "not strings");
}

TEST(TensorValues, ANaNIsRefusedByTypesThatHaveNone) {
  const std::vector<float> values = {1, std::numeric_limits<float>::quiet_NaN()};
  for (const int32_t type :
       {TensorProto::FLOAT4E2M1, TensorProto::FLOAT6E2M3, TensorProto::FLOAT6E3M2}) {
    EXPECT_THROW(MakeTensor("w", {2}, values, type), std::invalid_argument);
    EXPECT_ERROR(MakeTensor("w", {2}, values, type), "value 1 does not fit");
  }
}

TEST(TensorValues, AShapeThatLiesAllocatesNothing) {
  TensorProto tensor = MakeTensor<float>("t", {1}, {1});
  tensor.set_dims(0, int64_t{1} << 50);
  EXPECT_ERROR(ReadValues<float>(tensor), "raw_data has 4 bytes");
  tensor.clear_raw_data();
  EXPECT_ERROR(ReadValues<float>(tensor), "0 stored values");
  test::Mark(tensor, {{"location", "d"}});
  EXPECT_ERROR(ReadValues<float>(tensor), "not loaded");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
