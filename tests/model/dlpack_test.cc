#include <memory>

#include "onnx_dlpack.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using utils::ByteSpan;

TensorProto Floats() { return tensors::MakeTensor<float>("w", {2, 3}, {1, 2, 3, 4, 5, 6}); }

TEST(DLPack, EachWholeByteTypeHasItsExactDtype) {
  const std::map<int, std::pair<int, int>> expected = {
      {1, {2, 32}},  {2, {1, 8}},   {3, {0, 8}},   {4, {1, 16}},   {5, {0, 16}},
      {6, {0, 32}},  {7, {0, 64}},  {9, {6, 8}},   {10, {2, 16}},  {11, {2, 64}},
      {12, {1, 32}}, {13, {1, 64}}, {14, {5, 64}}, {15, {5, 128}}, {16, {4, 16}},
      {17, {10, 8}}, {18, {11, 8}}, {19, {12, 8}}, {20, {13, 8}},  {24, {14, 8}}};
  for (int type = -1; type < 40; ++type) {
    if (!expected.contains(type)) {
      EXPECT_THROW(DLPackDataTypeFromOnnx(type), std::invalid_argument);
      EXPECT_ERROR(DLPackDataTypeFromOnnx(type, "Mine"), "Mine");
      continue;
    }
    const DLDataType dtype = DLPackDataTypeFromOnnx(type);
    EXPECT_EQ((std::pair<int, int>(dtype.code, dtype.bits)), expected.at(type));
    EXPECT_EQ(dtype.lanes, 1);
  }
}

TEST(DLPack, InvalidTensorsAreRefusedAndLeftAlone) {
  const std::pair<void (*)(TensorProto&), const char*> cases[] = {
      {[](TensorProto& t) { t.set_data_type(TensorProto::INT4); }, "int4"},
      {[](TensorProto& t) { t.mutable_segment(); }, "segment"},
      {[](TensorProto& t) { t.clear_raw_data(); }, "no raw_data"},
      {[](TensorProto& t) { t.set_dims(0, 1); }, "24 bytes"},
      {[](TensorProto& t) {
         *t.mutable_dims() = {-2, -3};
       },
       "negative"},
      {[](TensorProto& t) { t.mutable_dims()->Resize(129, 1); }, "rank"},
      {[](TensorProto& t) {
         *t.mutable_dims() = {int64_t{1} << 62, 4, 6};
       },
       "overflow"},
      {[](TensorProto& t) { *t.mutable_dims() = {(int64_t{1} << 62) + 6}; }, "overflow"}};
  for (const auto& bad : cases) {
    TensorProto tensor = Floats();
    bad.first(tensor);
    const TensorProto before = tensor;
    EXPECT_THROW(ValidateDLPack(tensor), std::invalid_argument);
    EXPECT_ERROR(ReleaseDLPack(tensor), bad.second);
    EXPECT_EQ(tensor, before);
  }
}

TEST(DLPack, ReleaseHandsOverOnlyThePayload) {
  auto tensor = std::make_unique<TensorProto>(Floats());
  const TensorProto copy = *tensor;
  const void* address = tensor->raw_data().data();
  DLManagedTensor* managed = ReleaseDLPack(*tensor);
  EXPECT_TRUE(!tensor->has_raw_data() && tensor->raw_data().data() == nullptr);
  tensor->set_raw_data(copy.raw_data());
  EXPECT_EQ(*tensor, Floats());
  tensor.reset();
  const DLTensor& result = managed->dl_tensor;
  EXPECT_EQ(result.data, address);
  EXPECT_TRUE(result.ndim == 2 && result.shape[1] == 3 && result.device.device_type == kDLCPU);
  managed->deleter(managed);
  EXPECT_EQ(copy, Floats());

  TensorProto empty = tensors::MakeTensor<float>("", {0, INT64_MAX, INT64_MAX}, {});
  managed = ReleaseDLPack(empty);
  EXPECT_EQ(managed->dl_tensor.data, nullptr);
  managed->deleter(managed);
}

TEST(DLPack, BorrowedBytesNeedAnOwnerAndAlignment) {
  alignas(4) const char bytes[25] = {};
  int cleanups = 0;
  TensorProto tensor = Floats();
  tensor.set_raw_data(ByteSpan::Borrow(bytes + 1, 24));
  EXPECT_THROW(ValidateDLPack(tensor), DLPackBufferError);
  tensor.set_raw_data(ByteSpan::Borrow(bytes, 24));
  EXPECT_EQ(ValidateDLPack(tensor).shape, (std::vector<int64_t>{2, 3}));
  EXPECT_ERROR(ReleaseDLPack(tensor), "no owner");
  tensor.set_raw_data(ByteSpan::Borrow(bytes, 24, {nullptr, [&](const void*) { ++cleanups; }}));
  DLManagedTensor* managed = ReleaseDLPack(tensor);
  EXPECT_EQ(cleanups, 0);
  managed->deleter(managed);
  EXPECT_EQ(cleanups, 1);
}

