// Where a tensor lies, and where a kernel runs.
#pragma once

#include <cstdint>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::core::symbolic {

// The CPU or a GPU. A value from 0 up is the GPU of that number.
enum class Device : int32_t { kUndefined = -2, kCPU = -1, kGPU0 = 0 };

// Returns the GPU of that number, which must not be negative.
constexpr Device Gpu(int32_t number) { return static_cast<Device>(number); }
// Returns whether the device is not a GPU. kUndefined counts as the host.
constexpr bool IsHost(Device device) { return device < Device::kGPU0; }

}  // namespace ONNX_LIGHT_NAMESPACE::core::symbolic
