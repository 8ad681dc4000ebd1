#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::test {

// Notes which threads come by. Each waits a moment for `expected` of them, so that none can take
// all the work before another has started.
class Meeting {
 public:
  explicit Meeting(size_t expected) : expected_(expected) {}
  void Arrive() {
    std::unique_lock lock(mutex_);
    if (!threads_.insert(std::this_thread::get_id()).second) return;
    arrived_.notify_all();
    const auto patience = std::chrono::milliseconds(expected_ > 1 ? 30000 : 100);
    arrived_.wait_for(lock, patience,
                      [&] { return threads_.size() >= std::max<size_t>(expected_, 2); });
  }
  size_t count() const { return threads_.size(); }

 private:
  size_t expected_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::set<std::thread::id> threads_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::test
