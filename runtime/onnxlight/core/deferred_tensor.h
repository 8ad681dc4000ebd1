#pragma once

#include <atomic>
#include <mutex>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// A host tensor that a backend keeps in a form of its own, such as a cache with room to grow. The
// kernels that know the form find it in Value::deferred(). For all other readers, Value::tensor()
// makes the compact elements, once. Threads may share it.
class ONNX_LIGHT_CORE_API DeferredTensor {
 public:
  DeferredTensor(const DeferredTensor&) = delete;
  DeferredTensor& operator=(const DeferredTensor&) = delete;
  virtual ~DeferredTensor();

  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Tensor& Compact();
  // From then on the compact elements count, since their holder may write them.
  bool is_compacted() const { return is_compacted_.load(std::memory_order_acquire); }

 protected:
  DeferredTensor(RuntimeContext& rt, DataType type, Shape shape);

  virtual Tensor MakeCompact() = 0;
  // Of its type and shape, within the memory limit of the context, which may have ended.
  Tensor Allocate() const;

 private:
  DataType type_;
  Shape shape_;
  MemoryPool* pool_;
  Tensor pool_holder_;  // A pool lasts as long as any of its tensors.
  std::mutex mutex_;
  std::atomic<bool> is_compacted_{false};
  Tensor compact_;
  Tensor second_holder_;  // Values share `compact_` itself, so it must never look unshared.
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
