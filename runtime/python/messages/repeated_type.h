// The list-like objects of repeated fields.
#pragma once

#include "messages/tree.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// Returns the types for scalars and for messages, which also derive from the classes given.
PyObject* DefineContainerTypes(PyObject* scalar_methods, PyObject* message_methods);
PyTypeObject* ContainerTypeOf(const Field& field);

// Appends all of an iterable, or nothing. A constructor also takes dicts for messages.
void Extend(RepeatedObject& list, PyObject* values, bool takes_dicts = false);

}  // namespace ONNX_LIGHT_NAMESPACE::python
