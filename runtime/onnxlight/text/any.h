// What the reader and the printer share of google.protobuf.Any, whose payload text can show as
// [PREFIX/TYPE] { FIELDS }. Internal to onnxlight.
#pragma once

#include <string_view>

#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::text {

// If so, its fields are the type URL and then the payload.
bool IsAny(const wire::MessageTable& table);

// Whether it is identifiers with dots between them.
bool IsFullName(std::string_view name);

// The full name at the end of a type URL; empty for a URL that text cannot hold in brackets.
std::string_view TypeOfUrl(std::string_view url);

}  // namespace ONNX_LIGHT_NAMESPACE::text
