// Stands in for protobuf's headers of JSON: util/json_util.h, json/json.h and those they bring.
#pragma once

#include "onnxlight/compat/protobuf.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/json/type_resolver.h"

// NOLINTBEGIN(misc-unused-using-decls)
namespace google::protobuf {

namespace json {
using ::ONNX_LIGHT_NAMESPACE::json_format::BinaryToJsonStream;
using ::ONNX_LIGHT_NAMESPACE::json_format::BinaryToJsonString;
using ::ONNX_LIGHT_NAMESPACE::json_format::JsonStreamToMessage;
using ::ONNX_LIGHT_NAMESPACE::json_format::JsonStringToMessage;
using ::ONNX_LIGHT_NAMESPACE::json_format::JsonToBinaryStream;
using ::ONNX_LIGHT_NAMESPACE::json_format::JsonToBinaryString;
using ::ONNX_LIGHT_NAMESPACE::json_format::MessageToJsonStream;
using ::ONNX_LIGHT_NAMESPACE::json_format::MessageToJsonString;
using ::ONNX_LIGHT_NAMESPACE::json_format::ParseOptions;
using ::ONNX_LIGHT_NAMESPACE::json_format::PrintOptions;
}  // namespace json

namespace util {
using json::BinaryToJsonStream;
using json::BinaryToJsonString;
using json::JsonStreamToMessage;
using json::JsonStringToMessage;
using json::JsonToBinaryStream;
using json::JsonToBinaryString;
using json::MessageToJsonStream;
using json::MessageToJsonString;
// The names that the option structs have in protobuf's namespace util.
using JsonOptions = json::PrintOptions;
using JsonParseOptions = json::ParseOptions;
using JsonPrintOptions = json::PrintOptions;
using ::ONNX_LIGHT_NAMESPACE::json_format::InvalidArgumentError;
using ::ONNX_LIGHT_NAMESPACE::json_format::IsInvalidArgument;
using ::ONNX_LIGHT_NAMESPACE::json_format::NewTypeResolverForDescriptorPool;
using ::ONNX_LIGHT_NAMESPACE::json_format::OkStatus;
using ::ONNX_LIGHT_NAMESPACE::json_format::Status;
using ::ONNX_LIGHT_NAMESPACE::json_format::StatusCode;
using ::ONNX_LIGHT_NAMESPACE::json_format::TypeResolver;
// Where protobuf 21 declares these two.
namespace status_internal {
using util::Status;
using util::StatusCode;
}  // namespace status_internal
}  // namespace util

}  // namespace google::protobuf
// NOLINTEND(misc-unused-using-decls)
