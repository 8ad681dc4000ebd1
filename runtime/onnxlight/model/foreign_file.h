// Recognises the files that people most often have in place of a model or its data. Internal to
// onnxlight.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// Enough of a file's start for the two functions below.
std::string ReadHead(const wire::os::File& file);

// Both return a phrase such as "an HTML page", or null.
// What a download leaves when it fetched the wrong thing.
ONNX_LIGHT_PROTO_API const char* IdentifyPlaceholder(std::string_view head);
ONNX_LIGHT_PROTO_API const char* IdentifyFormat(std::string_view head);

// "not an ONNX model, but ...", or nothing. Reads only a regular file.
ONNX_LIGHT_PROTO_API std::string IdentifyForeign(const std::string& path);

}  // namespace ONNX_LIGHT_NAMESPACE::external
