// Prints and reads protobuf's text format, as protoc --decode writes it and protoc --encode reads
// it. docs/text-format.md has examples.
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

// How a message is printed. The defaults give what protoc --decode writes.
struct PrintOptions {
  // Writes a space in place of each line end.
  bool single_line = false;
  // Writes a repeated number, bool or enum as one list, such as [1, 2, 3].
  bool short_repeated = false;
  // Leaves the bytes of a string field above 127 as they are, in place of octal escapes.
  bool keep_utf8 = false;
  // Leaves out the fields that the schema does not have.
  bool hide_unknown_fields = false;
  // Indents all lines by this many levels, of two spaces each.
  int indent_level = 0;
  // Unless these are 0, they cut a longer bytes field or repeated number, and add a comment with
  // its full length. The shortened text does not parse.
  size_t longest_bytes = 0;
  size_t longest_repeated = 0;
  // If this is positive, a longer string or bytes field is cut and ends in ...<truncated>..., as
  // protobuf cuts it.
  int64_t truncate_after = 0;
  // Shows the message inside an Any as fields, if the program has its class and the bytes parse.
  bool expand_any = false;
  // Writes the numbers of fields in place of their names.
  bool field_numbers = false;
  // Writes fields in the order of the schema, not by number.
  bool schema_order = false;
};

// Passes the text of the message to `write`, piece by piece. A piece is valid only during that
// call. Any message can be printed, so the only failures are lack of memory and what `write`
// throws.
ONNX_LIGHT_PROTO_API void Print(const Message& message, const PrintOptions& options,
                                utils::FunctionRef<void(std::string_view)> write);
// Returns the text of the message.
ONNX_LIGHT_PROTO_API std::string ToString(const Message& message, const PrintOptions& options = {});

// Internal to onnxlight. Returns the text of one number, bool or enum value of a field.
ONNX_LIGHT_PROTO_API std::string ScalarText(const wire::FieldEntry& field, const void* value);
// Internal to onnxlight. Returns the text of one value of any type, without the name of its field.
// For a message, that is its fields.
ONNX_LIGHT_PROTO_API std::string ValueText(const wire::FieldEntry& field, const void* value,
                                           const PrintOptions& options);

// What is accepted when text is read. By default, all that the schema does not allow is an error.
struct ReadOptions {
  // Accepts a message that lacks required fields.
  bool allow_partial = false;
  // Skips fields and extensions that the schema does not have.
  bool allow_unknown_fields = false;
  // Lets the text set a singular field that already has a value.
  bool allow_overwrite = false;
  // Limits how deep messages nest. A value over 1,000 counts as 1,000.
  int max_depth = 100;
  // Skips extensions, which are written in brackets, but no other unknown fields.
  bool allow_unknown_extensions = false;
  // Accepts the number of a field in place of its name.
  bool allow_field_numbers = false;
  // Accepts the name of a field in any letter case.
  bool allow_any_case = false;
  // Unless this is null, it is told of the error before that is thrown, and of each unknown field
  // that is skipped. The caller owns it.
  io::ErrorCollector* errors = nullptr;
};

// Adds the fields in `input` to the message, which it does not clear first. It skips fields with
// reserved names. At the first error it throws a utils::ParseError that starts with LINE:COLUMN,
// and the message keeps what was read until then. The message does not refer to `input` afterwards.
ONNX_LIGHT_PROTO_API void Merge(std::string_view input, Message& message,
                                const ReadOptions& options = {});
// Internal to onnxlight. Does the same for one value of a field, without its name.
ONNX_LIGHT_PROTO_API void MergeValue(std::string_view input, Message& message,
                                     const wire::FieldEntry& field, const ReadOptions& options);

// The text format with the API of protobuf's class of this name. Its methods return false where the
// functions above would throw. The error then goes to the parser's ErrorCollector or, if it has
// none, to the log handler.
class ONNX_LIGHT_PROTO_API TextFormat {
 public:
  // Prints with settings of your choice. Several threads may print with one const Printer.
  class ONNX_LIGHT_PROTO_API Printer {
   public:
    // These set the members of PrintOptions, which says what each does.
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
    // Writes the text of the message to a stream. Returns false if the stream fails.
    bool Print(const Message& message, io::ZeroCopyOutputStream* output) const;
    // Replaces `output` by the text of the message. It always returns true.
    bool PrintToString(const Message& message, std::string* output) const;
    // These do the same for a set of unknown fields, which are named by their numbers.
    bool PrintUnknownFields(const utils::UnknownFieldSet& fields,
                            io::ZeroCopyOutputStream* output) const;
    bool PrintUnknownFieldsToString(const utils::UnknownFieldSet& fields,
                                    std::string* output) const;
    // Replaces `output` by the text of one value of a field, without the field's name. `index`
    // selects an element of a repeated field, and is -1 for a singular one. Throws for a field of
    // another message or a bad index, as Reflection does.
    void PrintFieldValueToString(const Message& message, const utils::FieldDescriptor* field,
                                 int index, std::string* output) const;

   private:
    PrintOptions options_;
  };

  // Reads with settings of your choice. After a failure, the message holds what was read before the
  // error.
  class ONNX_LIGHT_PROTO_API Parser {
   public:
    // These set the members of ReadOptions, which says what each does. The caller owns the
    // ErrorCollector, and keeps it alive while the parser is used.
    void AllowPartialMessage(bool on) { options_.allow_partial = on; }
    void AllowUnknownField(bool on) { options_.allow_unknown_fields = on; }
    void AllowUnknownExtension(bool on) { options_.allow_unknown_extensions = on; }
    void AllowFieldNumber(bool on) { options_.allow_field_numbers = on; }
    void AllowCaseInsensitiveField(bool on) { options_.allow_any_case = on; }
    void RecordErrorsTo(io::ErrorCollector* errors) { options_.errors = errors; }
    void SetRecursionLimit(int limit) { options_.max_depth = limit; }
    // These clear the message, and read the whole input into it. A singular field that is given
    // twice is an error.
    bool Parse(io::ZeroCopyInputStream* input, Message* message) const;
    bool ParseFromString(std::string_view input, Message* message) const;
    // These add to the message without clearing it, and let a later value of a singular field
    // replace an earlier one.
    bool Merge(io::ZeroCopyInputStream* input, Message* message) const;
    bool MergeFromString(std::string_view input, Message* message) const;
    // Reads one value without a field's name, and sets a singular field to it or adds it to a
    // repeated one. Throws a std::runtime_error for a field of another message.
    bool ParseFieldValueFromString(std::string_view input, const utils::FieldDescriptor* field,
                                   Message* message) const;

   private:
    // Whether `read` succeeds. If not, the fault has been reported.
    bool Try(const Message& message, utils::FunctionRef<void()> read) const;
    ReadOptions MergingOptions() const;

    ReadOptions options_;
  };

  // These call the method of the same name on a Printer with the default settings.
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
  // These call the method of the same name on a Parser with the default settings.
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
