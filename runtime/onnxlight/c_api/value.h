#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "onnxlight/c_api/memory_info.h"
#include "onnxlight/core/value.h"

// Copies share their elements, and see each other's writes. Threads may read one at once.
struct OrtValue {
 public:
  using Tensor = ONNX_LIGHT_NAMESPACE::core::runtime::Tensor;
  using Value = ONNX_LIGHT_NAMESPACE::core::runtime::Value;

  explicit OrtValue(Value value, const OrtMemoryInfo& memory = {}, bool is_callers_memory = false);

  // For a run, and for its kind, type and shape. A cache that grows in place stays in that form
  // until a caller asks for its elements.
  const Value& value() const {
    return compact_ != nullptr && compact_->exists.load(std::memory_order_acquire) ? compact_->value
                                                                                   : value_;
  }
  // Throws for another kind of value.
  const Tensor& tensor() const;
  const OrtMemoryInfo& memory() const { return memory_; }
  bool is_callers_memory() const { return is_callers_memory_; }

 private:
  struct Compact {
    std::mutex mutex;
    std::atomic<bool> exists = false;
    Value value;
  };

  Value value_;
  std::shared_ptr<Compact> compact_;  // Only for a deferred tensor.
  OrtMemoryInfo memory_;
  bool is_callers_memory_;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

// A copy of the tensor, in that allocator's memory.
OrtValue CopyWith(OrtAllocator& allocator, const core::runtime::Tensor& tensor);
// Refuses a negative size.
core::runtime::Shape ShapeAt(const int64_t* sizes, size_t rank);

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
