// What the text and JSON formats ask of a schema, answered without building descriptors. Internal
// to onnxlight's own layers. The first release's generated code has usual JSON names, reserves
// nothing, and cannot be found by name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

ONNX_LIGHT_PROTO_API std::string JsonNameOf(const MessageTable& table, const FieldEntry& field);
// "foo_bar" becomes "fooBar".
ONNX_LIGHT_PROTO_API std::string UsualJsonName(std::string_view name);

ONNX_LIGHT_PROTO_API bool IsReservedName(const MessageTable& table, std::string_view name);
ONNX_LIGHT_PROTO_API bool IsReservedNumber(const MessageTable& table, int64_t number);
ONNX_LIGHT_PROTO_API bool IsExtensionNumber(const MessageTable& table, int64_t number);

// Among the generated classes that the program has linked; null if there is none.
ONNX_LIGHT_PROTO_API const MessageTable* FindMessageTable(std::string_view full_name);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
