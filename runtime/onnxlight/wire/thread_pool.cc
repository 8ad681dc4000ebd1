#include "onnxlight/wire/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
namespace {

constexpr int kMostThreads = 256;

struct Loop {
  size_t count;
  FunctionRef<void(size_t, int)> task;
  std::atomic<size_t> next{0};
  std::exception_ptr error{};
  size_t error_index = SIZE_MAX;
};

}  // namespace

struct ThreadPool::Workers {
  ~Workers() {
    {
      const std::lock_guard lock(mutex);
      stopping = true;
    }
    posted.notify_all();
    for (std::thread& thread : threads) thread.join();
  }

  void Start(size_t wanted) {
    try {
      while (threads.size() < wanted) {
        threads.emplace_back([this, id = static_cast<int>(threads.size()) + 1] { Serve(id); });
      }
    } catch (const std::system_error&) {
      // The threads that exist share the work.
    }
  }

  void Serve(int thread) {
    std::unique_lock lock(mutex);
    for (uint64_t seen = 0;;) {
      posted.wait(lock, [&] { return stopping || (loop != nullptr && generation != seen); });
      if (stopping) return;
      seen = generation;
      Loop& current = *loop;
      ++working;
      lock.unlock();
      Work(current, thread);
      lock.lock();
      if (--working == 0) idle.notify_one();
    }
  }

  void Work(Loop& current, int thread) {
    for (size_t index = current.next++; index < current.count; index = current.next++) {
      try {
        current.task(index, thread);
      } catch (...) {
        current.next = current.count;
        const std::lock_guard lock(mutex);
        if (index < current.error_index) {
          current.error_index = index;
          current.error = std::current_exception();
        }
      }
    }
  }

  // Returns false, with nothing done, if another loop is running.
  bool TryRun(Loop& current, size_t helpers) {
    std::unique_lock lock(mutex);
    if (busy) return false;
    Start(helpers);
    busy = true;
    loop = &current;
    ++generation;
    lock.unlock();
    posted.notify_all();
    Work(current, 0);
    lock.lock();
    loop = nullptr;
    idle.wait(lock, [&] { return working == 0; });
    busy = false;
    return true;
  }

  std::mutex mutex;
  std::condition_variable posted, idle;
  std::vector<std::thread> threads;
  Loop* loop = nullptr;
  uint64_t generation = 0;
  int working = 0;
  bool busy = false;
  bool stopping = false;
};

ThreadPool::ThreadPool(int num_threads)
    : size_(std::clamp(num_threads < 0 ? wire::os::AvailableCpus() : num_threads, 1, kMostThreads)),
      workers_(size_ > 1 ? std::make_unique<Workers>() : nullptr) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::ParallelFor(size_t count, FunctionRef<void(size_t, int)> task) {
  Loop loop{count, task};
  if (workers_ && count > 1 &&
      workers_->TryRun(loop, std::min(count, static_cast<size_t>(size_)) - 1)) {
    if (loop.error) std::rethrow_exception(loop.error);
    return;
  }
  for (size_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
