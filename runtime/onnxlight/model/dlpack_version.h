// What we use of DLPack 1.1, whichever header we are built with. Internal to our own layers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "onnxlight/model/onnx_dlpack.h"

#ifndef DLPACK_MAJOR_VERSION
struct DLPackVersion {
  uint32_t major;
  uint32_t minor;
};

struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace ONNX_LIGHT_NAMESPACE::wire {

inline constexpr DLPackVersion kDLPackVersion{1, 1};

// As a number, since a newer producer has types that are out of the range of an older enum.
inline int32_t DeviceTypeOf(const DLTensor& tensor) {
  int32_t type = 0;
  std::memcpy(&type, &tensor.device.device_type, sizeof type);
  return type;
}

// Gives a compact tensor that has its shape a version, the flag "read-only", and strides, which
// `strides` holds. From 1.2 on, null strides no longer mean compact.
inline void CompleteVersioned(DLManagedTensorVersioned& managed, std::vector<int64_t>& strides) {
  constexpr uint64_t kReadOnly = 1;
  managed.version = kDLPackVersion;
  managed.flags = kReadOnly;
  DLTensor& tensor = managed.dl_tensor;
  strides.resize(static_cast<size_t>(tensor.ndim));
  uint64_t stride = 1;
  for (size_t axis = strides.size(); axis-- > 0;) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<uint64_t>(std::max<int64_t>(tensor.shape[axis], 1));
  }
  tensor.strides = strides.data();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
