// Work during which other threads run, and which a signal can stop.
#pragma once

#include <chrono>
#include <thread>

#include "messages/interpreter.h"
#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// Runs `work` without the lock. A Python error from one of its callbacks outranks its own.
void WithoutLock(utils::FunctionRef<void()> work);

// For callbacks of that work, on the thread that started it. If `call` raises, this throws
// RunCancelled, which the library passes on.
void CallPython(utils::FunctionRef<void()> call);

// Only that thread handles signals.
void FindMainThread();

// Lets Python's signal handlers run now and then. One that raises, as Ctrl-C's does, ends the work.
class SignalPoll {
 public:
  // Cheap, and safe on any thread.
  void operator()();

 private:
  using Clock = std::chrono::steady_clock;
  // Taking the lock from a busy thread costs 5 ms.
  static constexpr std::chrono::milliseconds kInterval{100};

  std::thread::id thread_ = std::this_thread::get_id();
  Clock::time_point next_ = Clock::now() + kInterval;
};

}  // namespace ONNX_LIGHT_NAMESPACE::python
