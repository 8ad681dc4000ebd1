// onnxlight._native with the messages alone, for a build without the engine.
#include "messages/classes.h"

PyMODINIT_FUNC PyInit__native() {  // NOLINT(bugprone-reserved-identifier): Python chooses the name
  static PyModuleDef definition = {
      PyModuleDef_HEAD_INIT, "_native", nullptr, -1, nullptr, nullptr, nullptr, nullptr, nullptr};
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr) ONNX_LIGHT_NAMESPACE::python::AddMessages(module);
  return module;
}
