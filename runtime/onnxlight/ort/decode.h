// From an .ort file to a ModelProto.
#pragma once

#include "onnxlight/onnx.h"
#include "onnxlight/wire/format_codec.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

void Decode(const wire::Decoding& decoding, ModelProto& fresh);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
