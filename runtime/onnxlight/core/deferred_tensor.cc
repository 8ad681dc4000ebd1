#include "onnxlight/core/deferred_tensor.h"

#include <utility>

#include "onnxlight/core/plan/context_state.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

DeferredTensor::DeferredTensor(RuntimeContext& rt, DataType type, Shape shape)
    : type_(type),
      shape_(std::move(shape)),
      pool_(rt.state().memory.get()),
      pool_holder_(rt.Allocate(kUint8, {0})) {}

DeferredTensor::~DeferredTensor() = default;

const Tensor& DeferredTensor::Compact() {
  if (is_compacted()) return compact_;
  const std::lock_guard lock(mutex_);
  if (!is_compacted()) {
    compact_ = MakeCompact();
    second_holder_ = compact_;
    is_compacted_.store(true, std::memory_order_release);
  }
  return compact_;
}

Tensor DeferredTensor::Allocate() const { return MemoryPool::Allocate(pool_, type_, shape_); }

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
