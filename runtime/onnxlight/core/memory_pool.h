// Not public.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class PackedStore;

// The buffers of one context, kept for reuse. A tensor may outlive the context and be dropped on
// any thread, so the pool ends when it is closed and its last buffer is back.
class MemoryPool {
 public:
  struct Close {
    void operator()(MemoryPool* pool) const noexcept;
  };
  using Handle = std::unique_ptr<MemoryPool, Close>;

  static Handle Open() { return Handle(new MemoryPool); }
  // With a null pool, the buffer is freed with its last tensor. `packed` counts against the limit
  // too, and gives way to the tensor.
  static Tensor Allocate(MemoryPool* pool, DataType type, Shape shape,
                         PackedStore* packed = nullptr);

  // The same writable elements as a tensor that kernels take for unshared, and may overwrite.
  static Tensor AsUnshared(const Tensor& tensor);

  void set_limit(size_t bytes);
  size_t limit();
  // What the tensors that are alive leave of the limit.
  size_t room();
  size_t peak();

 private:
  struct Buffer;
  // Eight sizes for each doubling.
  static constexpr size_t kSizeClasses = 8 * 60;

  MemoryPool() = default;
  static void Release(Storage* storage) noexcept;
  size_t LimitInForce() const;
  // Also tells how much of the limit is left.
  Buffer* Take(size_t bytes, size_t packed_bytes, size_t& room);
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
