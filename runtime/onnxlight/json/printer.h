// Writes a message as JSON.
#pragma once

#include <initializer_list>
#include <string_view>

#include "onnxlight/json/field_path.h"
#include "onnxlight/json/forms.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/json/writer.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

class Printer {
 public:
  Printer(const PrintOptions& options, utils::FunctionRef<void(std::string_view)> write);

  void Run(const Message& message);

 private:
  using FieldEntry = wire::FieldEntry;

  // In printer.cc. A `value` is as in wire/reflection.h.
  void PrintMessage(const Message& message);
  void PrintMembers(const Message& message);
  bool PrintsWhenUnset(const wire::MessageTable& type, const FieldEntry& field) const;
  void PrintField(const Message& message, const FieldEntry& field);
  void PrintList(const Message& message, const FieldEntry& field);
  void PrintMap(const Message& message, const FieldEntry& field);
  void PrintValue(const FieldEntry& field, const void* value);
  void PrintBytes(const FieldEntry& field, std::string_view bytes);
  void PrintEnum(const FieldEntry& field, int number);
  void PrintReal(const FieldEntry& field, const void* value);
  void PrintInteger(const FieldEntry& field, const void* value);
  void CheckUtf8(std::string_view text) const;
  [[noreturn]] void Fail(std::initializer_list<wire::Piece> cause) const;

  // In printer_well_known.cc.
  void PrintWellKnown(const Message& message, Form form);
  void PrintTime(const Message& message, Form form);
  void PrintFieldMask(const Message& message);
  void PrintDynamicValue(const Message& message);
  void PrintAny(const Message& message);
  // True for a Value that holds nothing, unless that is to be an error.
  bool LeavesOut(const Message& message);
  bool LeavesOut(const FieldEntry& field, const void* value);

  const PrintOptions& options_;
  const bool lenient_;
  Writer writer_;
  FieldPath path_;
  TypeFacts types_;
  int depth_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
