// The properties and methods of messages.
#pragma once

#include <memory>

#include "messages/tree.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// The base with the methods that all classes share.
PyObject* DefineMessageBase();
PyTypeObject* NewMessageType(Class& of, PyObject* bases);

// Raises TypeError for all but a message of that class.
MessageObject& AsMessage(PyObject* object, const Class& of);
// The same for any class.
MessageObject& AsMessage(PyObject* object);

// Sets the fields that a dict names, as the constructor does.
void Fill(MessageObject& object, PyObject* values);

}  // namespace ONNX_LIGHT_NAMESPACE::python
