// How the writer joins the reader, which does not link it.
#pragma once

#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/wire/format_codec.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Returns the file in pieces.
using Writer = std::vector<utils::ByteSpan> (*)(const ModelProto& model,
                                                const wire::Substitutes& substitutes,
                                                const SerializeOptions& options);

ONNX_LIGHT_ORT_API void RegisterWithWriter(Writer writer);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
