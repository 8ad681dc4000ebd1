#pragma once

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Throws the std::runtime_error "PATH: CAUSE", or only "CAUSE" if `path` is empty.
[[noreturn]] ONNX_LIGHT_COLD ONNX_LIGHT_PROTO_API void FailInFile(
    const std::string& path, std::initializer_list<Piece> cause);
// The same, as the kind of error that `blame` tells.
[[noreturn]] ONNX_LIGHT_COLD ONNX_LIGHT_PROTO_API void FailInFile(
    Blame blame, const std::string& path, std::initializer_list<Piece> cause);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
