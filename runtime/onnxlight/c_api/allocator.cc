#include "onnxlight/c_api/allocator.h"

#include <new>

#include "onnxlight/c_api/key_value_pairs.h"
#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

constexpr std::align_val_t kBufferAlignment{64};

void* ORT_API_CALL AllocateOnHeap(OrtAllocator* /*self*/, size_t bytes) {
  if (bytes == 0 || bytes > PTRDIFF_MAX) return nullptr;
  return operator new(bytes, kBufferAlignment, std::nothrow);
}

void ORT_API_CALL FreeOnHeap(OrtAllocator* /*self*/, void* memory) {
  operator delete(memory, kBufferAlignment);
}
const OrtMemoryInfo* ORT_API_CALL HeapInfo(const OrtAllocator* /*self*/) { return &kCpuMemory; }

OrtStatus* ORT_API_CALL NoStatistics(const OrtAllocator* /*self*/, OrtKeyValuePairs** statistics) {
  Api().CreateKeyValuePairs(statistics);
  return nullptr;
}

void* ORT_API_CALL AllocateWithoutStream(OrtAllocator* self, size_t bytes,
                                         OrtSyncStream* /*stream*/) {
  return self->Alloc(self, bytes);
}

constinit OrtAllocator default_allocator = {
    kApiVersion,  AllocateOnHeap,        FreeOnHeap, HeapInfo, AllocateOnHeap,
    NoStatistics, AllocateWithoutStream, DoNothing};

struct LentAllocator : OrtAllocator {
  static OrtAllocator* Behind(const OrtAllocator* self) {
    return static_cast<const LentAllocator*>(self)->real;
  }
  static void* ORT_API_CALL Allocate(OrtAllocator* self, size_t bytes) {
    return Behind(self)->Alloc(Behind(self), bytes);
  }
  static void ORT_API_CALL Release(OrtAllocator* self, void* memory) {
    Behind(self)->Free(Behind(self), memory);
  }
  static const OrtMemoryInfo* ORT_API_CALL Memory(const OrtAllocator* self) {
    return Behind(self)->Info(Behind(self));
  }

  OrtAllocator* real;
};

OrtAllocator* GetAllocatorWithDefaultOptions() { return &default_allocator; }
void* AllocatorAlloc(OrtAllocator& allocator, size_t bytes) {
  return AllocateBytes(allocator, bytes);
}
void AllocatorFree(OrtAllocator& allocator, void* memory) { allocator.Free(&allocator, memory); }
const OrtMemoryInfo* AllocatorGetInfo(const OrtAllocator& allocator) {
  return &MemoryOf(allocator);
}

OrtKeyValuePairs* AllocatorGetStats(const OrtAllocator& allocator) {
  constexpr uint32_t kFirstVersionWithStatistics = 23;
  if (allocator.version < kFirstVersionWithStatistics || allocator.GetStats == nullptr)
    return new OrtKeyValuePairs;
  OrtKeyValuePairs* statistics = nullptr;
  ThrowIfFailed(allocator.GetStats(&allocator, &statistics));
  return statistics;
}

void ReleaseAllocator(OrtAllocator* allocator) {
  if (allocator != nullptr && allocator->Alloc == LentAllocator::Allocate)
    delete static_cast<LentAllocator*>(allocator);
}

}  // namespace

OrtAllocator& DefaultAllocator() { return default_allocator; }

const OrtMemoryInfo& MemoryOf(const OrtAllocator& allocator) {
  const OrtMemoryInfo* memory = allocator.Info(&allocator);
  if (memory == nullptr) RefuseArgument({"the allocator does not describe its memory"});
  return *memory;
}

OrtAllocator* LendAllocator(OrtAllocator& allocator) {
  if (&allocator == &default_allocator) return &allocator;
  return new LentAllocator{
      {kApiVersion, LentAllocator::Allocate, LentAllocator::Release, LentAllocator::Memory,
       LentAllocator::Allocate, NoStatistics, AllocateWithoutStream, DoNothing},
      &allocator};
}

void* AllocateBytes(OrtAllocator& allocator, size_t bytes) {
  if (bytes == 0) return nullptr;
  void* memory = allocator.Alloc(&allocator, bytes);
  if (memory == nullptr)
    Refuse(ErrorClass::kRuntimeException, {"the allocator has no ", bytes, " bytes"});
  return memory;
}

char* AllocateText(OrtAllocator& allocator, std::string_view text) {
  Allocated<char> copy = AllocateArray<char>(allocator, text.size() + 1);
  *std::ranges::copy(text, copy.get()).out = '\0';
  return copy.release();
}

char** AllocateTexts(OrtAllocator& allocator, const std::vector<std::string_view>& texts) {
  Allocated<char*> array = AllocateArray<char*>(allocator, texts.size());
  std::vector<Allocated<char>> copies;
  copies.reserve(texts.size());
  for (const std::string_view text : texts)
    copies.emplace_back(AllocateText(allocator, text), FreeWith{&allocator});
  for (size_t index = 0; index < texts.size(); ++index) array[index] = copies[index].release();
  return array.release();
}

void ServeAllocators(OrtApi& api) {
  SERVE(GetAllocatorWithDefaultOptions);
  SERVE(AllocatorAlloc);
  SERVE(AllocatorFree);
  SERVE(AllocatorGetInfo);
  SERVE(AllocatorGetStats);
  SERVE(ReleaseAllocator);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
