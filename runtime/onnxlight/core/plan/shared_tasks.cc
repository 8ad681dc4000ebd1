#include "onnxlight/core/plan/shared_tasks.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

class SharedTasks {
 public:
  SharedTasks(size_t count, size_t threads, utils::FunctionRef<void(size_t, int)> task)
      : task_(task), share_count_(std::min(threads, kMostShares)), failed_(count) {
    for (size_t i = 0; i < share_count_; ++i) {
      shares_[i].next.store(StartOf(i, count), std::memory_order_relaxed);
      shares_[i].end = StartOf(i + 1, count);
    }
  }

  void Work(int thread) {
    for (size_t i = 0; i < share_count_; ++i) {
      Share& share = shares_[(static_cast<size_t>(thread) + i) % share_count_];
      // Looking first leaves the line of a share that is done in its owner's cache.
      while (share.next < share.end) {
        const size_t index = share.next++;
        if (index >= share.end || index > failed_) break;
        Run(index, thread);
      }
    }
  }

  void RethrowFirstFailure() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // Further threads go two or more to a share.
  static constexpr size_t kMostShares = 32;

  struct alignas(64) Share {
    std::atomic<size_t> next;
    size_t end;
  };

  size_t StartOf(size_t share, size_t count) const {
    return count / share_count_ * share + std::min(share, count % share_count_);
  }

  void Run(size_t index, int thread) {
    try {
      task_(index, thread);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (index > failed_) return;
      failed_ = index;
      error_ = std::current_exception();
    }
  }

  Share shares_[kMostShares];
  utils::FunctionRef<void(size_t, int)> task_;
  size_t share_count_;
  std::atomic<size_t> failed_;  // The first task that threw, or else their count.
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace

void RunSharedTasks(utils::ThreadPool& pool, size_t count,
                    utils::FunctionRef<void(size_t, int)> task) {
  const size_t threads = std::min(count, static_cast<size_t>(pool.size()));
  SharedTasks tasks(count, threads, task);
  pool.ParallelFor(threads, [&](size_t /*index*/, int thread) { tasks.Work(thread); });
  tasks.RethrowFirstFailure();
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
