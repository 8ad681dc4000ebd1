#include <algorithm>

#include "onnxlight/text/text_format.h"
#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

template <class Proto>
Proto Parsed(const char* text) {
  Proto proto;
  text::Merge(text, proto);
  return proto;
}

TEST(Values, EveryNumericTypeGoesThroughATensorProtoWithNoCopy) {
  for (int number = 1; number <= TensorProto::INT2; ++number) {
    if (number == kString) continue;
    Tensor tensor(static_cast<DataType>(number), {8, 40});
    tensor.Zero();
    const TensorProto proto = ToProto(tensor, "t");
    EXPECT_EQ(proto.data_type(), number);
    EXPECT_EQ(proto.raw_data().size(), 40U * BitsOf(tensor.type()));
    const Tensor back = FromProto(proto);
    EXPECT_EQ(back.address(), tensor.address()) << tensor.Describe();
    EXPECT_EQ(back.Describe(), tensor.Describe());
  }
}

TEST(Values, TypedFieldsStringsAndOddBytes) {
  const Tensor half = FromProto(Parsed<TensorProto>("data_type: 10 dims: 1 int32_data: 15360"));
  EXPECT_EQ(half.Reinterpreted(kUint16).Values<uint16_t>()[0], 15360);
  const auto texts = Parsed<TensorProto>(R"(data_type: 8 dims: 2 string_data: ["a\0b", ""])");
  EXPECT_EQ(ToProto(FromProto(texts)), texts);
  const Tensor flags = FromProto(Parsed<TensorProto>(R"(data_type: 9 dims: 2 raw_data: "\0\7")"));
  EXPECT_EQ(ToProto(flags).raw_data().view(), std::string("\0\1", 2));
  const Tensor nibble = FromProto(Parsed<TensorProto>(R"(data_type: 21 dims: 1 raw_data: "\xf3")"));
  EXPECT_EQ(ToProto(nibble).raw_data().view(), "\3");
  EXPECT_THROW(FromProto(Parsed<TensorProto>("data_type: 1 dims: 9 float_data: 1")),
               std::invalid_argument);
}

TEST(Values, SparseInitializers) {
  auto sparse = Parsed<SparseTensorProto>(R"(dims: [2, 2]
      values { name: "y" data_type: 1 dims: 2 float_data: [5, 6] }
      indices { data_type: 7 dims: [2, 2] int64_data: [0, 0, 1, 0] })");
  EXPECT_TRUE(
      std::ranges::equal(FromProto(sparse).Values<float>(), std::vector{5.F, 0.F, 6.F, 0.F}));
  ModelProto model = Model(Graph({}));
  *model.mutable_graph()->add_sparse_initializer() = sparse;
  EXPECT_EQ(ResultOf(model), 5);
  *sparse.mutable_indices() = ToProto(Tensor::Of<int64_t>({2}, {1, 3}));
  EXPECT_TRUE(
      std::ranges::equal(FromProto(sparse).Values<float>(), std::vector{0.F, 5.F, 0.F, 6.F}));
  *sparse.mutable_indices() = ToProto(Tensor::Of<int64_t>({2}, {1, 4}));
  EXPECT_ERROR(FromProto(sparse), "index 4 is outside [2,2]");
}

TEST(Values, SequencesMapsAndOptionals) {
  const Map map{Tensor::Of<std::string>({2}, {"a", "b"}), Tensor::Of<float>({2}, {1, 2})};
  const Value back = FromProto(ToOptionalProto(Sequence{.items = {map, map}}));
  ASSERT_EQ(back.sequence().items.size(), 2U);
  EXPECT_EQ(back.sequence().items[1].map().keys.Values<std::string>()[1], "b");
  EXPECT_EQ(back.sequence().items[1].map().values.Values<float>()[1], 2);
  EXPECT_TRUE(FromProto(ToOptionalProto(Value::None())).is_none());
  Value copy = back;
  copy.mutable_sequence().items.clear();
  EXPECT_EQ(back.Describe(), "sequence of 2");
  EXPECT_ERROR(back.tensor(), "sequence of 2");
}

TEST(Values, DLPackSharesTheElementsAndFreesThemOnce) {
  auto owner = std::make_shared<std::vector<float>>(6, 2.F);
  const std::weak_ptr<void> watch = owner;
  const float* address = owner->data();
  for (const Device device : {Device::kCPU, core::symbolic::Gpu(1)}) {
    DLManagedTensor* managed = ToDLPack(Tensor::Borrow(kFloat, {2, 3}, address, owner, device));
    EXPECT_EQ(managed->dl_tensor.device.device_type, device == Device::kCPU ? kDLCPU : kDLCUDA);
    const Tensor back = FromDLPack(managed);
    EXPECT_EQ(back.address(), address);
    EXPECT_EQ(back.device(), device);
    EXPECT_EQ(back.Describe(), "float[2,3]");
    EXPECT_EQ(watch.use_count(), 2);
  }
  EXPECT_EQ(watch.use_count(), 1);
}

TEST(Values, DLPackHasVersionedForms) {
  const Tensor tensor = Tensor::Of({2, 3}, std::vector<float>(6, 2.F));
  DLManagedTensorVersioned* managed = ToDLPackVersioned(tensor);
  EXPECT_EQ(managed->version.minor, 1U);
  EXPECT_EQ(managed->flags, 1U);
  EXPECT_EQ(managed->dl_tensor.strides[0], 3);
  managed->version.major = 2;
  EXPECT_ERROR(FromDLPack(managed), "major version 2");
  managed->version.major = 1;
  managed->dl_tensor.device.device_type = kDLCUDAManaged;
  EXPECT_EQ(FromDLPack(managed).bytes(), tensor.bytes());
}

TEST(Values, BorrowedMemoryIsCheckedAndReadOnly) {
  alignas(8) const char bytes[16] = {};
  EXPECT_ERROR(Tensor::Borrow(kFloat, {1}, bytes + 1), "not aligned");
  EXPECT_ERROR(Tensor::Borrow(kFloat, {1}, nullptr), "no elements");
  EXPECT_ERROR(Tensor::Borrow(kFloat, {1}, bytes).MutableData<float>(), "read-only");
  EXPECT_ERROR(Tensor::Borrow(kFloat, {1}, bytes, {}, Device::kGPU0).bytes(), "on GPU 0");
  EXPECT_ERROR(Tensor::Borrow(kFloat, {4}, bytes).Part(3, {2}), "has no part");
  EXPECT_THROW(Tensor(kFloat, {-1}), std::runtime_error);
  EXPECT_THROW(Tensor(kFloat, {int64_t{1} << 40, int64_t{1} << 40}), std::runtime_error);
}

TEST(Context, ForgetsNamedValues) {
  RuntimeContext rt;
  for (const char* name : {"a", "b"}) rt.Set(name, Tensor::Of<float>({}, {1}));
  rt.Erase("a");
  EXPECT_THROW(rt.Get("a"), std::runtime_error);
  EXPECT_EQ(rt.Get("b").tensor().size(), 1);
  rt.Clear();
  EXPECT_THROW(rt.Get("b"), std::runtime_error);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
