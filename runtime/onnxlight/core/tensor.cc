#include "onnxlight/core/tensor.h"

#include <algorithm>
#include <cstring>

#include "onnxlight/core/bytes_owner.h"
#include "onnxlight/core/memory_pool.h"
#include "onnxlight/model/bit_packing.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

struct Borrowed : Storage {
  static void Release(Storage* storage) noexcept { delete static_cast<Borrowed*>(storage); }

  std::shared_ptr<const void> owner;
};

uint64_t BytesOf(DataType type, int64_t count) {
  const auto bits = static_cast<uint64_t>(BitsOf(type));
  const auto elements = static_cast<uint64_t>(count);
  return elements / 8 * bits + (elements % 8 * bits + 7) / 8;
}

size_t AlignmentOf(DataType type) {
  if (type == kString) return alignof(std::string);
  return std::max(tensors::ValueBits(tensors::InfoOf(type)) / 8, 1U);
}

}  // namespace

int BitsOf(DataType type) {
  if (type == kString) return sizeof(std::string) * 8;
  const int bits = tensors::InfoOf(type).bits;
  if (bits == 0)
    wire::Fail(wire::kUnsupported, {"no tensor has elements of ", tensors::NameOf(type)});
  return bits;
}

Tensor::Tensor(DataType type, Shape shape)
    : Tensor(MemoryPool::Allocate(nullptr, type, std::move(shape))) {}

Tensor Tensor::Borrow(DataType type, Shape shape, const void* data,
                      std::shared_ptr<const void> owner, symbolic::Device device) {
  alignas(64) static const char kNothing = 0;
  Tensor tensor;
  const int64_t size = shape.ElementCount();
  tensor.view_ = {const_cast<void*>(size == 0 && symbolic::IsHost(device) ? &kNothing : data), size,
                  type, device};
  tensor.shape_ = std::move(shape);
  if (BytesOf(type, size) > PTRDIFF_MAX || (size != 0 && data == nullptr)) {
    wire::Fail({"there are no elements for ", tensor.Describe()});
  }
  if (reinterpret_cast<uintptr_t>(tensor.address()) % AlignmentOf(type) != 0) {
    wire::Fail({"the memory of ", tensor.Describe(), " is not aligned to its elements"});
  }
  if (owner.use_count() != 0) {
    auto* borrowed = new Borrowed;
    borrowed->release = Borrowed::Release;
    borrowed->owner = std::move(owner);
    tensor.storage_ = borrowed;
  }
  return tensor;
}

Tensor Tensor::BorrowWritable(DataType type, Shape shape, void* data,
                              std::shared_ptr<const void> owner) {
  Tensor tensor = Borrow(type, std::move(shape), data, std::move(owner));
  tensor.view_.writable = true;
  return tensor;
}

Tensor& Tensor::operator=(const Tensor& other) {
  if (this != &other) *this = Tensor(other);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  if (this == &other) return *this;
  if (storage_ != nullptr) Drop();
  view_ = std::exchange(other.view_, {});
  storage_ = std::exchange(other.storage_, nullptr);
  shape_ = std::move(other.shape_);
  return *this;
}

void Tensor::Drop() noexcept {
  if (storage_->holders.load(std::memory_order_acquire) == 1 ||
      storage_->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    storage_->release(storage_);
  }
}

size_t Tensor::byte_size() const {
  return empty() ? 0 : static_cast<size_t>(BytesOf(type(), size()));
}

Tensor Tensor::Reshaped(Shape shape) const {
  if (shape.ElementCount() != size()) {
    wire::Fail({Describe(), " cannot take the shape ", shape.ToString()});
  }
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::Part(int64_t first, Shape shape) const {
  const int64_t count = shape.ElementCount();
  if (first < 0 || first > size() - count || first % 8 * BitsOf(type()) % 8 != 0) {
    wire::Fail({Describe(), " has no part ", shape.ToString(), " from element ", first});
  }
  Tensor result = *this;
  result.view_.data = static_cast<char*>(view_.data) + BytesOf(type(), first);
  result.view_.size = count;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::Reinterpreted(DataType type) const {
  const bool mixes_strings = (type == kString) != (view_.type == kString);
  if (mixes_strings || BitsOf(type) != BitsOf(view_.type) ||
      reinterpret_cast<uintptr_t>(address()) % AlignmentOf(type) != 0) {
    wire::Fail({Describe(), " cannot be read as ", tensors::NameOf(type)});
  }
  Tensor result = *this;
  result.view_.type = type;
  return result;
}

Tensor Tensor::ReadOnly() const {
  Tensor result = *this;
  result.view_.writable = false;
  return result;
}

bool Tensor::is_unshared() const {
  const bool is_own = storage_ != nullptr && storage_->release != Borrowed::Release;
  return view_.writable && is_own && storage_->holders.load(std::memory_order_acquire) == 1;
}

void Tensor::Zero() {
  if (type() == kString) {
    for (std::string& text : MutableValues<std::string>()) text.clear();
  } else {
    std::memset(mutable_bytes(), 0, byte_size());
  }
}

void Tensor::ReleasePages() const {
  if (storage_ == nullptr || storage_->release != Borrowed::Release) return;
  const std::shared_ptr<const void>& owner = static_cast<Borrowed*>(storage_)->owner;
  const BytesOwner* payload = std::get_deleter<BytesOwner>(owner);
  wire::os::ReleasePages(payload != nullptr ? payload->bytes.owner() : owner, address(),
                         byte_size());
}

std::string Tensor::Describe() const { return tensors::NameOf(type()) + shape_.ToString(); }

void Tensor::CheckCount(size_t count) const {
  if (count != static_cast<size_t>(size())) wire::Fail({count, " values do not fill ", Describe()});
}

void Tensor::FailAccess(DataType wanted) const {
  if (!symbolic::IsHost(device())) {
    wire::Fail({Describe(), " is on GPU ", static_cast<int>(device()), ", not in host memory"});
  }
  if (wanted != type()) wire::Fail({"expected ", tensors::NameOf(wanted), ", got ", Describe()});
  wire::Fail({Describe(), " is read-only"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
