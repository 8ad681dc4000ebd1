#include "onnxlight/reflection/schema_facts.h"

#include "onnxlight/reflection/notes.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

bool IsInNotedRange(const MessageTable& table, Note::Kind kind, int64_t number) {
  for (const Note& note : Notes(table)) {
    if (note.kind == kind && note.number <= number && number < note.RangeEnd()) return true;
  }
  return false;
}

}  // namespace

std::string JsonNameOf(const MessageTable& table, const FieldEntry& field) {
  for (const Note& note : Notes(table)) {
    if (note.kind == Note::kJsonName && static_cast<uint32_t>(note.number) == field.number()) {
      return std::string(note.text);
    }
  }
  return UsualJsonName(field.name);
}

std::string UsualJsonName(std::string_view name) {
  std::string result;
  char previous = '\0';
  for (const char c : name) {
    const bool raise = previous == '_' && c >= 'a' && c <= 'z';
    if (c != '_') result += raise ? static_cast<char>(c - 'a' + 'A') : c;
    previous = c;
  }
  return result;
}

bool IsReservedName(const MessageTable& table, std::string_view name) {
  for (const Note& note : Notes(table)) {
    if (note.kind == Note::kReservedName && note.text == name) return true;
  }
  return false;
}

bool IsReservedNumber(const MessageTable& table, int64_t number) {
  return IsInNotedRange(table, Note::kReservedRange, number);
}

bool IsExtensionNumber(const MessageTable& table, int64_t number) {
  return IsInNotedRange(table, Note::kExtensionRange, number);
}

const MessageTable* FindMessageTable(std::string_view full_name) {
  const MessageTable* found = nullptr;
  FileListing::Find([&](const FileTable& file) {
    for (const MessageTable* const* table = file.messages; *table != nullptr; ++table) {
      if ((*table)->name == full_name) found = *table;
    }
    return found != nullptr;
  });
  return found;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
