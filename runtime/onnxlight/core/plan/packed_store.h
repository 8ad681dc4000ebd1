// The account of one session's packed weights.
#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

#include "onnxlight/core/packed_weights.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Threads may call any member at once.
class PackedStore {
 public:
  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  // Counts `bytes` more, unless the sum would pass `room`.
  bool Reserve(size_t bytes, size_t room);
  // Lets GiveUp take the entry's weights.
  void Offer(PackedWeights::Entry& entry);
  // For an entry that ends.
  void Remove(PackedWeights::Entry& entry);
  // Drops the newest entries that were offered, until the rest fit into `room`.
  void GiveUp(size_t room);

  std::shared_ptr<void> AllocateFromSlab(size_t bytes);

  // Only the pages of a slab that are written take memory.
  static constexpr size_t kSlabBytes = size_t{32} << 20;

 private:
  std::atomic<size_t> bytes_{0};
  std::mutex mutex_;
  std::list<PackedWeights::Entry*> offered_;
  std::weak_ptr<void> slab_;
  size_t slab_used_ = 0;
};

struct PackedWeights::Entry {
  ~Entry() { store->Remove(*this); }

  std::shared_ptr<PackedStore> store;
  bool is_permanent = false;
  std::mutex mutex;  // Guards `weights`.
  std::shared_ptr<const void> weights;
  // The store's lock guards these.
  size_t counted_bytes = 0;
  bool is_offered = false;
  std::list<Entry*>::iterator place;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
