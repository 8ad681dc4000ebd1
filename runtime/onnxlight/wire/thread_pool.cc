#include "onnxlight/wire/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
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

// Waits on futexes, since a condition variable adds 8 KB to a static program.
struct ThreadPool::Workers {
  ~Workers() {
    Post(nullptr);
    for (std::thread& thread : threads) thread.join();
  }

  // No loop tells the threads to end.
  void Post(Loop* next) {
    loop = next;
    working = static_cast<uint32_t>(threads.size());
    ++generation;
    if (!threads.empty()) wire::os::WakeAll(generation);
  }

  void Start(size_t wanted) {
    try {
      while (threads.size() < wanted) {
        threads.emplace_back([this, id = static_cast<int>(threads.size()) + 1,
                              seen = generation.load()] { Serve(id, seen); });
      }
    } catch (const std::exception&) {
      // The threads that exist share the work.
    }
  }

  void Serve(int thread, uint32_t seen) {
    for (;; ++seen) {
      wire::os::WaitWhile(generation, seen);
      if (loop == nullptr) return;
      Work(*loop, thread);
      if (--working == 0) wire::os::WakeAll(working);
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
    if (busy.exchange(true)) return false;
    Start(helpers);
    Post(&current);
    Work(current, 0);
    while (const uint32_t left = working) wire::os::WaitWhile(working, left);
    busy = false;
    return true;
  }

  std::mutex mutex;  // Guards the error of a loop.
  std::vector<std::thread> threads;
  Loop* loop = nullptr;
  std::atomic<uint32_t> generation{0};
  std::atomic<uint32_t> working{0};
  std::atomic<bool> busy{false};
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
