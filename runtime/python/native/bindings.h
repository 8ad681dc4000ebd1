// The parts of onnxlight._native that nanobind binds. _native.pyi describes them.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <utility>

#include "messages/message_type.h"

namespace ONNX_LIGHT_NAMESPACE::python {

namespace nb = nanobind;

void AddFiles(nb::module_& module);
void AddTensors(nb::module_& module);
void AddTools(nb::module_& module);
void AddRuns(nb::module_& module);
void AddSessions(nb::module_& module);

// Good until Python code runs.
template <class T>
const T& Peek(nb::handle message) {
  return static_cast<const T&>(*AsMessage(message.ptr(), ClassOf(T::default_instance())).message);
}

// Work without the lock takes a copy, since other threads may edit the message. Payloads are
// shared.
template <class T>
T CopyOf(nb::handle message) {
  return Peek<T>(message);
}

template <class T>
nb::object ToPython(T message) {
  const Class& of = ClassOf(message);
  return nb::steal(NewRoot(of, std::make_unique<T>(std::move(message))));
}

// From str, bytes or os.PathLike.
inline std::string PathOf(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), &encoded) == 0) throw PythonError();
  return std::string(Buffer(Ref(encoded).get()).bytes());
}

inline nb::object TextOf(std::string_view text) { return nb::steal(NewText(text)); }

}  // namespace ONNX_LIGHT_NAMESPACE::python
