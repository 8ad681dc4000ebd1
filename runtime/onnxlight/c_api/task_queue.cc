#include "onnxlight/c_api/task_queue.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace ONNX_LIGHT_NAMESPACE::c_api {

struct TaskQueue::State {
  // Returns once the queue is closed and empty.
  void Work() {
    std::unique_lock lock(mutex);
    while (true) {
      has_news.wait(lock, [&] { return is_closed || !tasks.empty(); });
      if (tasks.empty()) return;
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --unfinished;
    }
  }

  size_t most_threads = 1;
  std::mutex mutex;
  std::condition_variable has_news;
  std::deque<std::function<void()>> tasks;
  size_t unfinished = 0;
  std::vector<std::thread> threads;
  bool is_closed = false;
};

TaskQueue::TaskQueue(int most_threads) : state_(std::make_shared<State>()) {
  state_->most_threads = static_cast<size_t>(most_threads);
}

TaskQueue::~TaskQueue() {
  std::unique_lock lock(state_->mutex);
  state_->is_closed = true;
  lock.unlock();
  state_->has_news.notify_all();
  state_->Work();  // This may be the only thread that is left to do so.
  for (std::thread& thread : state_->threads) {
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
}

void TaskQueue::Add(std::function<void()> task) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  const bool needs_thread =
      state.threads.size() <= state.unfinished && state.threads.size() < state.most_threads;
  if (needs_thread && !state.is_closed)
    state.threads.emplace_back([shared = state_] { shared->Work(); });
  state.tasks.push_back(std::move(task));
  ++state.unfinished;
  state.has_news.notify_one();
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
