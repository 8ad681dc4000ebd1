// Writes the forms of the well-known types.
#include <cmath>
#include <memory>
#include <span>

#include "onnxlight/json/printer.h"
#include "onnxlight/well_known/time_value.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

// Each Any is parsed on its own, so the parser's limit would not bound a chain of them.
constexpr int kDeepestAny = 100;

uint64_t BitsAt(const Message& message, int index) {
  const wire::FieldEntry& field = message._type().fields[index];
  if (wire::CountValues(message, field) == 0) return 0;
  return wire::LoadBits(wire::ValueAt(message, field), field.width);
}

std::string_view BytesAt(const Message& message, int index) {
  const wire::FieldEntry& field = message._type().fields[index];
  if (wire::CountValues(message, field) == 0) return {};
  return wire::BytesOf(field, wire::ValueAt(message, field));
}

// The member of a Value that is set, or null.
const wire::FieldEntry* KindOf(const Message& value) {
  for (const wire::FieldEntry& field : std::span(value._type().fields, value._type().count)) {
    if (wire::CountValues(value, field) != 0) return &field;
  }
  return nullptr;
}

// False if the path would be read back as another.
bool AppendInCamelCase(std::string_view path, std::string& out) {
  bool is_exact = true;
  for (size_t i = 0; i < path.size(); ++i) {
    const char next = i + 1 < path.size() ? path[i + 1] : '\0';
    if (path[i] == '_' && next >= 'a' && next <= 'z') {
      out += static_cast<char>(path[++i] - 'a' + 'A');
    } else {
      if (path[i] != '_') out += path[i];
      is_exact = is_exact && IsPlainInPath(path[i]);
    }
  }
  return is_exact;
}

}  // namespace

void Printer::PrintWellKnown(const Message& message, Form form) {
  if (form == Form::kAny) return PrintAny(message);
  if (form == Form::kValue) return PrintDynamicValue(message);
  if (form == Form::kFieldMask) return PrintFieldMask(message);
  if (form == Form::kTimestamp || form == Form::kDuration) return PrintTime(message, form);
  // Each of the others stands for its one field.
  PrintField(message, message._type().fields[0]);
}

void Printer::PrintTime(const Message& message, Form form) {
  const well_known::Time time{static_cast<int64_t>(BitsAt(message, kSecondsField)),
                              static_cast<int32_t>(BitsAt(message, kNanosField))};
  if (form == Form::kTimestamp && well_known::IsTimestamp(time)) {
    return writer_.String(well_known::TimestampText(time));
  }
  if (form == Form::kDuration && well_known::IsDuration(time)) {
    return writer_.String(well_known::DurationText(time));
  }
  Fail({time.seconds, " seconds with ", time.nanos, " nanos is no valid ", message._type().name});
}

void Printer::PrintFieldMask(const Message& message) {
  const FieldEntry& paths = message._type().fields[0];
  std::string text;
  for (int i = 0; i < wire::CountValues(message, paths); ++i) {
    if (i != 0) text += ',';
    const std::string_view path = wire::BytesOf(paths, wire::ValueAt(message, paths, i));
    if (!AppendInCamelCase(path, text) && !lenient_) {
      Fail({"the path ", utils::Quoted(path), " has no form in lowerCamelCase"});
    }
  }
  writer_.String(text);
}

void Printer::PrintDynamicValue(const Message& message) {
  const FieldEntry* kind = KindOf(message);
  if (kind == nullptr) Fail({"JSON has no form for a Value that holds nothing"});
  const void* value = wire::ValueAt(message, *kind);
  if (kind->type == wire::Type::kDouble && !std::isfinite(wire::Access<double>::Get(value))) {
    Fail({"a Value cannot hold NaN or an infinity, which would be read back as a string"});
  }
  PrintValue(*kind, value);
}

void Printer::PrintAny(const Message& message) {
  const std::string_view url = BytesAt(message, kTypeUrlField);
  const std::string_view bytes = BytesAt(message, kPackedField);
  if (url.empty() && bytes.empty()) return writer_.Literal("{}");
  if (depth_ > kDeepestAny) Fail({"an Any lies deeper than ", kDeepestAny, " messages"});
  const wire::MessageTable* type = FindTypeByUrl(url);
  if (type == nullptr) Fail({"the program has no type for ", utils::Quoted(url)});
  const std::unique_ptr<Message> packed(wire::NewMessage(*type));
  if (!packed->ParsePartialFromString(bytes)) Fail({"the bytes of an Any are no ", type->name});
  writer_.Open('{');
  writer_.StartMember("@type");
  CheckUtf8(url);
  writer_.String(url);
  if (types_.Of(*type).form == Form::kObject) {
    PrintMembers(*packed);
  } else if (!LeavesOut(*packed)) {
    const auto scope = path_.Field("value");
    writer_.StartMember("value");
    PrintMessage(*packed);
  }
  writer_.Close('}');
}

bool Printer::LeavesOut(const Message& message) {
  return lenient_ && types_.Of(message._type()).form == Form::kValue && KindOf(message) == nullptr;
}

bool Printer::LeavesOut(const FieldEntry& field, const void* value) {
  return field.type == wire::Type::kMessage && LeavesOut(*static_cast<const Message*>(value));
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
