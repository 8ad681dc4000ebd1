// Stands in for the headers that protoc makes of ONNX's schemas.
#pragma once

#include "onnxlight/compat/protobuf.h"
#include "onnxlight/onnx.h"

#ifndef ONNX_NAMESPACE
#define ONNX_NAMESPACE ONNX_LIGHT_NAMESPACE
#endif
