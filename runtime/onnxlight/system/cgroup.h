// The limits that Linux's control groups, of version 1 or 2, put on a process.
#pragma once

#include <climits>
#include <cstdint>
#include <string>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

struct CgroupLimits {
  int cpus = INT_MAX;  // The quota, rounded up.
  uint64_t memory = UINT64_MAX;
};

// The tightest limits of the process's groups and of those above them. `process` is its folder in
// /proc. What cannot be read sets no limit.
ONNX_LIGHT_PROTO_API CgroupLimits ReadCgroupLimits(const std::string& process);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
