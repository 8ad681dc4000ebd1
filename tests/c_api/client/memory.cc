// Descriptions of memory, allocators, and who frees what.
#include "client.h"

namespace {

void SayMemory(const std::string& label, const OrtMemoryInfo* pointer) {
  const Ort::ConstMemoryInfo memory(pointer);
  Say(label, memory.GetAllocatorName(), memory.GetAllocatorType(), memory.GetMemoryType(),
      memory.GetDeviceType(), memory.GetDeviceId());
}

void TestMemoryInfos() {
  const auto arena = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeCPUInput);
  const Ort::MemoryInfo cuda("Cuda", OrtDeviceAllocator, 1, OrtMemTypeDefault);
  SayMemory("arena", arena);
  SayMemory("cuda", cuda);
  SayMemory("pinned", Ort::MemoryInfo("CudaPinned", OrtDeviceAllocator, 0, OrtMemTypeCPUOutput));
  Say("equal", arena == Ort::MemoryInfo("Cpu", OrtArenaAllocator, 0, OrtMemTypeCPUInput),
      arena == cuda, arena == Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
      arena == Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPUInput));
  Try("unknown device",
      [] { Ort::MemoryInfo("Abacus", OrtDeviceAllocator, 0, OrtMemTypeDefault); });
  float elements[2] = {};
  SayMemory("of a tensor", Around({2}, elements).GetTensorMemoryInfo());
  Ort::Session session = Open("affine");
  Try("allocator of a GPU", [&] { Ort::Allocator(session, cuda); });
  Ort::Allocator allocator(session, arena);
  const Sizes shape = {1, 2};
  Ort::Value x = Ort::Value::CreateTensor<float>(allocator, shape.data(), 2);
  std::fill_n(x.GetTensorMutableData<float>(), 2, 1.0F);
  Say("from the session's allocator", TextOf(Run(session, {{"x", x}})));
#if ORT_API_VERSION >= 26
  const Ort::MemoryInfo own("Abacus", OrtMemoryInfoDeviceType_NPU, 7, 3,
                            OrtDeviceMemoryType_HOST_ACCESSIBLE, 0, OrtDeviceAllocator);
  SayMemory("own", own);
  Say("own vendor", own.GetVendorId(), own.GetDeviceMemoryType(), cuda.GetVendorId());
  Say("shared", Environment().GetSharedAllocator(arena) != nullptr,
      Environment().GetSharedAllocator(cuda) != nullptr);
#endif
}

void TestAllocators() {
  Ort::AllocatorWithDefaultOptions standard;
  SayMemory("default", standard.GetInfo());
  void* block = standard.Alloc(100);
  Say("aligned", reinterpret_cast<uintptr_t>(block) % 64, standard.Alloc(0) == nullptr);
  standard.Free(block);

  CountingAllocator counting;
  {
    const Sizes shape = {3};
    const Ort::Value tensor = Ort::Value::CreateTensor<double>(&counting, shape.data(), 1);
    const Ort::AllocatedStringPtr name = Open("affine").GetInputNameAllocated(0, &counting);
    Say("live", counting.live, name.get());
  }
  Say("freed", counting.live, counting.given);
#if ORT_API_VERSION >= 26
  const int64_t size = 2;
  void* data = counting.Alloc(&counting, 8);
  OrtValue* value = nullptr;
  SayCode("deleter of too little",
          api.CreateTensorWithDataAndDeleterAsOrtValue(
              &counting, data, 7, &size, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &value));
  SayCode("deleter",
          api.CreateTensorWithDataAndDeleterAsOrtValue(
              &counting, data, 8, &size, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &value));
  Say("before its release", counting.live);
  api.ReleaseValue(value);
  Say("after its release", counting.live, standard.GetStats().GetKeyValuePairs().size());

  Ort::KeyValuePairs pairs;
  for (const char* key : {"b", "a", "b", "c", ""}) pairs.Add(key, "value");
  pairs.Remove("c");
  std::vector<const char*> keys;
  std::vector<const char*> values;
  pairs.GetKeyValuePairs(keys, values);
  Say("pairs", keys.size(), values, pairs.GetValue("a"), pairs.GetValue("c") == nullptr);
#endif
}

void TestSharedAllocators() {
  CountingAllocator counting;
  SayCode("unregister none",
          api.UnregisterAllocator(
              Environment(), Ort::MemoryInfo("Cuda", OrtDeviceAllocator, 0, OrtMemTypeDefault)));
  SayCode("register", api.RegisterAllocator(Environment(), &counting));
  RunAffine(Open("affine"));
  Say("used unasked", counting.given > 0);
  Ort::SessionOptions options;
  options.AddConfigEntry("session.use_env_allocators", "1");
  Say("on it", RunAffine(Open("affine", options)));
  Say("used", counting.given > 0, counting.live);
  SayCode("unregister", api.UnregisterAllocator(Environment(), counting.memory));
  counting.memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  SayCode("register an arena", api.RegisterAllocator(Environment(), &counting));

  const char* key = "no_such_setting";
  const size_t number = 1;
  OrtArenaCfg* unmade = nullptr;
  SayCode("arena setting", api.CreateArenaCfgV2(&key, &number, 1, &unmade));
  Try("allocator of another provider",
      [&] { Environment().CreateAndRegisterAllocatorV2("Abacus", counting.memory, {}, nullptr); });
  Environment().CreateAndRegisterAllocatorV2("CPUExecutionProvider", counting.memory, {}, nullptr);
  SayCode("unregister the arena", api.UnregisterAllocator(Environment(), counting.memory));
  Environment().CreateAndRegisterAllocator(counting.memory, Ort::ArenaCfg(1 << 20, 1, -1, -1));
  Ort::Session limited = Open("affine", options);
  Say("within the arena", TextOf(Run(limited, {{"x", Floats({1, 2}, {1, 2})}})));
  Try("past the arena", [&] {
    Run(limited, {{"x", Floats({1 << 18, 2}, std::vector<float>(1 << 19))}});
  });
}

}  // namespace

void TestMemory() {
  TestMemoryInfos();
  TestAllocators();
  TestSharedAllocators();
}
