// Base64 by RFC 4648, which is how JSON holds bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// In the standard alphabet, with padding.
void AppendBase64(std::string_view bytes, std::string& out);
// Takes the alphabet for URLs too, and needs no padding. Empty if the text is not base64.
std::optional<std::string> DecodeBase64(std::string_view text);

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
