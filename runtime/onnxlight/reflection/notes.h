// The facts of a schema that parsing does not need. The generator puts them after the zero that
// ends a table's name, where they cost no pointer. Internal to onnxlight's own layers.
//
// A note is a letter and a number, and then perhaps "=", a length, ":" and that many bytes of text.
#pragma once

#include <cstring>
#include <string_view>

#include "onnxlight/wire/file_table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

struct ONNX_LIGHT_PROTO_API Note {
  enum Kind : char {
    kEnd = '\0',
    // Of a file.
    kPackage = 'k',
    kSyntax = 'y',  // 3, or 0 for editions. Without it, 2.
    kImport = 'i',
    // Of a message. The number is that of a field.
    kMapEntry = 'e',
    kNextField = 'f',   // In the order of the schema, where that is not by number.
    kJsonName = 'j',    // Where it is not the usual one.
    kDefault = 'd',     // Bytes, the name of an enum's value, or a number's bits in decimal.
    kDeprecated = 'p',  // With 0, the message itself.
    kOneof = 'o',       // With 0, the one that proto3's `optional` stands for.
    kMember = 'm',      // Of the last oneof.
    kNoPresence = 'n',  // Of a part of a map's entry, where the file has an edition.
    kExtensionRange = 'X',
    // Of an enum.
    kClosed = 'c',
    kNextValue = 'v',  // As kNextField.
    // Of both.
    kReservedName = 'r',
    kReservedRange = 'R',  // From the number to the text.
  };

  // The text as a number.
  uint64_t Bits() const;
  int RangeEnd() const;

  Kind kind = kEnd;
  int number = 0;
  std::string_view text;
};

// The notes of a table, for a range-based loop.
class ONNX_LIGHT_PROTO_API Notes {
 public:
  explicit Notes(const FileTable& file) : Notes(file.name) {}
  explicit Notes(const MessageTable& table) : Notes(table.file != nullptr ? table.name : nullptr) {}
  explicit Notes(const EnumTable& table) : Notes(table.file != nullptr ? table.name : nullptr) {}

  Notes begin() const { return *this; }
  static Note::Kind end() { return Note::kEnd; }
  bool operator!=(Note::Kind kind) const { return note_.kind != kind; }
  const Note& operator*() const { return note_; }
  void operator++();

 private:
  explicit Notes(const char* name) : rest_(name != nullptr ? name + std::strlen(name) + 1 : "") {
    ++*this;
  }

  const char* rest_;
  Note note_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
