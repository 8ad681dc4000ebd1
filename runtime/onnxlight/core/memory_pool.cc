#include "onnxlight/core/memory_pool.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>

#include "onnxlight/core/plan/packed_store.h"
#include "onnxlight/core/runtime_context.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/memory.h"
#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

constexpr size_t kLine = 64;
#if defined(__SANITIZE_ADDRESS__)
constexpr bool kReuses = false;  // So that a sanitizer sees where each tensor ends.
#elif defined(__has_feature)
constexpr bool kReuses = !__has_feature(address_sanitizer);
#else
constexpr bool kReuses = true;
#endif
// A spare buffer serves a request of down to a quarter of its size.
constexpr size_t kNearClasses = 16;

size_t SizeClassOf(size_t bytes) {
  const size_t lines = (bytes - 1) / kLine;
  if (lines < 16) return lines;
  const auto shift = static_cast<size_t>(std::bit_width(lines) - 4);
  return shift * 8 + (lines >> shift);
}

size_t CapacityOf(size_t size_class) {
  if (size_class < 16) return (size_class + 1) * kLine;
  return ((size_class % 8 + 9) << (size_class / 8 - 1)) * kLine;
}

size_t MachineLimit() {
  static const auto limit =
      static_cast<size_t>(std::min(wire::os::MemoryLimit(), wire::kLargestBuffer / 2));
  return limit;
}

struct Lent : Storage {
  static void Release(Storage* storage) noexcept { delete static_cast<Lent*>(storage); }

  Tensor owner;
};

}  // namespace

// The elements follow it.
struct alignas(kLine) MemoryPool::Buffer : Storage {
  static Buffer* New(MemoryPool* pool, size_t capacity) {
    auto* buffer = new (wire::AllocateBuffer(sizeof(Buffer) + capacity, kLine)) Buffer;
    buffer->release = Release;
    buffer->pool = pool;
    return buffer;
  }
  void* elements() { return this + 1; }

  MemoryPool* pool = nullptr;
  Buffer* next_spare = nullptr;
  size_t size_class = 0;
  size_t bytes = 0;
  size_t string_count = 0;
};

void MemoryPool::Close::operator()(MemoryPool* pool) const noexcept {
  std::unique_lock lock(pool->mutex_);
  pool->FreeSpare();
  pool->is_closed_ = true;
  const bool is_last = pool->bytes_in_use_ == 0;
  lock.unlock();
  if (is_last) delete pool;
}

Tensor MemoryPool::Allocate(MemoryPool* pool, DataType type, Shape shape, PackedStore* packed) {
  Tensor tensor;
  tensor.view_ = {.size = shape.ElementCount(), .type = type, .writable = true};
  tensor.shape_ = std::move(shape);
  if (tensor.size() / 8 > static_cast<int64_t>(MachineLimit()) / BitsOf(type)) {
    throw MemoryLimitError(tensor.Describe() + " needs more memory than this machine has");
  }
  // An empty tensor gets an address too, which spares kernels a test before memcpy.
  const size_t bytes = std::max<size_t>(tensor.byte_size(), 1);
  const size_t packed_bytes = packed != nullptr ? packed->bytes() : 0;
  size_t room = SIZE_MAX;
  Buffer* buffer =
      pool != nullptr ? pool->Take(bytes, packed_bytes, room) : Buffer::New(nullptr, bytes);
  if (buffer == nullptr) {
    throw MemoryLimitError(wire::Concat(
        {tensor.Describe(), " would pass the memory limit of ", pool->limit(), " bytes"}));
  }
  buffer->string_count = type == kString ? static_cast<size_t>(tensor.size()) : 0;
  std::uninitialized_default_construct_n(static_cast<std::string*>(buffer->elements()),
                                         buffer->string_count);
  tensor.storage_ = buffer;
  tensor.view_.data = buffer->elements();
  if (packed_bytes > room) packed->GiveUp(room);
  return tensor;
}

Tensor MemoryPool::AsUnshared(const Tensor& tensor) {
  Tensor result;
  result.view_ = tensor.view_;
  result.shape_ = tensor.shape_;
  auto lent = std::make_unique<Lent>();
  lent->release = Lent::Release;
  lent->owner = tensor;
  result.storage_ = lent.release();
  return result;
}

void MemoryPool::set_limit(size_t bytes) {
  const std::lock_guard lock(mutex_);
  limit_ = bytes;
}

size_t MemoryPool::LimitInForce() const { return limit_ != 0 ? limit_ : MachineLimit(); }

size_t MemoryPool::limit() {
  const std::lock_guard lock(mutex_);
  return LimitInForce();
}

size_t MemoryPool::room() {
  const std::lock_guard lock(mutex_);
  return LimitInForce() - std::min(bytes_in_use_, LimitInForce());
}

size_t MemoryPool::peak() {
  const std::lock_guard lock(mutex_);
  return peak_;
}

void MemoryPool::Release(Storage* storage) noexcept {
  auto* buffer = static_cast<Buffer*>(storage);
  std::destroy_n(static_cast<std::string*>(buffer->elements()), buffer->string_count);
  if (buffer->pool != nullptr) {
    buffer->pool->GiveBack(buffer);
  } else {
    wire::FreeBuffer()(buffer);
  }
}

MemoryPool::Buffer* MemoryPool::Pop(size_t size_class) {
  Buffer* buffer = spare_[size_class];
  if (buffer != nullptr) {
    spare_[size_class] = buffer->next_spare;
    spare_bytes_ -= CapacityOf(size_class);
  }
  return buffer;
}

MemoryPool::Buffer* MemoryPool::Take(size_t bytes, size_t packed_bytes, size_t& room) {
  const std::lock_guard lock(mutex_);
  const size_t limit = LimitInForce();
  if (bytes_in_use_ + bytes > limit) return nullptr;
  const size_t wanted = SizeClassOf(bytes);
  Buffer* buffer = nullptr;
  for (size_t near = 0; near <= kNearClasses && buffer == nullptr; ++near) {
    buffer = Pop(wanted + near);
  }
  if (buffer == nullptr) {
    // The new buffer can do the work of a somewhat smaller one, so that one goes.
    for (size_t near = 1; near <= std::min(kNearClasses, wanted) && buffer == nullptr; ++near) {
      buffer = Pop(wanted - near);
    }
    wire::FreeBuffer()(buffer);
    if (bytes_in_use_ + spare_bytes_ + packed_bytes + bytes > limit) FreeSpare();
    buffer = Buffer::New(this, kReuses ? CapacityOf(wanted) : bytes);
    buffer->size_class = wanted;
  }
  buffer->holders.store(1, std::memory_order_relaxed);
  buffer->bytes = bytes;
  bytes_in_use_ += bytes;
  peak_ = std::max(peak_, bytes_in_use_);
  room = limit - bytes_in_use_;
  return buffer;
}

void MemoryPool::GiveBack(Buffer* buffer) noexcept {
  std::unique_lock lock(mutex_);
  bytes_in_use_ -= buffer->bytes;
  if (kReuses && !is_closed_) {
    buffer->next_spare = std::exchange(spare_[buffer->size_class], buffer);
    spare_bytes_ += CapacityOf(buffer->size_class);
    return;
  }
  const bool is_last = is_closed_ && bytes_in_use_ == 0;
  lock.unlock();
  wire::FreeBuffer()(buffer);
  if (is_last) delete this;
}

void MemoryPool::FreeSpare() {
  for (size_t size_class = 0; spare_bytes_ != 0; ++size_class) {
    while (Buffer* buffer = Pop(size_class)) wire::FreeBuffer()(buffer);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
