// The version of DLPack that our tensors state. Internal to onnxlight.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "onnxlight/model/onnx_dlpack.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

inline constexpr DLPackVersion kDLPackVersion{1, 1};

// Gives a compact tensor that has its shape a version, the flag "read-only", and strides, which
// `strides` holds. From 1.2 on, null strides no longer mean compact.
inline void CompleteVersioned(DLManagedTensorVersioned& managed, std::vector<int64_t>& strides) {
  managed.version = kDLPackVersion;
  managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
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
