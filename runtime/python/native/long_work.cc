#include "native/long_work.h"

#include <atomic>
#include <thread>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

std::atomic<std::thread::id> main_thread;

}  // namespace

void WithoutLock(utils::FunctionRef<void()> work) {
  try {
    const Unlocked unlocked;
    work();
  } catch (const std::exception&) {
    if (PyErr_Occurred() == nullptr) throw;
  }
  if (PyErr_Occurred() != nullptr) throw PythonError();
}

void CallPython(utils::FunctionRef<void()> call) {
  RegainLock();
  try {
    if (PyErr_Occurred() == nullptr) call();
  } catch (const PythonError&) {
    // It stays set for WithoutLock.
  }
  const bool failed = PyErr_Occurred() != nullptr;
  GiveUpLock();
  if (failed) throw core::runtime::RunCancelled("interrupted");
}

void FindMainThread() {
  // Pending calls run there, whichever thread imports the package.
  const auto note = [](void*) {
    main_thread = std::this_thread::get_id();
    return 0;
  };
  Py_AddPendingCall(note, nullptr);
}

void SignalPoll::operator()() {
  if (std::this_thread::get_id() != main_thread || thread_ != main_thread) return;
  if (Clock::now() < next_) return;
  CallPython([] { Check(PyErr_CheckSignals()); });
  next_ = Clock::now() + kInterval;
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
