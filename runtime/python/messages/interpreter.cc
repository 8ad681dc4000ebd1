#include "messages/interpreter.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <new>
#include <stdexcept>
#include <thread>
#include <vector>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

thread_local PyThreadState* unlocked_state = nullptr;

// The class in onnxlight._errors.
const char* ErrorNameOf(const std::exception& error) {
  if (dynamic_cast<const utils::ParseError*>(&error) != nullptr) return "DecodeError";
  if (dynamic_cast<const std::invalid_argument*>(&error) != nullptr) return "BadInputError";
  switch (wire::BlameOf(error)) {
    case wire::kBadModel:
      return "BadModelError";
    case wire::kUnsupported:
      return "UnsupportedError";
    case wire::kBadInput:
      return "BadInputError";
    default:
      return "Error";
  }
}

void SetError(const std::exception& error) {
  const Ref errors(PyImport_ImportModule("onnxlight._errors"));
  const Ref type(PyObject_GetAttrString(errors.get(), ErrorNameOf(error)));
  PyErr_SetObject(type.get(), Ref(NewText(error.what())).get());
}

struct Dropped {
  std::mutex mutex;
  std::vector<PyObject*> objects;
  std::atomic<bool> is_scheduled = false;
};

// Never destroyed, since a holder may outlive the interpreter.
Dropped& TheDropped() {
  static auto* const kDropped = new Dropped;
  return *kDropped;
}

struct Dropper {
  void operator()(const void* /*pointer*/) const {
    Dropped& dropped = TheDropped();
    const std::lock_guard lock(dropped.mutex);
    dropped.objects.push_back(object);
    if (dropped.is_scheduled || Py_IsInitialized() == 0) return;
    const auto release = [](void*) {
      TheDropped().is_scheduled = false;
      ReleaseDropped();
      return 0;
    };
    dropped.is_scheduled = true;
    if (Py_AddPendingCall(release, nullptr) < 0) dropped.is_scheduled = false;
  }

  PyObject* object;
};

}  // namespace

void SetErrorFromException() noexcept {
  if (std::current_exception() == nullptr) StayOutOfExit();
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      PyErr_NoMemory();
    } catch (const std::exception& error) {
      SetError(error);
    }
  } catch (const PythonError&) {
    return;
  }
}

void StayOutOfExit() noexcept {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

void GiveUpLock() { unlocked_state = PyEval_SaveThread(); }

void RegainLock() noexcept {
  try {
    PyEval_RestoreThread(unlocked_state);
  } catch (...) {
    StayOutOfExit();
  }
}

Buffer::Buffer(PyObject* object) { Check(PyObject_GetBuffer(object, &view_, PyBUF_SIMPLE)); }

std::shared_ptr<const void> Hold(PyObject* object) { return {Py_NewRef(object), Dropper{object}}; }

PyObject* HeldBy(const std::shared_ptr<const void>& owner) {
  const auto* dropper = std::get_deleter<Dropper>(owner);
  return dropper != nullptr ? dropper->object : nullptr;
}

void ReleaseDropped() {
  Dropped& dropped = TheDropped();
  std::vector<PyObject*> objects;
  {
    const std::lock_guard lock(dropped.mutex);
    objects.swap(dropped.objects);
  }
  for (PyObject* object : objects) Py_DECREF(object);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
