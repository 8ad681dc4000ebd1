// Tensors to and from numpy, which is imported on first use.
#pragma once

#include "messages/interpreter.h"
#include "onnxlight/core/tensor.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::python {

bool IsArray(PyObject* object);
// As numpy.asarray(object, dtype). With kUndefined, numpy chooses the type.
PyObject* AsArray(PyObject* object, tensors::DataType type);
// Raises TypeError for a dtype that ONNX lacks.
tensors::DataType TypeOfDtype(PyObject* dtype);

// Shares the array's memory, unless that is not compact and aligned, or holds strings or elements
// under 8 bits.
core::runtime::Tensor TensorOf(PyObject* array);

// These share too, but for strings and packed elements. A message's array is read-only.
PyObject* ArrayOf(const core::runtime::Tensor& tensor);
PyObject* ArrayOf(const TensorProto& tensor);

// An object that keeps the elements alive.
PyObject* NewOwner(core::runtime::Tensor tensor);

}  // namespace ONNX_LIGHT_NAMESPACE::python
