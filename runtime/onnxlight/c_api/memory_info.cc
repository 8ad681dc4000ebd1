// As in a build of onnxruntime for the CPU, the memory of any device can be described, but not
// used.
#include "onnxlight/c_api/memory_info.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <string>

#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

struct KnownMemory {
  std::string_view name;
  OrtMemoryInfoDeviceType device_type;
  uint32_t vendor;  // By PCI.
  OrtDeviceMemoryType device_memory = OrtDeviceMemoryType_DEFAULT;
};

constexpr KnownMemory kKnownMemories[] = {
    {"Cpu", OrtMemoryInfoDeviceType_CPU, 0},
    {"CpuAligned4K", OrtMemoryInfoDeviceType_CPU, 0},
    {"Cuda", OrtMemoryInfoDeviceType_GPU, 0x10DE},
    {"CudaPinned", OrtMemoryInfoDeviceType_GPU, 0x10DE, OrtDeviceMemoryType_HOST_ACCESSIBLE},
    {"Hip", OrtMemoryInfoDeviceType_GPU, 0x1002},
    {"HipPinned", OrtMemoryInfoDeviceType_GPU, 0x1002, OrtDeviceMemoryType_HOST_ACCESSIBLE},
    {"DML", OrtMemoryInfoDeviceType_GPU, 0x1414},
    {"OpenVINO_GPU", OrtMemoryInfoDeviceType_GPU, 0x8086},
};

const char* LastingName(std::string_view name) {
  if (name == OrtMemoryInfo::kCpuName) return OrtMemoryInfo::kCpuName;
  static auto& mutex = *new std::mutex;
  static auto& names = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return names.emplace(name).first->c_str();
}

OrtMemoryInfo* CreateMemoryInfo(std::string_view name, OrtAllocatorType allocator_type, int device,
                                OrtMemType memory_type) {
  const KnownMemory* known = std::ranges::find(kKnownMemories, name, &KnownMemory::name);
  if (known == std::end(kKnownMemories)) {
    RefuseArgument(
        {"the device ", utils::Quoted(name), " is not known; CreateMemoryInfo_V2 takes any"});
  }
  return new OrtMemoryInfo{LastingName(name),
                           allocator_type,
                           memory_type,
                           known->device_type,
                           known->device_memory,
                           known->vendor,
                           name == OrtMemoryInfo::kCpuName ? 0 : device};
}

OrtMemoryInfo* CreateCpuMemoryInfo(OrtAllocatorType allocator_type, OrtMemType memory_type) {
  return new OrtMemoryInfo{.allocator_type = allocator_type, .memory_type = memory_type};
}

OrtMemoryInfo* CreateMemoryInfo_V2(std::string_view name, OrtMemoryInfoDeviceType device_type,
                                   uint32_t vendor, int32_t device,
                                   OrtDeviceMemoryType device_memory, size_t /*alignment*/,
                                   OrtAllocatorType allocator_type) {
  const OrtMemType memory_type =
      device_memory == OrtDeviceMemoryType_DEFAULT ? OrtMemTypeDefault : OrtMemTypeCPU;
  return new OrtMemoryInfo{LastingName(name), allocator_type, memory_type, device_type,
                           device_memory,     vendor,         device};
}

int CompareMemoryInfo(const OrtMemoryInfo& first, const OrtMemoryInfo& second) {
  return first == second ? 0 : -1;
}

const char* MemoryInfoGetName(const OrtMemoryInfo& memory) { return memory.name; }
int MemoryInfoGetId(const OrtMemoryInfo& memory) { return memory.device; }
OrtMemType MemoryInfoGetMemType(const OrtMemoryInfo& memory) { return memory.memory_type; }
OrtAllocatorType MemoryInfoGetType(const OrtMemoryInfo& memory) { return memory.allocator_type; }
OrtDeviceMemoryType MemoryInfoGetDeviceMemType(const OrtMemoryInfo& memory) {
  return memory.device_memory;
}
uint32_t MemoryInfoGetVendorId(const OrtMemoryInfo& memory) { return memory.vendor; }

void MemoryInfoGetDeviceType(const OrtMemoryInfo& memory, OrtMemoryInfoDeviceType& type) {
  type = memory.device_type;
}

}  // namespace

void RequirePlainCpu(const OrtMemoryInfo& memory) {
  if (!memory.is_plain_cpu())
    RefuseArgument({"there is no allocator for the memory ", utils::Quoted(memory.name)});
}

void ServeMemoryInfos(OrtApi& api) {
  SERVE(CreateMemoryInfo);
  SERVE(CreateCpuMemoryInfo);
  SERVE(CreateMemoryInfo_V2);
  SERVE_RELEASE(ReleaseMemoryInfo, OrtMemoryInfo);
  SERVE(CompareMemoryInfo);
  SERVE(MemoryInfoGetName);
  SERVE(MemoryInfoGetId);
  SERVE(MemoryInfoGetMemType);
  SERVE(MemoryInfoGetType);
  SERVE(MemoryInfoGetDeviceMemType);
  SERVE(MemoryInfoGetVendorId);
  SERVE(MemoryInfoGetDeviceType);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
