// Reader-writer locks that are chosen by an address, for objects too small to have their own.
// Neighbours share one, so a walk over them takes it once. So do some objects that are far apart.
//
// A writer never waits for readers, who may therefore hold on for any time and run any code.
// Readers and forks do wait for a writer, who must be brief and may neither allocate nor throw.
#pragma once

#include <atomic>
#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Holds at most one lock for reading, until it moves to another or is destroyed.
class ONNX_LIGHT_PROTO_API AddressReadLock {
 public:
  static constexpr int kRegionBits = 21;

  AddressReadLock() = default;
  AddressReadLock(const AddressReadLock&) = delete;
  AddressReadLock& operator=(const AddressReadLock&) = delete;
  ~AddressReadLock() {
    if (held_ != nullptr) held_->fetch_sub(1, std::memory_order_release);
  }

  void Cover(const void* address) noexcept {
    const uintptr_t region = reinterpret_cast<uintptr_t>(address) >> kRegionBits;
    if (region != region_) [[unlikely]]
      MoveTo(region);
  }

 private:
  void MoveTo(uintptr_t region) noexcept;

  uintptr_t region_ = UINTPTR_MAX;
  std::atomic<int32_t>* held_ = nullptr;
};

// Takes the lock of an address for writing, unless that has readers.
class ONNX_LIGHT_PROTO_API AddressWriteLock {
 public:
  explicit AddressWriteLock(const void* address) noexcept;
  AddressWriteLock(const AddressWriteLock&) = delete;
  AddressWriteLock& operator=(const AddressWriteLock&) = delete;
  ~AddressWriteLock() {
    if (held_ != nullptr) held_->store(0, std::memory_order_release);
  }

  bool is_held() const { return held_ != nullptr; }

 private:
  std::atomic<int32_t>* held_ = nullptr;
};

// Between these two, nobody writes. They go around a fork, whose child would otherwise find a write
// half done.
void ReadLockAllAddresses() noexcept;
void ReadUnlockAllAddresses() noexcept;

}  // namespace ONNX_LIGHT_NAMESPACE::wire
