// Numbers, enums and strings between Python and a field, by protobuf's rules.
#pragma once

#include <cstdint>
#include <string_view>

#include "messages/classes.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// A value that suits its field. It points into `source`, which the caller keeps.
struct Scalar {
  uint64_t bits = 0;
  std::string_view text;
  PyObject* source = nullptr;
};

// Raises TypeError or ValueError. May run Python code.
Scalar ToScalar(const Field& field, PyObject* value);
// `place` is a result of wire::MutableValue or wire::ValueAt.
void Store(const Field& field, const Scalar& value, void* place);
// Null gives the default.
PyObject* Load(const Field& field, const void* place);

}  // namespace ONNX_LIGHT_NAMESPACE::python
