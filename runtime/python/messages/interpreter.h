// What all of the extension needs of the interpreter: references, errors and its lock.
#pragma once

#include <Python.h>

#include <memory>
#include <string_view>
#include <utility>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// Thrown once the interpreter's error is set. It is no std::exception, so that the library's
// handlers pass it on.
struct PythonError {};

template <class... Args>
[[noreturn]] void Raise(PyObject* type, const char* format, Args... args) {
  PyErr_Format(type, format, args...);
  throw PythonError();
}

// Sets the interpreter's error from the exception that is being handled.
void SetErrorFromException() noexcept;

// Lets the interpreter call `Function`, which may throw.
template <auto Function>
struct Guarded;

template <class Result, class... Args, Result (*Function)(Args...)>
struct Guarded<Function> {
  static Result Call(Args... args) noexcept {
    try {
      return Function(args...);
    } catch (...) {
      SetErrorFromException();
      if constexpr (std::is_pointer_v<Result>) {
        return nullptr;
      } else {
        return -1;
      }
    }
  }
};

template <auto Function>
void* AsSlot() {
  return reinterpret_cast<void*>(&Guarded<Function>::Call);
}

template <auto Function>
PyMethodDef AsMethod(const char* name, int flags, const char* doc) {
  return {name, reinterpret_cast<PyCFunction>(AsSlot<Function>()), flags, doc};
}

// Passes on the result of a call that returns null or -1 for an error.
inline PyObject* Checked(PyObject* result) {
  if (result == nullptr) throw PythonError();
  return result;
}
inline void Check(int status) {
  if (status < 0) throw PythonError();
}

// Owns a new reference. Null is taken for an error.
class Ref {
 public:
  explicit Ref(PyObject* object) : object_(Checked(object)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_;
};

// At exit, Python before 3.14 unwinds a daemon thread that asks for the lock. A handler that has
// caught this calls here, and waits for the process to end, since all else would abort it.
[[noreturn]] void StayOutOfExit() noexcept;

// In pairs, on one thread. At exit, a daemon thread never returns from the second.
void GiveUpLock();
void RegainLock() noexcept;

// Other threads run while this lives.
class Unlocked {
 public:
  Unlocked() { GiveUpLock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { RegainLock(); }
};

// The bytes of an object with the buffer protocol.
class Buffer {
 public:
  explicit Buffer(PyObject* object);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  std::string_view bytes() const {
    return {static_cast<const char*>(view_.buf), static_cast<size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

// Keeps an object alive for C++. Any thread may drop the result, even in the middle of an edit,
// since the object is released only later, where Python code may run.
std::shared_ptr<const void> Hold(PyObject* object);
// The object behind a result of Hold, or null for another owner.
PyObject* HeldBy(const std::shared_ptr<const void>& owner);
// Releases the objects that C++ has dropped. The main thread does so by itself, when it next runs.
void ReleaseDropped();

inline PyObject* NewBytes(std::string_view bytes) {
  return Checked(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}
// Bytes that are not UTF-8 become \xNN.
inline PyObject* NewText(std::string_view text) {
  return Checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
