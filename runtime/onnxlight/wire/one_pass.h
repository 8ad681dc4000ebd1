// Serializes without measuring first, which halves the work for a message of many small parts.
#pragma once

#include <string>

#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Returns false, with the content of `out` as it was, for a message with large parts. A Serializer
// measures that in little of the time that writing it takes, and moves no byte twice.
ONNX_LIGHT_PROTO_API bool AppendInOnePass(const Message& message, std::string& out);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
