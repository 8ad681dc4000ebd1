// Chooses between huge and small pages for fresh memory, by what each was last seen to cost.
//
// A huge page is normally several times cheaper than 512 small ones. But a virtual machine may give
// its free huge pages back to its host, and each then costs several times more than small pages
// from the fragments that the machine kept. When the fragments run out, small pages are dearer
// again.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

enum class PageKind : uint8_t { kHuge, kSmall };

// Threads may share one. An update that they lose between them costs only speed.
class PageChoice {
 public:
  PageKind Preferred() const {
    return huge_cost_ <= std::max<uint32_t>(small_cost_, kCheap) ? PageKind::kHuge
                                                                 : PageKind::kSmall;
  }

  // The kind for the next 2 MiB, whose cost the caller then records. While huge pages are dear, the
  // kind that lost is tried now and then, and less often as it keeps losing.
  PageKind Next() {
    const PageKind preferred = Preferred();
    if (huge_cost_ <= kCheap || ++since_trial_ < trial_interval_) return preferred;
    since_trial_ = 0;
    trial_interval_ = std::min(2 * trial_interval_, kLongestInterval);
    return preferred == PageKind::kHuge ? PageKind::kSmall : PageKind::kHuge;
  }

  void Record(PageKind kind, uint32_t microseconds) {
    const PageKind before = Preferred();
    std::atomic<uint32_t>& cost = kind == PageKind::kHuge ? huge_cost_ : small_cost_;
    // Good news counts at once. Bad news may be a mere interruption, so it counts by steps.
    cost = std::min(microseconds, 3 * std::max<uint32_t>(cost, kCheap));
    if (Preferred() != before) {
      since_trial_ = 0;
      trial_interval_ = kShortestInterval;
    }
  }

 private:
  // Microseconds for 2 MiB that small pages hardly ever beat.
  static constexpr uint32_t kCheap = 800;
  static constexpr uint32_t kShortestInterval = 8;
  static constexpr uint32_t kLongestInterval = 64;

  std::atomic<uint32_t> huge_cost_{0};
  std::atomic<uint32_t> small_cost_{0};
  std::atomic<uint32_t> since_trial_{0};
  std::atomic<uint32_t> trial_interval_{kShortestInterval};
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
