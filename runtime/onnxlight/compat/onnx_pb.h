// Stands in for the headers that protoc makes of ONNX's schemas, such as onnx/onnx_pb.h. It gives
// the ready-made ONNX classes together with the names of google::protobuf.
#pragma once

#include "onnxlight/compat/protobuf.h"
#include "onnxlight/onnx.h"

#ifndef ONNX_NAMESPACE
#define ONNX_NAMESPACE ONNX_LIGHT_NAMESPACE
#endif
