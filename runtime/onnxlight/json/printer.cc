#include "onnxlight/json/printer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "onnxlight/reflection/notes.h"
#include "onnxlight/system/utf8.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

std::optional<wire::Note> NoteOn(const wire::MessageTable& type, const wire::FieldEntry& field,
                                 wire::Note::Kind kind) {
  for (const wire::Note& note : wire::Notes(type)) {
    if (note.kind == kind && static_cast<uint32_t>(note.number) == field.number()) return note;
  }
  return std::nullopt;
}

// The bits of what an unset number, bool or enum reads as.
uint64_t DefaultBits(const wire::FieldEntry& field, const std::optional<wire::Note>& declared) {
  if (field.type != wire::Type::kEnum) return declared ? declared->Bits() : 0;
  const wire::EnumTable& type = field.enumeration();
  if (declared) return static_cast<uint32_t>(type.Find(declared->text)->number);
  for (const wire::Note& note : wire::Notes(type)) {
    if (note.kind == wire::Note::kNextValue) return static_cast<uint32_t>(note.number);
  }
  return field.Is(wire::kImplicit) ? 0 : static_cast<uint32_t>(type.values[0].number);
}

}  // namespace

Printer::Printer(const PrintOptions& options, utils::FunctionRef<void(std::string_view)> write)
    : options_(options),
      lenient_(options.allow_legacy_nonconformant_behavior),
      writer_(options.add_whitespace ? std::max(options.indent, 0) : -1, write) {}

void Printer::Run(const Message& message) {
  if (!LeavesOut(message)) PrintMessage(message);
  writer_.Finish();
}

void Printer::PrintMessage(const Message& message) {
  ++depth_;
  if (const Form form = types_.Of(message._type()).form; form != Form::kObject) {
    PrintWellKnown(message, form);
  } else {
    writer_.Open('{');
    PrintMembers(message);
    writer_.Close('}');
  }
  --depth_;
}

void Printer::PrintMembers(const Message& message) {
  const wire::MessageTable& type = message._type();
  const TypeFacts::Facts& facts = types_.Of(type);
  for (const FieldEntry& field : std::span(type.fields, type.count)) {
    if (wire::CountValues(message, field) == 0) {
      if (!PrintsWhenUnset(type, field)) continue;
    } else if (!field.is_repeated() && LeavesOut(field, wire::ValueAt(message, field))) {
      continue;
    }
    const auto scope = path_.Field(field.name);
    const std::string_view json_name = facts.json_names[type.IndexOf(field)];
    writer_.StartMember(options_.preserve_proto_field_names ? field.name : json_name);
    PrintField(message, field);
  }
}

bool Printer::PrintsWhenUnset(const wire::MessageTable& type, const FieldEntry& field) const {
  if (field.is_repeated() || field.Is(wire::kImplicit)) {
    return options_.always_print_fields_with_no_presence || options_.always_print_primitive_fields;
  }
  // The note also marks proto3's `optional`, which counts as a oneof.
  return options_.always_print_primitive_fields && field.type < wire::Type::kMessage &&
         !field.Is(wire::kInOneof) && !NoteOn(type, field, wire::Note::kMember);
}

void Printer::PrintField(const Message& message, const FieldEntry& field) {
  if (field.storage == wire::Storage::kMap) return PrintMap(message, field);
  if (field.is_repeated()) return PrintList(message, field);
  if (wire::CountValues(message, field) != 0) {
    return PrintValue(field, wire::ValueAt(message, field));
  }
  const auto declared = NoteOn(message._type(), field, wire::Note::kDefault);
  if (field.type >= wire::Type::kString) return PrintBytes(field, declared ? declared->text : "");
  const uint64_t bits = DefaultBits(field, declared);
  PrintValue(field, &bits);
}

