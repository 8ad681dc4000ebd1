#include "native/long_work.h"

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

bool IsMainThread() {
  const Ref threading(PyImport_ImportModule("threading"));
  const Ref main(PyObject_CallMethod(threading.get(), "main_thread", nullptr));
  const Ref identity(PyObject_GetAttrString(main.get(), "ident"));
  return PyLong_AsUnsignedLong(identity.get()) == PyThread_get_thread_ident();
}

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

void SignalPoll::operator()() {
  if (std::this_thread::get_id() != thread_ || Clock::now() < next_) return;
  CallPython([&] {
    Check(PyErr_CheckSignals());
    next_ = IsMainThread() ? Clock::now() + kInterval : Clock::time_point::max();
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
