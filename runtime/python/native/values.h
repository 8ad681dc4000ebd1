// The values of a session as Python objects and DLPack capsules.
#pragma once

#include "messages/interpreter.h"
#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// From an array, a list, a dict or None. `declared` tells a nested list of numbers from a sequence.
core::runtime::Value ValueOf(PyObject* object, const TypeProto& declared);
PyObject* ObjectOf(core::runtime::Value& value);

PyObject* NewDLPackCapsule(const core::runtime::Tensor& tensor, bool versioned);
core::runtime::Tensor TakeDLPackCapsule(PyObject* capsule);

}  // namespace ONNX_LIGHT_NAMESPACE::python
