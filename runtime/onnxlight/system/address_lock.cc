#include "onnxlight/system/address_lock.h"

#include <thread>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr int32_t kBeingWritten = -1;
constexpr int kLockBits = 7;

// A cache line each, so that threads with different locks do not slow each other.
struct alignas(64) SharedLock {
  std::atomic<int32_t> readers{0};  // Or kBeingWritten.
};
constinit SharedLock address_locks[1 << kLockBits];

// The heaps of threads lie a power of two apart, so the low bits alone would give them one lock.
std::atomic<int32_t>& LockOfRegion(uintptr_t region) {
  return address_locks[static_cast<uint32_t>(region * 0x9E3779B9) >> (32 - kLockBits)].readers;
}

ONNX_LIGHT_NOINLINE void AddReader(std::atomic<int32_t>& lock) {
  while (true) {
    int32_t readers = lock.load(std::memory_order_relaxed);
    if (readers == kBeingWritten) {
      std::this_thread::yield();
    } else if (lock.compare_exchange_weak(readers, readers + 1, std::memory_order_acquire)) {
      return;
    }
  }
}

}  // namespace

void AddressReadLock::MoveTo(uintptr_t region) noexcept {
  if (held_ != nullptr) held_->fetch_sub(1, std::memory_order_release);
  region_ = region;
  held_ = &LockOfRegion(region);
  AddReader(*held_);
}

AddressWriteLock::AddressWriteLock(const void* address) noexcept {
  std::atomic<int32_t>& lock =
      LockOfRegion(reinterpret_cast<uintptr_t>(address) >> AddressReadLock::kRegionBits);
  int32_t readers = 0;
  while (!lock.compare_exchange_strong(readers, kBeingWritten, std::memory_order_acquire)) {
    if (readers != kBeingWritten) return;
    std::this_thread::yield();
    readers = 0;
  }
  held_ = &lock;
}

void ReadLockAllAddresses() noexcept {
  for (SharedLock& lock : address_locks) AddReader(lock.readers);
}

void ReadUnlockAllAddresses() noexcept {
  for (SharedLock& lock : address_locks) lock.readers.fetch_sub(1, std::memory_order_release);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
