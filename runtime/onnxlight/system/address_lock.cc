#include "onnxlight/system/address_lock.h"

#include <thread>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr int32_t kBeingWritten = -1;
constexpr int kLockBits = 7;
constexpr int kRegionBits = 21;

// A cache line each, so that threads with different locks do not slow each other.
struct alignas(64) SharedLock {
  AddressLock readers{0};
};
constinit SharedLock address_locks[1 << kLockBits];

ONNX_LIGHT_NOINLINE void AddReader(AddressLock& lock) {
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

// The heaps of threads lie a power of two apart, so the low bits alone would give them one lock.
AddressLock& LockOfAddress(const void* address) noexcept {
  const uintptr_t region = reinterpret_cast<uintptr_t>(address) >> kRegionBits;
  return address_locks[static_cast<uint32_t>(region * 0x9E3779B9) >> (32 - kLockBits)].readers;
}

void AddressReadLock::MoveTo(AddressLock& lock) noexcept {
  if (held_ != nullptr) held_->fetch_sub(1, std::memory_order_release);
  held_ = &lock;
  AddReader(lock);
}

AddressWriteLock::AddressWriteLock(AddressLock& lock) noexcept {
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
