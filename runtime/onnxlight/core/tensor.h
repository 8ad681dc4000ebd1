#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/core/device.h"
#include "onnxlight/core/element_types.h"
#include "onnxlight/core/shape.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class MemoryPool;

// What keeps the elements of tensors alive.
struct Storage {
  std::atomic<uint32_t> holders{1};
  void (*release)(Storage*) noexcept = nullptr;
};

// A type, a shape, and compact row-major elements that copies share. Elements lie as in raw_data,
// so those under 8 bits are packed; strings are std::string objects.
class ONNX_LIGHT_CORE_API Tensor {
 public:
  Tensor() = default;
  // With numbers left uninitialised. A kernel uses RuntimeContext::Allocate.
  Tensor(DataType type, Shape shape);
  // Copies `values`, which must fill the shape.
  template <class T>
  static Tensor Of(Shape shape, const std::vector<T>& values) {
    Tensor tensor(kTypeOf<T>, std::move(shape));
    tensor.CheckCount(values.size());
    T* out = tensor.MutableData<T>();
    for (const auto& value : values) *out++ = value;
    return tensor;
  }
  // Uses the caller's memory, which is never written and must be aligned to its elements. `owner`
  // keeps it alive; without one the caller does, also for outputs that may share it.
  static Tensor Borrow(DataType type, Shape shape, const void* data,
                       std::shared_ptr<const void> owner = {},
                       symbolic::Device device = symbolic::Device::kCPU);
  // The same for host memory that may be written, such as the buffer for an output. As an input it
  // is still only read.
  static Tensor BorrowWritable(DataType type, Shape shape, void* data,
                               std::shared_ptr<const void> owner = {});

  Tensor(const Tensor& other) : view_(other.view_), storage_(other.storage_), shape_(other.shape_) {
    if (storage_ != nullptr) storage_->holders.fetch_add(1, std::memory_order_relaxed);
  }
  Tensor(Tensor&& other) noexcept
      : view_(std::exchange(other.view_, {})),
        storage_(std::exchange(other.storage_, nullptr)),
        shape_(std::move(other.shape_)) {}
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor() {
    if (storage_ != nullptr) Drop();
  }

  DataType type() const { return view_.type; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  // Throws if there is no such axis. A negative one counts from the end.
  int64_t dim(int64_t axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  // The number of elements.
  int64_t size() const { return view_.size; }
  bool empty() const { return view_.size == 0; }
  size_t byte_size() const;
  symbolic::Device device() const { return view_.device; }
  bool is_writable() const { return view_.writable; }
  // On any device, and with no check.
  const void* address() const { return view_.data; }

  // These throw for a tensor that is not on the host, is of another type than T or, where they
  // give write access, is read-only. A write is seen by all copies.
  const void* bytes() const {
    if (!symbolic::IsHost(view_.device)) FailAccess(view_.type);
    return view_.data;
  }
  void* mutable_bytes() {
    if (!view_.writable) FailAccess(view_.type);
    return view_.data;
  }
  template <class T>
  const T* Data() const {
    if (view_.type != kTypeOf<T>) FailAccess(kTypeOf<T>);
    return static_cast<const T*>(bytes());
  }
  template <class T>
  T* MutableData() {
    if (view_.type != kTypeOf<T>) FailAccess(kTypeOf<T>);
    return static_cast<T*>(mutable_bytes());
  }
  template <class T>
  std::span<const T> Values() const {
    return {Data<T>(), static_cast<size_t>(view_.size)};
  }
  template <class T>
  std::span<T> MutableValues() {
    return {MutableData<T>(), static_cast<size_t>(view_.size)};
  }

  // Views, which share the elements. Each throws if the sizes do not agree.
  Tensor Reshaped(Shape shape) const;
  // The elements from `first` on. For a packed type, `first` must start a byte.
  Tensor Part(int64_t first, Shape shape) const;
  // The same bits as another type of that width.
  Tensor Reinterpreted(DataType type) const;
  Tensor ReadOnly() const;

  // Whether the elements are the library's own, and no other tensor shares them.
  bool is_unshared() const;
  // Sets all bits to 0, and strings to "".
  void Zero();
  // If the elements are mapped from a file, takes their pages out of this process's resident
  // memory. They come back when they are next read.
  void ReleasePages() const;

  // Such as "float[2,3]".
  std::string Describe() const;

 private:
  friend class MemoryPool;

  struct View {
    void* data = nullptr;
    int64_t size = 0;
    DataType type = kUndefined;
    symbolic::Device device = symbolic::Device::kCPU;
    bool writable = false;
  };

  void Drop() noexcept;
  void CheckCount(size_t count) const;
  [[noreturn]] void FailAccess(DataType wanted) const;

  View view_;
  Storage* storage_ = nullptr;
  Shape shape_;
};

using Tensors = std::vector<Tensor>;

// Of one element in a Tensor, strings too. Throws for an unknown type.
ONNX_LIGHT_CORE_API int BitsOf(DataType type);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
