// Protobuf's mapping of messages to JSON. The namespace is not `json`, since programs have a name
// like that of their own beside `using namespace onnx`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/json/status.h"
#include "onnxlight/system/error.h"
#include "onnxlight/system/function_ref.h"
#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

struct PrintOptions {
  // Writes something where JSON has no form for a value: a space for a byte that is not UTF-8, any
  // path of a FieldMask, and nothing for an empty Value. If false, those are errors, and -0 and the
  // largest float get the digits that Python needs to read them back.
  bool allow_legacy_nonconformant_behavior = true;
  bool add_whitespace = false;
  // Also writes empty lists and maps, and the zero values of fields without presence.
  bool always_print_fields_with_no_presence = false;
  bool always_print_enums_as_ints = false;
  bool preserve_proto_field_names = false;
  // For those that a double holds exactly.
  bool unquote_int64_if_possible = false;
  // Up to protobuf 25. As always_print_fields_with_no_presence, and also the defaults of proto2's
  // unset scalars and strings.
  bool always_print_primitive_fields = false;
  // The spaces for each level, with add_whitespace.
  int indent = 1;
};

struct ParseOptions {
  // Accepts what libprotobuf does beyond the specification, such as single quotes, bare keys,
  // trailing commas, a key given twice, and one value in place of a list.
  bool allow_legacy_nonconformant_behavior = true;
  // Also skips unknown names of enum values.
  bool ignore_unknown_fields = false;
  bool case_insensitive_enum_parsing = false;
  // How many messages may nest inside the outermost one. At most 1000.
  int max_depth = 100;
  // Caps the memory of the messages, strings and numbers that are read. 0 sets no cap.
  int64_t max_memory_bytes = 0;
};

// Hands the text to `write` piece by piece. Unknown fields are left out. Throws a
// utils::BadInputError, which names the field, for a value that JSON has no form for.
ONNX_LIGHT_PROTO_API void Print(const Message& message, const PrintOptions& options,
                                utils::FunctionRef<void(std::string_view)> write);
ONNX_LIGHT_PROTO_API std::string ToString(const Message& message, const PrintOptions& options = {});

// Replaces the message. Throws a utils::ParseError that starts with LINE:COLUMN and names the
// field; the message is then as it was.
ONNX_LIGHT_PROTO_API void Parse(std::string_view input, Message& message,
                                const ParseOptions& options = {});

// The same with protobuf's API. The first appends to `output`, and nothing if it fails.
ONNX_LIGHT_PROTO_API Status MessageToJsonString(const Message& message, std::string* output,
                                                const PrintOptions& options = {});
ONNX_LIGHT_PROTO_API Status MessageToJsonStream(const Message& message,
                                                io::ZeroCopyOutputStream* output,
                                                const PrintOptions& options = {});
ONNX_LIGHT_PROTO_API Status JsonStringToMessage(std::string_view input, Message* message,
                                                const ParseOptions& options = {});
ONNX_LIGHT_PROTO_API Status JsonStreamToMessage(io::ZeroCopyInputStream* input, Message* message,
                                                const ParseOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
