#include <nanobind/stl/vector.h>

#include <vector>

#include "native/bindings.h"
#include "native/long_work.h"
#include "tools/command/program.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

void Translate(const std::exception_ptr& thrown, void* /*unused*/) {
  if (thrown == nullptr) StayOutOfExit();
  try {
    std::rethrow_exception(thrown);
  } catch (const std::bad_cast&) {
    PyErr_SetString(PyExc_TypeError, "an argument or an option has the wrong type");
  } catch (...) {
    SetErrorFromException();
  }
}

// The command is here so that a wheel holds the engine once.
int RunCommand(const std::vector<nb::bytes>& arguments) {
  std::vector<char*> words;
  words.reserve(arguments.size());
  for (const nb::bytes& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  return command::RunProgram(static_cast<int>(words.size()), words.data());
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's signature
NB_MODULE(_native, module) {
  nb::register_exception_translator(Translate);
  nb::set_leak_warnings(false);  // A session that lives until exit is no leak.
  module.attr("__version__") = ONNXLIGHT_VERSION;
  module.def("run_command", RunCommand);
  FindMainThread();
  AddMessages(module.ptr());
  AddFiles(module);
  AddTensors(module);
  AddTools(module);
  AddRuns(module);
  AddSessions(module);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
