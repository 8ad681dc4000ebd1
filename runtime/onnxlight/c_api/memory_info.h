#pragma once

#include <cstdint>

#include "onnxlight/c_api/abi.h"

struct OrtMemoryInfo {
  bool is_plain_cpu() const { return device_type == OrtMemoryInfoDeviceType_CPU && vendor == 0; }
  bool is_on_host() const {
    return device_type == OrtMemoryInfoDeviceType_CPU ||
           device_memory == OrtDeviceMemoryType_HOST_ACCESSIBLE;
  }
  bool operator==(const OrtMemoryInfo&) const = default;

  static constexpr char kCpuName[] = "Cpu";

  const char* name = kCpuName;  // Each name has one address, and lasts as long as the process.
  OrtAllocatorType allocator_type = OrtDeviceAllocator;
  OrtMemType memory_type = OrtMemTypeDefault;
  OrtMemoryInfoDeviceType device_type = OrtMemoryInfoDeviceType_CPU;
  OrtDeviceMemoryType device_memory = OrtDeviceMemoryType_DEFAULT;
  uint32_t vendor = 0;
  int device = 0;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

inline constexpr OrtMemoryInfo kCpuMemory;

void RequirePlainCpu(const OrtMemoryInfo& memory);

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
