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

// The number of its readers, or -1 while it has a writer.
using AddressLock = std::atomic<int32_t>;

// Each copy of the runtime in a process has its own locks, so keep the answer with the object.
ONNX_LIGHT_PROTO_API AddressLock& LockOfAddress(const void* address) noexcept;

// Holds at most one lock for reading, until it moves to another or is destroyed.
class ONNX_LIGHT_PROTO_API AddressReadLock {
 public:
  AddressReadLock() = default;
  AddressReadLock(const AddressReadLock&) = delete;
  AddressReadLock& operator=(const AddressReadLock&) = delete;
  ~AddressReadLock() {
    if (held_ != nullptr) held_->fetch_sub(1, std::memory_order_release);
  }

  bool Holds(const AddressLock& lock) const { return held_ == &lock; }
  void MoveTo(AddressLock& lock) noexcept;

 private:
  AddressLock* held_ = nullptr;
};

// Takes a lock for writing, unless that has readers.
class ONNX_LIGHT_PROTO_API AddressWriteLock {
 public:
  explicit AddressWriteLock(AddressLock& lock) noexcept;
  AddressWriteLock(const AddressWriteLock&) = delete;
  AddressWriteLock& operator=(const AddressWriteLock&) = delete;
  ~AddressWriteLock() {
    if (held_ != nullptr) held_->store(0, std::memory_order_release);
  }

  bool is_held() const { return held_ != nullptr; }

 private:
  AddressLock* held_ = nullptr;
};

// Between these two, nobody writes. They go around a fork, whose child would otherwise find a write
// half done.
void ReadLockAllAddresses() noexcept;
void ReadUnlockAllAddresses() noexcept;

}  // namespace ONNX_LIGHT_NAMESPACE::wire
