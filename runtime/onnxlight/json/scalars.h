// Reads numbers, bools and enum values. Each comes back as the bits that its field stores.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "onnxlight/json/json_format.h"
#include "onnxlight/json/lexer.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// Empty for an unknown enum value that the options say to skip.
std::optional<uint64_t> ReadScalar(Lexer& lexer, const wire::FieldEntry& field,
                                   const ParseOptions& options);
// The key of a map, where that is an integer or a bool.
uint64_t ScalarKeyOf(std::string_view key, const wire::FieldEntry& field, const Lexer& lexer);

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
