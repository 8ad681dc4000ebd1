// Not public.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The buffers of one context, kept for reuse. A tensor may outlive the context and be dropped on
// any thread, so the pool ends when it is closed and its last buffer is back.
class MemoryPool {
 public:
  struct Close {
    void operator()(MemoryPool* pool) const noexcept;
  };
  using Handle = std::unique_ptr<MemoryPool, Close>;

  static Handle Open() { return Handle(new MemoryPool); }
  // With a null pool, the buffer is freed with its last tensor.
  static Tensor Allocate(MemoryPool* pool, DataType type, Shape shape);

  void set_limit(size_t bytes);
  size_t peak();

 private:
  struct Buffer;
  // Eight sizes for each doubling.
  static constexpr size_t kSizeClasses = 8 * 60;

  MemoryPool() = default;
  static void Release(Storage* storage) noexcept;
  Buffer* Take(size_t bytes);
  void GiveBack(Buffer* buffer) noexcept;
  Buffer* Pop(size_t size_class);
  void FreeSpare();

  std::mutex mutex_;
  std::array<Buffer*, kSizeClasses> spare_{};
  size_t spare_bytes_ = 0;
  size_t bytes_in_use_ = 0;
  size_t peak_ = 0;
  size_t limit_ = 0;
  bool is_closed_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
