// Tensors that a backend keeps in its own layout.
#pragma once

#include <atomic>
#include <mutex>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The base of a host tensor that a backend keeps in its own layout, such as a cache with room to
// grow. Wrap one with Value::Deferred. Kernels that know the layout find it in Value::deferred().
// For all other readers, Value::tensor() makes an ordinary tensor, once. Threads may share it.
class ONNX_LIGHT_CORE_API DeferredTensor {
 public:
  DeferredTensor(const DeferredTensor&) = delete;
  DeferredTensor& operator=(const DeferredTensor&) = delete;
  virtual ~DeferredTensor();

  // These return the element type and the shape that the ordinary tensor has.
  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  // Returns the ordinary tensor, which this object keeps. The first call makes it with MakeCompact.
  // If that throws, the next call tries again.
  const Tensor& Compact();
  // Returns whether that tensor has been made. If so, use it and not your own layout, because its
  // holder may have written to it.
  bool is_compacted() const { return is_compacted_.load(std::memory_order_acquire); }

 protected:
  // The context supplies the memory for Allocate. This object may outlive it.
  DeferredTensor(RuntimeContext& rt, DataType type, Shape shape);

  // Returns the elements as an ordinary tensor of this type and shape. One thread calls it at a
  // time.
  virtual Tensor MakeCompact() = 0;
  // Returns an uninitialised tensor of this type and shape, for MakeCompact to fill. It counts
  // against the context's memory limit, and throws MemoryLimitError past that.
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
