#include "onnxlight/system/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
namespace {

constexpr int kMostThreads = 256;
constexpr int kSpins = 1 << 16;
// Some tens of microseconds, which outlast most gaps between the loops of a run.
constexpr int kSpinsBeforeYielding = 1 << 11;

// A count that threads wait on. Raising it takes no lock unless one of them sleeps.
struct Signal {
  void Raise() {
    ++count;
    if (sleepers == 0) return;
    // A thread between its last look at the count and its sleep holds the mutex.
    { const std::lock_guard lock(mutex); }
    raised.notify_all();
  }

  void SleepWhile(uint32_t seen) {
    std::unique_lock lock(mutex);
    ++sleepers;
    raised.wait(lock, [&] { return count != seen; });
    --sleepers;
  }

  std::atomic<uint32_t> count{0};
  std::atomic<uint32_t> sleepers{0};
  std::mutex mutex;
  std::condition_variable raised;
};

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
    is_ending = true;
    generation.Raise();
    for (std::thread& thread : threads) thread.join();
  }

  void Await(Signal& signal, uint32_t seen) {
    for (int spin = 1; spin < kSpins && awake != 0; ++spin) {
      if (signal.count != seen) return;
      // Yielding lets the thread that we wait for run, should it be on this CPU.
      const bool yields = spin >= kSpinsBeforeYielding && spin % 256 == 0;
      yields ? std::this_thread::yield() : wire::PauseInSpin();
    }
    if (signal.count == seen) signal.SleepWhile(seen);
  }

  void Start(size_t wanted) {
    try {
      while (threads.size() < wanted) {
        threads.emplace_back([this, id = static_cast<int>(threads.size()) + 1,
                              seen = generation.count.load()] { Serve(id, seen); });
      }
    } catch (const std::exception&) {
      // The threads that exist share the work.
    }
  }

  // A thread that comes late finds no loop, and nobody has waited for it.
  void Serve(int thread, uint32_t seen) {
    while (true) {
      Await(generation, seen);
      seen = generation.count;
      if (is_ending) return;
      ++arrivals;
      if (Loop* current = loop) Work(*current, thread);
      departures.Raise();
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
    loop = &current;
    generation.Raise();
    Work(current, 0);
    loop = nullptr;
    for (uint32_t gone = departures.count; gone != arrivals; gone = departures.count) {
      Await(departures, gone);
    }
    busy = false;
    return true;
  }

  // A forked child has none of the threads, and the locks as they happened to be. So it can neither
  // use these workers nor destroy them.
  bool IsInherited() const { return forks != wire::os::ForkCount(); }

  const uint32_t forks = wire::os::ForkCount();
  std::mutex mutex;  // Guards the error of a loop.
  std::vector<std::thread> threads;
  std::atomic<Loop*> loop{nullptr};
  Signal generation;
  Signal departures;
  std::atomic<uint32_t> arrivals{0};
  std::atomic<int> awake{0};
  std::atomic<bool> busy{false};
  std::atomic<bool> is_ending{false};
};

ThreadPool::Awake::Awake(ThreadPool& pool) : workers_(pool.CurrentWorkers()) {
  if (workers_ != nullptr) ++workers_->awake;
}

ThreadPool::Awake::~Awake() {
  if (workers_ != nullptr) --workers_->awake;
}

ThreadPool::ThreadPool(int num_threads)
    : size_(std::clamp(num_threads < 0 ? wire::os::AvailableCpus() : num_threads, 1, kMostThreads)),
      workers_(size_ > 1 ? new Workers : nullptr) {}

ThreadPool::~ThreadPool() {
  const Workers* workers = workers_;
  if (workers != nullptr && !workers->IsInherited()) delete workers;
}

ThreadPool::Workers* ThreadPool::CurrentWorkers() {
  Workers* workers = workers_;
  if (workers == nullptr || !workers->IsInherited()) return workers;
  auto own = std::make_unique<Workers>();
  return workers_.compare_exchange_strong(workers, own.get()) ? own.release() : workers;
}

void ThreadPool::ParallelFor(size_t count, FunctionRef<void(size_t, int)> task) {
  Loop loop{count, task};
  Workers* workers = count > 1 ? CurrentWorkers() : nullptr;
  if (workers != nullptr &&
      workers->TryRun(loop, std::min(count, static_cast<size_t>(size_)) - 1)) {
    if (loop.error) std::rethrow_exception(loop.error);
    return;
  }
  for (size_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
