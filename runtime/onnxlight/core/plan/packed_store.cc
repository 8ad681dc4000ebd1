#include "onnxlight/core/plan/packed_store.h"

#include <cstdlib>
#include <utility>
#include <vector>

#include "onnxlight/wire/memory.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

bool PackedStore::Reserve(size_t bytes, size_t room) {
  const std::lock_guard lock(mutex_);
  if (bytes > room || bytes_ > room - bytes) return false;
  bytes_ += bytes;
  return true;
}

void PackedStore::Offer(PackedWeights::Entry& entry) {
  const std::lock_guard lock(mutex_);
  entry.place = offered_.insert(offered_.end(), &entry);
  entry.is_offered = true;
}

void PackedStore::Remove(PackedWeights::Entry& entry) {
  const std::lock_guard lock(mutex_);
  bytes_ -= entry.counted_bytes;
  if (entry.is_offered) offered_.erase(entry.place);
}

void PackedStore::GiveUp(size_t room) {
  // Freed after the lock is let go, since weights may hold entries of their own.
  std::vector<std::shared_ptr<const void>> dropped;
  const std::lock_guard lock(mutex_);
  while (bytes_ > room && !offered_.empty()) {
    PackedWeights::Entry& entry = *offered_.back();
    const std::lock_guard entry_lock(entry.mutex);
    dropped.push_back(std::move(entry.weights));
    bytes_ -= std::exchange(entry.counted_bytes, 0);
    entry.is_offered = false;
    offered_.pop_back();
  }
}

std::shared_ptr<void> PackedStore::AllocateFromSlab(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  const std::lock_guard lock(mutex_);
  std::shared_ptr<void> slab = slab_.lock();
  if (slab == nullptr || slab_used_ + bytes > kSlabBytes) {
    slab = {wire::AllocateBuffer(kSlabBytes, kCacheLine), wire::FreeBuffer()};
    slab_ = slab;
    slab_used_ = 0;
  }
  void* place = static_cast<char*>(slab.get()) + slab_used_;
  slab_used_ += wire::AlignUp(bytes, kCacheLine);
  return {slab, place};
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
