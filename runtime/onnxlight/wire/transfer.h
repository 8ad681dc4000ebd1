#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "onnxlight/system/function_ref.h"
#include "onnxlight/system/thread_pool.h"
#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The bulk reads, writes and copies of one call: their threads and their progress.
class Transfer {
 public:
  using Work = std::function<void(size_t start, size_t count)>;

  explicit Transfer(const TransferOptions& options)
      : options_(options), pool_(options.num_threads) {}

  int threads() const { return pool_.size(); }
  utils::ThreadPool& pool() { return pool_; }
  void ParallelFor(size_t count, utils::FunctionRef<void(size_t index, int thread)> task) {
    pool_.ParallelFor(count, task);
  }

  // Calls `work` for the pieces of a block: at once, or on the pool during Drain, as the options
  // say. So `work` must own what it touches. Any thread may call this and Advance.
  void Add(size_t size, Work work);
  // The same, but always at once.
  void RunNow(size_t size, utils::FunctionRef<void(size_t start, size_t count)> work);
  void Drain();

  void Expect(uint64_t bytes) { total_ += bytes; }
  void Advance(uint64_t bytes);
  // Drains, and reports the end.
  void Finish();

 private:
  struct Pending {
    size_t size;
    Work work;
  };

  const TransferOptions& options_;
  std::mutex mutex_;
  std::vector<Pending> pending_;
  std::atomic<uint64_t> done_{0};
  uint64_t total_ = 0;
  std::thread::id caller_ = std::this_thread::get_id();
  utils::ThreadPool pool_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
