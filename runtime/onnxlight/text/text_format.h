// Protobuf's text format, as protoc --decode writes it and protoc --encode reads it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/io/error_collector.h"
#include "onnxlight/system/function_ref.h"
#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
class FieldDescriptor;
}

namespace ONNX_LIGHT_NAMESPACE::text {

struct PrintOptions {
  bool single_line = false;
  // Writes repeated scalars as one list, [1, 2, 3].
  bool short_repeated = false;
  // Leaves the bytes of a string field above 127 as they are, in place of octal escapes.
  bool keep_utf8 = false;
  bool hide_unknown_fields = false;
  int indent_level = 0;
  // Where not 0, a longer bytes field or repeated scalar field is cut, with a comment that says so.
  size_t longest_bytes = 0;
  size_t longest_repeated = 0;
  // Where positive, a longer string or bytes field ends in ...<truncated>..., as protobuf cuts it.
  int64_t truncate_after = 0;
  // Shows the payload of an Any as fields, if the program has its class and the bytes are valid.
  bool expand_any = false;
  // Writes the numbers of fields in place of their names.
  bool field_numbers = false;
  // Writes fields in the order of the schema, not by number.
  bool schema_order = false;
};

// Hands the text to `write` piece by piece.
ONNX_LIGHT_PROTO_API void Print(const Message& message, const PrintOptions& options,
                                utils::FunctionRef<void(std::string_view)> write);
ONNX_LIGHT_PROTO_API std::string ToString(const Message& message, const PrintOptions& options = {});

// One number, bool or enum value of a field.
ONNX_LIGHT_PROTO_API std::string ScalarText(const wire::FieldEntry& field, const void* value);
// One value of any type, without its field's name. Of a message, its fields.
ONNX_LIGHT_PROTO_API std::string ValueText(const wire::FieldEntry& field, const void* value,
                                           const PrintOptions& options);

struct ReadOptions {
  bool allow_partial = false;
  bool allow_unknown_fields = false;
  // Lets a singular field be set again, as merging does.
  bool allow_overwrite = false;
  int max_depth = 100;
  // Skips [extensions], as allow_unknown_fields does too.
  bool allow_unknown_extensions = false;
  bool allow_field_numbers = false;
  // Takes the name of a field in any letter case.
  bool allow_any_case = false;
  // Unless null, hears of the error before it is thrown, and of each skipped unknown field.
  io::ErrorCollector* errors = nullptr;
};

// Adds the fields of `input` to the message, and skips those with reserved names. Throws a
// ParseError that starts with LINE:COLUMN.
ONNX_LIGHT_PROTO_API void Merge(std::string_view input, Message& message,
                                const ReadOptions& options = {});
// The same for one value of a field, without its name.
ONNX_LIGHT_PROTO_API void MergeValue(std::string_view input, Message& message,
                                     const wire::FieldEntry& field, const ReadOptions& options);

// The same, with the API of protobuf's class of this name. A fault goes to the parser's
// ErrorCollector or, without one, to the log handler.
class ONNX_LIGHT_PROTO_API TextFormat {
 public:
  class ONNX_LIGHT_PROTO_API Printer {
   public:
    void SetSingleLineMode(bool on) { options_.single_line = on; }
    bool IsInSingleLineMode() const { return options_.single_line; }
    void SetUseShortRepeatedPrimitives(bool on) { options_.short_repeated = on; }
    void SetUseUtf8StringEscaping(bool on) { options_.keep_utf8 = on; }
    void SetHideUnknownFields(bool on) { options_.hide_unknown_fields = on; }
    void SetInitialIndentLevel(int level) { options_.indent_level = level; }
    void SetTruncateStringFieldLongerThan(int64_t length) { options_.truncate_after = length; }
    void SetExpandAny(bool on) { options_.expand_any = on; }
    void SetUseFieldNumber(bool on) { options_.field_numbers = on; }
    void SetPrintMessageFieldsInIndexOrder(bool on) { options_.schema_order = on; }
    bool Print(const Message& message, io::ZeroCopyOutputStream* output) const;
    bool PrintToString(const Message& message, std::string* output) const;
    bool PrintUnknownFields(const utils::UnknownFieldSet& fields,
                            io::ZeroCopyOutputStream* output) const;
    bool PrintUnknownFieldsToString(const utils::UnknownFieldSet& fields,
                                    std::string* output) const;
    // `index` is -1 for a singular field. Throws where Reflection does.
    void PrintFieldValueToString(const Message& message, const utils::FieldDescriptor* field,
                                 int index, std::string* output) const;

   private:
    PrintOptions options_;
  };

  class ONNX_LIGHT_PROTO_API Parser {
   public:
    void AllowPartialMessage(bool on) { options_.allow_partial = on; }
    void AllowUnknownField(bool on) { options_.allow_unknown_fields = on; }
    void AllowUnknownExtension(bool on) { options_.allow_unknown_extensions = on; }
    void AllowFieldNumber(bool on) { options_.allow_field_numbers = on; }
    void AllowCaseInsensitiveField(bool on) { options_.allow_any_case = on; }
    void RecordErrorsTo(io::ErrorCollector* errors) { options_.errors = errors; }
    void SetRecursionLimit(int limit) { options_.max_depth = limit; }
    bool Parse(io::ZeroCopyInputStream* input, Message* message) const;
    bool ParseFromString(std::string_view input, Message* message) const;
    bool Merge(io::ZeroCopyInputStream* input, Message* message) const;
    bool MergeFromString(std::string_view input, Message* message) const;
    // Sets a singular field, or adds to a repeated one. Throws for a field of another message.
    bool ParseFieldValueFromString(std::string_view input, const utils::FieldDescriptor* field,
                                   Message* message) const;

   private:
    // Whether `read` succeeds. If not, the fault has been reported.
    bool Try(const Message& message, utils::FunctionRef<void()> read) const;
    ReadOptions MergingOptions() const;

    ReadOptions options_;
  };

  static bool Print(const Message& message, io::ZeroCopyOutputStream* output) {
    return Printer().Print(message, output);
  }
  static bool PrintToString(const Message& message, std::string* output) {
    return Printer().PrintToString(message, output);
  }
  static bool PrintUnknownFields(const utils::UnknownFieldSet& fields,
                                 io::ZeroCopyOutputStream* output) {
    return Printer().PrintUnknownFields(fields, output);
  }
  static bool PrintUnknownFieldsToString(const utils::UnknownFieldSet& fields,
                                         std::string* output) {
    return Printer().PrintUnknownFieldsToString(fields, output);
  }
  static void PrintFieldValueToString(const Message& message, const utils::FieldDescriptor* field,
                                      int index, std::string* output) {
    Printer().PrintFieldValueToString(message, field, index, output);
  }
  static bool ParseFieldValueFromString(std::string_view input, const utils::FieldDescriptor* field,
                                        Message* message) {
    return Parser().ParseFieldValueFromString(input, field, message);
  }
  static bool Parse(io::ZeroCopyInputStream* input, Message* message) {
    return Parser().Parse(input, message);
  }
  static bool ParseFromString(std::string_view input, Message* message) {
    return Parser().ParseFromString(input, message);
  }
  static bool Merge(io::ZeroCopyInputStream* input, Message* message) {
    return Parser().Merge(input, message);
  }
  static bool MergeFromString(std::string_view input, Message* message) {
    return Parser().MergeFromString(input, message);
  }
};

}  // namespace ONNX_LIGHT_NAMESPACE::text
