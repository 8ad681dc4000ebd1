#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "onnxlight/system/config.h"
#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// Runs loops on several threads, of which the caller is one. The others start with the first loop
// that needs them and end with the pool, so none is left to trouble dlclose. In a forked child, the
// pool starts threads of its own.
class ONNX_LIGHT_PROTO_API ThreadPool {
  struct Workers;

 public:
  // 0 or 1: the calling thread alone. Negative: one for each CPU available. At most 256 are used.
  explicit ThreadPool(int num_threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // The most threads that run a loop, with the calling one.
  int size() const { return size_; }

  // Calls task(index, thread) for each index below `count`, and waits. `thread` is below size(),
  // and is 0 on the calling thread. After a task throws no more are started, and the exception of
  // the lowest index is rethrown. While the pool is busy, a further loop runs on its caller alone.
  void ParallelFor(size_t count, FunctionRef<void(size_t index, int thread)> task);

  // While one lives, threads look out for the next loop for about a millisecond before they sleep,
  // so that a loop starts in under a microsecond.
  class ONNX_LIGHT_PROTO_API Awake {
   public:
    explicit Awake(ThreadPool& pool);
    Awake(const Awake&) = delete;
    Awake& operator=(const Awake&) = delete;
    ~Awake();

   private:
    Workers* workers_;
  };

 private:
  // Those of this process; null for a pool of one.
  Workers* CurrentWorkers();

  int size_;
  std::atomic<Workers*> workers_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
