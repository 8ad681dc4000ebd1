// Reads the forms of the well-known types.
#include <memory>
#include <optional>

#include "onnxlight/json/reader.h"
#include "onnxlight/well_known/time_value.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

void Reader::ReadWellKnown(Message& message, Form form) {
  const FieldEntry& first = message._type().fields[0];
  if (form == Form::kAny) return ReadAny(message);
  if (form == Form::kStruct) return ReadMap(message, first);
  if (lenient_ && lexer_.Peek() == Lexer::kObject) return ReadMembers(message, false);
  if (form == Form::kListValue) return ReadList(message, first);
  if (form == Form::kFieldMask) return ReadFieldMask(message);
  if (form == Form::kWrapper) return ReadValue(message, first);
  ReadTime(message, form);
}

void Reader::ReadTime(Message& message, Form form) {
  const std::string_view text = lexer_.TakeString();
  const bool is_timestamp = form == Form::kTimestamp;
  const auto time = is_timestamp ? well_known::ReadTimestamp(text) : well_known::ReadDuration(text);
  if (!time) {
    lexer_.FailExpecting(is_timestamp
                             ? R"(a time in the years 1 to 9999, such as "1972-01-01T10:00:20.5Z")"
                             : R"(a duration of at most 10,000 years, such as "1.5s")");
  }
  const FieldEntry* fields = message._type().fields;
  StoreScalar(message, fields[kSecondsField], static_cast<uint64_t>(time->seconds));
  StoreScalar(message, fields[kNanosField], static_cast<uint64_t>(time->nanos));
}

void Reader::ReadFieldMask(Message& message) {
  const std::string_view text = lexer_.TakeString();
  if (text.empty()) return;
  const FieldEntry& paths = message._type().fields[0];
  std::string path;
  for (const char c : text) {
    if (c == ',') {
      StoreBytes(message, paths, std::exchange(path, {}));
    } else if (c >= 'A' && c <= 'Z') {
      path += {'_', static_cast<char>(c - 'A' + 'a')};
    } else if (lenient_ || IsPlainInPath(c)) {
      path += c;
    } else {
      lexer_.FailExpecting("paths in lowerCamelCase");
    }
  }
  StoreBytes(message, paths, std::move(path));
}

void Reader::ReadDynamicValue(Message& message) {
  static constexpr ValueField kByKind[] = {kStructField, kListField, kStringField, kNumberField,
                                           kBoolField,   kBoolField, kNullField};
  ReadValue(message, message._type().fields[kByKind[lexer_.Peek()]]);
}

void Reader::ReadAny(Message& message) {
  Lexer ahead = lexer_;
  if (!ahead.SeekMember("@type")) {
    return lexer_.ForEachMember(
        [&](std::string_view /*key*/) { lexer_.Fail({"@type is missing"}); });
  }
  std::string url(ahead.TakeString());
  const wire::MessageTable* type = FindTypeByUrl(url);
  if (type == nullptr) ahead.Fail({"the program has no type for ", utils::Quoted(url)});
  const std::unique_ptr<Message> packed(wire::NewMessage(*type));
  if (types_.Of(*type).form == Form::kObject) {
    ReadMembers(*packed, true);
  } else {
    ReadPackedWellKnown(*packed);
  }
  CheckRequiredFields(*packed);
  StoreBytes(message, message._type().fields[kTypeUrlField], std::move(url));
  StoreBytes(message, message._type().fields[kPackedField], packed->SerializeAsString());
}

void Reader::ReadPackedWellKnown(Message& packed) {
  bool has_type_url = false;
  bool has_value = false;
  lexer_.ForEachMember([&](std::string_view key) {
    if (key == "@type" || key == "value") {
      bool& was_given = key == "value" ? has_value : has_type_url;
      if (std::exchange(was_given, true)) lexer_.Fail({key, " is given twice"});
    } else if (!options_.ignore_unknown_fields) {
      lexer_.Fail({"an Any of ", packed._type().name, " has only the keys @type and value"});
    }
    if (key != "value") return lexer_.SkipValue();
    const auto scope = path_.Field("value");
    ReadMessage(packed);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