void Printer::PrintList(const Message& message, const FieldEntry& field) {
  writer_.Open('[');
  const int count = wire::CountValues(message, field);
  for (int i = 0; i < count; ++i) {
    const void* value = wire::ValueAt(message, field, i);
    if (LeavesOut(field, value)) continue;
    const auto scope = path_.Index(i);
    writer_.StartElement();
    PrintValue(field, value);
  }
  writer_.Close(']');
}

void Printer::PrintMap(const Message& message, const FieldEntry& field) {
  const FieldEntry& key_field = field.map().entry->fields[0];
  const FieldEntry& value_field = field.map().entry->fields[1];
  writer_.Open('{');
  field.map().for_each(wire::SlotOf(message, field), [&](const void* key, void* value) {
    if (LeavesOut(value_field, value)) return;
    const std::string name = key_field.type == wire::Type::kString
                                 ? *static_cast<const std::string*>(key)
                                 : text::ScalarText(key_field, key);
    const auto scope = path_.Key(name);
    CheckUtf8(name);
    writer_.StartMember(name);
    PrintValue(value_field, value);
  });
  writer_.Close('}');
}

void Printer::PrintValue(const FieldEntry& field, const void* value) {
  switch (field.type) {
    case wire::Type::kMessage:
    case wire::Type::kGroup:
      return PrintMessage(*static_cast<const Message*>(value));
    case wire::Type::kString:
    case wire::Type::kBytes:
      return PrintBytes(field, wire::BytesOf(field, value));
    case wire::Type::kEnum:
      return PrintEnum(field, wire::Access<int32_t>::Get(value));
    case wire::Type::kFloat:
    case wire::Type::kDouble:
      return PrintReal(field, value);
    default:
      return PrintInteger(field, value);
  }
}

void Printer::PrintBytes(const FieldEntry& field, std::string_view bytes) {
  if (field.type == wire::Type::kBytes) return writer_.Bytes(bytes);
  CheckUtf8(bytes);
  writer_.String(bytes);
}

void Printer::PrintEnum(const FieldEntry& field, int number) {
  if (IsNullValue(field)) return writer_.Literal("null");
  const wire::EnumValue* value = field.enumeration().Find(number);
  if (value != nullptr && !options_.always_print_enums_as_ints) return writer_.String(value->name);
  writer_.Literal(wire::Concat({number}));
}

void Printer::PrintReal(const FieldEntry& field, const void* value) {
  const double real =
      field.width == 4 ? wire::Access<float>::Get(value) : wire::Access<double>::Get(value);
  if (std::isnan(real)) return writer_.String("NaN");
  if (std::isinf(real)) return writer_.String(real > 0 ? "Infinity" : "-Infinity");
  // Python's reader takes -0 for the integer 0, and the largest float's usual digits for too large.
  if (!lenient_ && real == 0 && std::signbit(real)) return writer_.Literal("-0.0");
  if (!lenient_ && std::abs(real) == std::numeric_limits<float>::max()) {
    return writer_.Literal(real > 0 ? "3.4028234663852886e+38" : "-3.4028234663852886e+38");
  }
  writer_.Literal(text::ScalarText(field, value));
}

void Printer::PrintInteger(const FieldEntry& field, const void* value) {
  const std::string digits = text::ScalarText(field, value);
  if (field.width < 8) return writer_.Literal(digits);
  const uint64_t bits = wire::LoadBits(value, field.width);
  const uint64_t magnitude = digits[0] == '-' ? 0 - bits : bits;
  const bool fits_double = std::countl_zero(magnitude) + std::countr_zero(magnitude) >=
                           64 - std::numeric_limits<double>::digits;
  if (options_.unquote_int64_if_possible && fits_double) return writer_.Literal(digits);
  writer_.String(digits);
}

void Printer::CheckUtf8(std::string_view text) const {
  if (!lenient_ && !wire::IsUtf8(text)) Fail({"JSON cannot hold a string that is not UTF-8"});
}

void Printer::Fail(std::initializer_list<wire::Piece> cause) const {
  throw utils::BadInputError(path_.Describe(wire::Concat(cause)));
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
