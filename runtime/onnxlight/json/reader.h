// Fills an empty message from JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/json/field_path.h"
#include "onnxlight/json/forms.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/json/lexer.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

class Reader {
 public:
  Reader(std::string_view input, const ParseOptions& options);

  void Run(Message& message);

 private:
  using FieldEntry = wire::FieldEntry;

  // A field that an open object has named.
  struct Given {
    const FieldEntry* field;
    bool was_null;
  };

  // In reader.cc.
  void ReadMessage(Message& message);
  void ReadMembers(Message& message, bool is_in_any);
  static const FieldEntry* FindField(const wire::MessageTable& type, const TypeFacts::Facts& facts,
                                     std::string_view key);
  void ReadField(Message& message, const FieldEntry& field, size_t first_given);
  void ReadList(Message& message, const FieldEntry& field);
  void ReadMap(Message& message, const FieldEntry& field);
  void ReadEnumEntry(Message& message, const FieldEntry& field, Message& entry);
  // Sets the field, or adds to it.
  void ReadValue(Message& message, const FieldEntry& field);
  void StoreScalar(Message& message, const FieldEntry& field, uint64_t bits);
  void StoreBytes(Message& message, const FieldEntry& field, std::string bytes);
  void CheckRequiredFields(const Message& message) const;
  void CountMemory(uint64_t bytes);

  // In reader_well_known.cc.
  void ReadWellKnown(Message& message, Form form);
  void ReadTime(Message& message, Form form);
  void ReadFieldMask(Message& message);
  void ReadDynamicValue(Message& message);
  void ReadAny(Message& message);
  void ReadPackedWellKnown(Message& packed);

  const ParseOptions& options_;
  const bool lenient_;
  const int max_depth_;
  FieldPath path_;
  Lexer lexer_;
  TypeFacts types_;
  std::vector<Given> given_;  // Of all open objects, the innermost last.
  int depth_ = -1;
  uint64_t memory_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
