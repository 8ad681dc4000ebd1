// This program replaces operator new, to make the nth allocation fail.
#include <cstdlib>
#include <new>

#include "tests/support/models.h"

namespace {

thread_local int allocations_left = -1;

}  // namespace

void* operator new(size_t size) {
  if (allocations_left >= 0 && allocations_left-- == 0) throw std::bad_alloc();
  return std::malloc(size != 0 ? size : 1);
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace ONNX_LIGHT_NAMESPACE {
namespace {

// Fails each allocation of `action` in turn, calling `after_failure` each time, until it succeeds.
template <class Action, class Check>
void FailEachAllocation(Action action, Check after_failure) {
  for (int allowed = 0;; ++allowed) {
    allocations_left = allowed;
    try {
      action();
      allocations_left = -1;
      EXPECT_GT(allowed, 0);
      return;
    } catch (const std::exception&) {
      ASSERT_EQ(std::exchange(allocations_left, -1), -1) << "it failed for another reason";
      after_failure();
    }
  }
}

TEST(AllocationFaults, DLPackLeavesItsSourceIntactAndEachDeleterRunsOnce) {
  int cleanups = 0;
  TensorProto tensor = test::ByteTensor("w", 100, 0);
  const TensorProto expected = test::ByteTensor("w", 100, 0);
  utils::ByteSpan bytes(test::Pattern(100, 0));
  bytes.AddCleanup([&] { ++cleanups; });
  tensor.set_raw_data(std::move(bytes));
  const auto intact = [&] { EXPECT_TRUE(tensor == expected && cleanups == 0); };
  DLManagedTensor* managed = nullptr;
  FailEachAllocation([&] { managed = ExportDLPack(tensor); }, intact);
  managed->deleter(managed);
  FailEachAllocation([&] { managed = ReleaseDLPack(tensor); }, intact);
  TensorProto imported;
  FailEachAllocation([&] { imported = ImportDLPack(managed); }, [&] { EXPECT_EQ(cleanups, 0); });
  EXPECT_EQ(imported.raw_data(), expected.raw_data());
  imported.Clear();
  EXPECT_EQ(cleanups, 1);
}

TEST(AllocationFaults, AStringThatCouldNotBeMadeIsStillThere) {
  const std::string name(40, 'n');  // Longer than any library keeps inside a string.
  ModelProto source = test::LongGraph(1);
  source.mutable_graph()->mutable_node(0)->set_name(name);
  ModelProto model;
  model.CopyFrom(source);
  const NodeProto& node = model.graph().node(0);
  FailEachAllocation([&] { node.name(); }, [&] { EXPECT_EQ(model, source); });
  EXPECT_EQ(node.name(), name);
}

TEST(AllocationFaults, LoadingCopyingAndSavingLeaveNothingHalfDone) {
  const test::TempDir dir;
  ModelProto model = test::ModelWithTensorsEverywhere(100);
  // Only a long string makes a copy call operator new.
  model.mutable_graph()->mutable_node(0)->set_doc_string(std::string(300, 'd'));
  const std::filesystem::path path = dir / "m.onnx";
  SaveModel(test::ModelWith({100}), path, {}, "d");
  const auto before = dir.Snapshot();
  FailEachAllocation([&] { SaveModel(model, path, {}, "d"); },
                     [&] { EXPECT_TRUE(dir.Snapshot() == before) << dir.Names(); });
  ModelProto loaded;
  FailEachAllocation([&] { LoadModel(loaded, path); }, [&] { EXPECT_EQ(loaded, ModelProto()); });
  InlineExternalData(loaded);
  ModelProto copy;
  FailEachAllocation([&] { copy = ModelProto(loaded); }, [&] { EXPECT_EQ(copy, ModelProto()); });
  EXPECT_EQ(copy, model);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