TEST(DLPack, ALeaseBlocksReleaseAndSurvivesWrites) {
  TensorProto tensor = Floats();
  DLManagedTensor* lease = ExportDLPack(tensor);
  EXPECT_ERROR(ReleaseDLPack(tensor), "lease");
  tensor.mutable_raw_data()->assign(24, '\0');
  EXPECT_EQ(static_cast<float*>(lease->dl_tensor.data)[5], 6);
  lease->deleter(lease);
  lease = ExportDLPack(tensor);
  lease->deleter(lease);
  EXPECT_EQ(tensors::ReadValues<float>(ImportDLPack(ReleaseDLPack(tensor))), std::vector<float>(6));
}

TEST(DLPack, ImportBorrowsCompactHostTensorsOnly) {
  int16_t values[] = {0, 1, 2, 3, 4};
  int64_t shape[] = {2, 1, 2};
  int64_t strides[] = {1, 99, 2};
  int deletions = 0;
  DLManagedTensor managed{{values, {kDLCUDA, 0}, 3, {kDLInt, 16, 1}, shape, strides, 2},
                          &deletions,
                          [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  EXPECT_ERROR(ImportDLPack(&managed), "host memory");
  managed.dl_tensor.device.device_type = kDLCPU;
  EXPECT_ERROR(ImportDLPack(&managed), "compact");
  std::swap(strides[0], strides[2]);
  TensorProto tensor = ImportDLPack(&managed);
  EXPECT_EQ(static_cast<const void*>(tensor.raw_data().data()), values + 1);
  EXPECT_EQ(tensors::ReadValues<int>(tensor), (std::vector<int>{1, 2, 3, 4}));
  EXPECT_EQ(deletions, 0);
  tensor.Clear();
  EXPECT_EQ(deletions, 1);
}

TEST(DLPack, AnAlignedFileFeedsItWithNoCopy) {
  const test::TempDir dir;
  ModelProto model = test::ModelWith({65});
  *model.mutable_graph()->add_initializer() =
      tensors::MakeTensor("w", {500}, std::vector<double>(500, 1));
  SaveModel(model, dir / "m", SAVING(o.inline_alignment = 64));
  model = LoadModel(dir / "m", PARSING(o.no_copy = true));
  ASSERT_TRUE(test::Weight(model, 1).raw_data().is_borrowed());
  DLManagedTensor* managed = ReleaseDLPack(test::Weight(model, 1));
  model = ModelProto();
  EXPECT_TRUE(test::IsAligned(managed->dl_tensor.data, 64));
  EXPECT_EQ(static_cast<double*>(managed->dl_tensor.data)[499], 1);
  managed->deleter(managed);
}

TEST(DLPack, VersionedFormsAreReadOnly) {
  TensorProto tensor = Floats();
  DLManagedTensorVersioned* managed = ExportDLPackVersioned(tensor);
  EXPECT_EQ(managed->flags, 1U);
  EXPECT_EQ(managed->version.major, 1U);
  EXPECT_EQ(managed->version.minor, 1U);
  EXPECT_EQ(managed->dl_tensor.strides[0], 3);
  EXPECT_EQ(ImportDLPack(managed).raw_data(), tensor.raw_data());
  EXPECT_EQ(ImportDLPack(ReleaseDLPackVersioned(tensor)).raw_data(), Floats().raw_data());
}

TEST(DLPack, AnotherMajorVersionIsRefusedAndLeftToTheCaller) {
  DLManagedTensorVersioned* managed = ExportDLPackVersioned(Floats());
  managed->version = {2, 0};
  EXPECT_ERROR(ImportDLPack(managed), "major version 2");
  managed->version = {1, 9};
  EXPECT_EQ(ImportDLPack(managed).raw_data(), Floats().raw_data());
}

TEST(DLPack, AllMemoryThatTheHostCanReadIsImported) {
  for (const DLDeviceType type : {kDLCUDAHost, kDLCUDAManaged, kDLROCMHost}) {
    DLManagedTensor* managed = ExportDLPack(Floats());
    managed->dl_tensor.device.device_type = type;
    EXPECT_EQ(ImportDLPack(managed).raw_data(), Floats().raw_data());
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
