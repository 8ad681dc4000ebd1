// Stands in for the headers that protoc makes of ONNX's schemas.
#pragma once

#include "onnxlight/compat/protobuf.h"
#include "onnxlight/onnx.h"
