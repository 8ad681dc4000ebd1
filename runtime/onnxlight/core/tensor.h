// The tensors that sessions take, compute and return.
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

// Internal: the count of references that keeps the elements of tensors alive.
struct Storage {
  std::atomic<uint32_t> holders{1};
  void (*release)(Storage*) noexcept = nullptr;
};

// An element type, a shape, and elements in row-major order without gaps. The elements lie as in
// raw_data, so those under 8 bits are packed; strings are std::string objects. Copies of a tensor
// share its elements, which live as long as any copy does. Threads may read and copy a tensor at
// once. Failures are a std::runtime_error.
class ONNX_LIGHT_CORE_API Tensor {
 public:
  // Makes no tensor at all: its type is kUndefined, and it has no elements.
  Tensor() = default;
  // Allocates writable elements, and leaves numbers uninitialised. Throws for an unknown type, a
  // negative dimension, or more memory than the machine has. A kernel should use
  // RuntimeContext::Allocate instead.
  Tensor(DataType type, Shape shape);
  // Returns a tensor with a copy of `values`. Throws unless they fill the shape exactly.
  template <class T>
  static Tensor Of(Shape shape, const std::vector<T>& values) {
    Tensor tensor(kTypeOf<T>, std::move(shape));
    tensor.CheckCount(values.size());
    T* out = tensor.MutableData<T>();
    for (const auto& value : values) *out++ = value;
    return tensor;
  }
  // Returns a read-only tensor over the caller's memory. The tensor holds `owner` to keep that
  // memory alive. Without an owner you must keep it alive, also for as long as outputs that may
  // share it. Throws if `data` is not aligned to the elements, or is null although there are some.
  static Tensor Borrow(DataType type, Shape shape, const void* data,
                       std::shared_ptr<const void> owner = {},
                       symbolic::Device device = symbolic::Device::kCPU);
  // Does the same for host memory that may be written, such as the buffer for an output. A run
  // still only reads it when it is an input.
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

  // These return the element type, the dimensions and their number.
  DataType type() const { return view_.type; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  // Returns one dimension. A negative axis counts from the end. Throws if there is no such axis.
  int64_t dim(int64_t axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  // These return the number of elements, and whether that is 0.
  int64_t size() const { return view_.size; }
  bool empty() const { return view_.size == 0; }
  // Returns the bytes that the elements take. For strings, it counts the objects and not their
  // text.
  size_t byte_size() const;
  // Returns the device on which the elements lie.
  symbolic::Device device() const { return view_.device; }
  // Returns whether the elements may be written through this tensor.
  bool is_writable() const { return view_.writable; }
  // Returns the address of the elements on their device, without any check.
  const void* address() const { return view_.data; }

  // These give access to the elements, for as long as a copy of the tensor lives. They throw if the
  // tensor is not on the host, or if its elements are not of type T. Those that allow writing also
  // throw if it is read-only. All copies of the tensor see a write.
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

  // Returns a tensor of another shape that shares the elements. Throws unless their number is the
  // same.
  Tensor Reshaped(Shape shape) const;
  // Returns a tensor that shares the elements from number `first` on. Throws if there are too few
  // for `shape`, or if the type is packed and `first` does not start a byte.
  Tensor Part(int64_t first, Shape shape) const;
  // Returns a tensor that shares the same bits as another type. Throws if that type has another
  // width or needs more alignment, or if only one of the two is a string.
  Tensor Reinterpreted(DataType type) const;
  // Returns a tensor that shares the elements, and through which they cannot be written.
  Tensor ReadOnly() const;

  // Returns whether the elements are writable, are not borrowed, and have no other tensor that
  // shares them.
  bool is_unshared() const;
  // Sets all bits to 0, and strings to "". Throws if the tensor is read-only.
  void Zero();
  // If the elements are mapped from a file, takes their pages out of this process's resident
  // memory. They come back when they are next read.
  void ReleasePages() const;

  // Returns the type and the shape, such as "float[2,3]".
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

// A list of tensors.
using Tensors = std::vector<Tensor>;

// Returns the bits that one element takes in a Tensor; for a string, those of a std::string object.
// Throws an UnsupportedError for an unknown type.
ONNX_LIGHT_CORE_API int BitsOf(DataType type);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
