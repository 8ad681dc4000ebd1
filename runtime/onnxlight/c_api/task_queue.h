#pragma once

#include <functional>
#include <memory>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {

// Runs tasks in the background, on threads that start as they are needed. Any thread may add one.
class TaskQueue {
 public:
  explicit TaskQueue(int most_threads);
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;
  // Waits for all the tasks. One of them may be what destroys the queue.
  ~TaskQueue();

  // The task must not throw.
  void Add(std::function<void()> task);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
