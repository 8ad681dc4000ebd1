// Writes messages as JSON and reads them back, in protobuf's JSON mapping. docs/json.md has
// examples. The namespace is not `json`, since programs have a name like that of their own beside
// `using namespace onnx`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/json/status.h"
#include "onnxlight/system/error.h"
#include "onnxlight/system/function_ref.h"
#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// How a message is written as JSON.
struct PrintOptions {
  // Writes something even where JSON cannot express a value: a space for a byte that is not UTF-8,
  // any path of a FieldMask, and nothing for an empty Value. If this is false, those are errors,
  // and -0 and the largest float get the digits that Python needs to read them back.
  bool allow_legacy_nonconformant_behavior = true;
  // Writes one value on each line, indented.
  bool add_whitespace = false;
  // Also writes empty lists and maps, and the zero values of fields without presence.
  bool always_print_fields_with_no_presence = false;
  // Writes the numbers of enum values in place of their names.
  bool always_print_enums_as_ints = false;
  // Names a field as the schema does, such as op_type, in place of opType or its json_name.
  bool preserve_proto_field_names = false;
  // Leaves out the quotes around a 64-bit integer that a double holds exactly.
  bool unquote_int64_if_possible = false;
  // Writes what always_print_fields_with_no_presence does, and also the defaults of proto2 scalars
  // and strings that are not set. protobuf had this option up to version 25.
  bool always_print_primitive_fields = false;
  // With add_whitespace, each level is indented by this many spaces.
  int indent = 1;
};

// What is accepted when JSON is read.
struct ParseOptions {
  // Accepts what libprotobuf does beyond the specification, such as single quotes, bare keys,
  // trailing commas, a key given twice, and one value in place of a list.
  bool allow_legacy_nonconformant_behavior = true;
  // Skips unknown keys, and unknown names of enum values.
  bool ignore_unknown_fields = false;
  // Accepts the name of an enum value in any letter case.
  bool case_insensitive_enum_parsing = false;
  // Limits how many messages nest inside the outermost one. The limit is never more than 1,000.
  int max_depth = 100;
  // Caps the memory of the messages, strings and numbers that are read. 0 sets no cap.
  int64_t max_memory_bytes = 0;
};

// Passes the message as JSON to `write`, piece by piece. A piece is valid only during that call.
// Unknown fields are left out. For a value that JSON cannot express, it throws a
// utils::BadInputError that names the field, and some pieces may have been written by then.
ONNX_LIGHT_PROTO_API void Print(const Message& message, const PrintOptions& options,
                                utils::FunctionRef<void(std::string_view)> write);
// Returns the message as JSON. It throws as Print does.
ONNX_LIGHT_PROTO_API std::string ToString(const Message& message, const PrintOptions& options = {});

// Replaces the content of the message with that of `input`, to which it does not refer afterwards.
// Throws a utils::ParseError that starts with LINE:COLUMN and names the field. The message is then
// as it was.
ONNX_LIGHT_PROTO_API void Parse(std::string_view input, Message& message,
                                const ParseOptions& options = {});

// Appends the message to `output` as JSON. Where Print would throw, it returns kInvalidArgument and
// appends nothing.
ONNX_LIGHT_PROTO_API Status MessageToJsonString(const Message& message, std::string* output,
                                                const PrintOptions& options = {});
// Writes the message to a stream as JSON. Returns kInvalidArgument where Print would throw, and
// kInternal if the stream fails. A part of the text may have been written by then.
ONNX_LIGHT_PROTO_API Status MessageToJsonStream(const Message& message,
                                                io::ZeroCopyOutputStream* output,
                                                const PrintOptions& options = {});
// These do what Parse does, but return kInvalidArgument where it would throw. The second reads the
// stream to its end.
ONNX_LIGHT_PROTO_API Status JsonStringToMessage(std::string_view input, Message* message,
                                                const ParseOptions& options = {});
ONNX_LIGHT_PROTO_API Status JsonStreamToMessage(io::ZeroCopyInputStream* input, Message* message,
                                                const ParseOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
