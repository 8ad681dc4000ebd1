#include <memory>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using test::Weight;
using utils::ByteSpan;

TEST(ByteSpan, CopiesShareUntilOneIsWritten) {
  for (ByteSpan span : {ByteSpan(std::string(100, 'a')), ByteSpan::Allocate(100, 256)}) {
    std::fill_n(span.mutable_data(), 100, 'a');
    ByteSpan copy = span;
    EXPECT_EQ(copy.data(), span.data());
    copy.mutable_data()[0] = 'b';
    EXPECT_EQ(span, std::string(100, 'a'));
    const char* own = span.data();
    EXPECT_EQ(span.mutable_data(), own);
  }
}

TEST(ByteSpan, AStringThatWasHandedOutIsNotShared) {
  TensorProto tensor;
  std::string* bytes = tensor.mutable_raw_data();
  bytes->assign(100, 'a');
  const TensorProto copy = tensor;
  bytes->resize(1);
  EXPECT_EQ(copy.raw_data().size(), 100U);
  tensor.set_raw_data("still the same string");
  EXPECT_EQ(*bytes, "still the same string");
}

TEST(ByteSpan, BorrowedBytesAreNeverWritten) {
  const std::string lent(100, 'a');
  ByteSpan span = ByteSpan::Borrow(lent.data(), 50);
  const std::string& as_string = span;
  EXPECT_EQ(&as_string, &span.str());
  EXPECT_EQ(std::strlen(span.c_str()), 50U);
  EXPECT_EQ(span.data(), lent.data());
  (*span.mutable_string())[0] = 'b';
  EXPECT_FALSE(span.is_borrowed());
  EXPECT_EQ(lent[0], 'a');
}

TEST(ByteSpan, AnEditMayReadTheBytesThatItReplaces) {
  auto lent = std::make_shared<std::string>(100, 'a');
  const std::weak_ptr<std::string> watcher = lent;
  ByteSpan span = ByteSpan::Borrow(lent->data(), 50, lent);
  lent.reset();
  EXPECT_EQ(span.capacity(), 50U);
  span.append(span.data(), 10).push_back('b');
  EXPECT_EQ(span, std::string(60, 'a') + 'b');
  EXPECT_TRUE(watcher.expired());
  // Unlike mutable_string(), an edit leaves no pointer in the caller's hands.
  EXPECT_EQ(ByteSpan(span).data(), span.data());
}

TEST(ByteSpan, ProtobufStyleCodeNeverPaysForACopy) {
  TensorProto tensor;
  ASSERT_TRUE(tensor.ParseFromString(test::ByteTensor("w", 100000, 0).SerializeAsString()));
  const char* bytes = tensor.raw_data().data();
  EXPECT_EQ(tensor.raw_data().str().data(), bytes);
  std::string* released = tensor.release_raw_data();
  EXPECT_FALSE(tensor.has_raw_data());
  tensor.set_allocated_raw_data(released);
  EXPECT_EQ(tensor.mutable_raw_data(), released);
  EXPECT_EQ(tensor.raw_data().data(), bytes);
}

TEST(ByteSpan, CleanupsRunOnceWhenTheLastHolderLetsGo) {
  const std::function<void(TensorProto&)> ways[] = {[](TensorProto& t) { t.clear_raw_data(); },
                                                    [](TensorProto& t) { t.Clear(); },
                                                    [](TensorProto& t) { t.set_raw_data("new"); },
                                                    [](TensorProto& t) { t.mutable_raw_data(); },
                                                    [](TensorProto& t) { t = TensorProto(); },
                                                    [](TensorProto& t) { delete t.release_raw_data(); }};
  for (const auto& let_go : ways) {
    int runs = 0;
    ByteSpan span(std::string(100, 'a'));
    span.AddCleanup([&] { ++runs; });
    TensorProto first;
    first.set_raw_data(std::move(span));
    TensorProto second = first;
    let_go(first);
    EXPECT_EQ(runs, 0);
    let_go(second);
    EXPECT_EQ(runs, 1);
  }
}

TEST(Consolidate, MovesLargePayloadsIntoOneAlignedBuffer) {
  ModelProto model = test::ModelWith({100, 63, 300});
  *model.mutable_graph()->add_initializer() = Weight(model, 0);
  const std::string before = model.SerializeAsString();
  auto buffer = ConsolidateTensorsToBuffer(model, {.alignment = 256});
  const auto* start = reinterpret_cast<const char*>(buffer.get());
  buffer.reset();
  EXPECT_TRUE(test::IsAligned(start, 256));
  EXPECT_EQ(Weight(model, 0).raw_data().data(), start);
  EXPECT_FALSE(Weight(model, 1).raw_data().is_borrowed());
  EXPECT_EQ(Weight(model, 2).raw_data().data(), start + 256);
  EXPECT_EQ(Weight(model, 3).raw_data().data(), start);
  ConsolidateTensorsToBuffer(model, {.raw_data_threshold = 0});
  EXPECT_EQ(Weight(model, 1).raw_data().data(), Weight(model, 0).raw_data().end());
  EXPECT_EQ(model.SerializeAsString(), before);
  EXPECT_EQ(ConsolidateTensorsToBuffer(model, {.raw_data_threshold = 301}), nullptr);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
