#include "onnxlight/json/reader.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "onnxlight/json/base64.h"
#include "onnxlight/json/scalars.h"
#include "onnxlight/wire/parser.h"
#include "onnxlight/wire/reflection.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// A message takes at most two levels: its object, and a list or map in that.
Reader::Reader(std::string_view input, const ParseOptions& options)
    : options_(options),
      lenient_(options.allow_legacy_nonconformant_behavior),
      max_depth_(std::clamp(options.max_depth, 0, wire::kDeepestSupported)),
      lexer_(input, lenient_, 2 * (max_depth_ + 2), path_) {}

void Reader::Run(Message& message) {
  ReadMessage(message);
  lexer_.ExpectEnd();
  CheckRequiredFields(message);
}

void Reader::ReadMessage(Message& message) {
  const Form form = types_.Of(message._type()).form;
  // It adds no level: the Struct or ListValue in it does.
  if (form == Form::kValue) return ReadDynamicValue(message);
  lexer_.Peek();
  if (++depth_ > max_depth_) {
    lexer_.Fail({"messages nest deeper than ", max_depth_, " (max_depth)"});
  }
  if (form == Form::kObject) {
    ReadMembers(message, false);
  } else {
    ReadWellKnown(message, form);
  }
  --depth_;
}

void Reader::ReadMembers(Message& message, bool is_in_any) {
  const wire::MessageTable& type = message._type();
  const TypeFacts::Facts& facts = types_.Of(type);
  const size_t first_given = given_.size();
  bool has_type_url = false;
  lexer_.ForEachMember([&](std::string_view key) {
    if (is_in_any && key == "@type") {
      if (std::exchange(has_type_url, true)) lexer_.Fail({"@type is given twice"});
    } else if (const FieldEntry* field = FindField(type, facts, key)) {
      return ReadField(message, *field, first_given);
    } else if (!options_.ignore_unknown_fields) {
      lexer_.Fail({type.name, " has no field ", utils::Quoted(key)});
    }
    lexer_.SkipValue();
  });
  given_.resize(first_given);
}

const wire::FieldEntry* Reader::FindField(const wire::MessageTable& type,
                                          const TypeFacts::Facts& facts, std::string_view key) {
  for (uint32_t i = 0; i < type.count; ++i) {
    if (facts.json_names[i] == key) return &type.fields[i];
  }
  for (const FieldEntry& field : std::span(type.fields, type.count)) {
    if (field.name == key) return &field;
  }
  return nullptr;
}

void Reader::ReadField(Message& message, const FieldEntry& field, size_t first_given) {
  const auto scope = path_.Field(field.name);
  const bool takes_one_value = lenient_ || !field.is_repeated();
  const bool is_unset = lexer_.IsAtNull() && !(takes_one_value && TakesNull(field));
  bool is_new = true;
  for (const Given& earlier : std::span(given_).subspan(first_given)) {
    // The members of a oneof share their offset.
    if (earlier.field->offset != field.offset) continue;
    const bool clashes = field.Is(wire::kInOneof) && !earlier.was_null && !is_unset;
    if (earlier.field != &field) {
      if (clashes) lexer_.Fail({earlier.field->name, " is set too, and both are in one oneof"});
    } else if (clashes || !lenient_) {
      lexer_.Fail({"the field is given twice"});
    } else if (earlier.was_null == is_unset) {
      is_new = false;
    }
  }
  if (is_new) given_.push_back({&field, is_unset});

  if (is_unset) return lexer_.SkipValue();
  if (field.storage == wire::Storage::kMap) return ReadMap(message, field);
  if (!takes_one_value || (field.is_repeated() && lexer_.Peek() == Lexer::kArray)) {
    return ReadList(message, field);
  }
  ReadValue(message, field);
}

void Reader::ReadList(Message& message, const FieldEntry& field) {
  const Form form = field.type == wire::Type::kMessage ? types_.Of(field.message()).form : Form();
  const bool flattens = lenient_ && form != Form::kValue && form != Form::kListValue;
  int index = 0;
  lexer_.ForEachElement([&] {
    if (index == INT32_MAX) lexer_.Fail({"a list has over 2^31 - 1 elements"});
    const auto scope = path_.Index(index++);
    if (flattens && lexer_.Peek() == Lexer::kArray) return ReadList(message, field);
    ReadValue(message, field);
  });
}

void Reader::ReadMap(Message& message, const FieldEntry& field) {
  const wire::MapTable& map = field.map();
  const FieldEntry& key_field = map.entry->fields[0];
  const FieldEntry& value_field = map.entry->fields[1];
  lexer_.ForEachMember([&](std::string_view passing_key) {
    const std::string key(passing_key);
    const auto scope = path_.Key(key);
    const std::unique_ptr<Message> entry(wire::NewMessage(*map.entry));
    CountMemory(map.entry->size);
    if (key_field.type == wire::Type::kString) {
      StoreBytes(*entry, key_field, key);
    } else {
      StoreScalar(*entry, key_field, ScalarKeyOf(key, key_field, lexer_));
    }
    if (map.find(wire::SlotOf(message, field), wire::ValueAt(*entry, key_field)) != nullptr) {
      lexer_.Fail({"the key is given twice"});
    }
    if (value_field.type == wire::Type::kEnum) return ReadEnumEntry(message, field, *entry);
    const bool is_default = lenient_ && lexer_.IsAtNull() && !TakesNull(value_field);
    if (is_default) {
      lexer_.SkipValue();
    } else {
      ReadValue(*entry, value_field);
    }
    wire::InsertMapEntry(message, field, *entry);
  });
}

void Reader::ReadEnumEntry(Message& message, const FieldEntry& field, Message& entry) {
  const FieldEntry& value_field = entry._type().fields[1];
  // The map's own field tells whether the enum is closed.
  FieldEntry checked = value_field;
  checked.flags |= field.flags & wire::kClosedEnum;
  const std::optional<uint64_t> bits = ReadScalar(lexer_, checked, options_);
  if (!bits) return;
  StoreScalar(entry, value_field, *bits);
  if (!IsUnknownToEnum(checked, *bits)) return wire::InsertMapEntry(message, field, entry);
  // As from binary, an unknown value takes the whole entry along.
  const std::string bytes = entry.SerializeAsString();
  std::string& unknown = *message.mutable_unknown_fields();
  wire::AppendVarint(unknown, field.tag);
  wire::AppendVarint(unknown, bytes.size());
  unknown += bytes;
}

void Reader::ReadValue(Message& message, const FieldEntry& field) {
  if (field.type >= wire::Type::kMessage) {
    CountMemory(field.message().size + sizeof(void*));
    ReadMessage(*static_cast<Message*>(wire::MutableValue(message, field)));
  } else if (field.type == wire::Type::kString) {
    StoreBytes(message, field, std::string(lexer_.TakeString()));
  } else if (field.type == wire::Type::kBytes) {
    std::optional<std::string> bytes = DecodeBase64(lexer_.TakeString());
    if (!bytes) lexer_.Fail({"the string is not base64, which is how JSON holds bytes"});
    StoreBytes(message, field, *std::move(bytes));
  } else if (const std::optional<uint64_t> bits = ReadScalar(lexer_, field, options_)) {
    StoreScalar(message, field, *bits);
  }
}

void Reader::StoreScalar(Message& message, const FieldEntry& field, uint64_t bits) {
  CountMemory(field.width);
  if (!IsUnknownToEnum(field, bits)) {
    return wire::StoreBits(wire::MutableValue(message, field), field.width, bits);
  }
  wire::AppendVarint(*message.mutable_unknown_fields(), field.number() << 3 | wire::kVarint);
  wire::AppendVarint(*message.mutable_unknown_fields(), bits);
}

void Reader::StoreBytes(Message& message, const FieldEntry& field, std::string bytes) {
  CountMemory(sizeof(std::string) + bytes.size());
  void* value = wire::MutableValue(message, field);
  if (field.storage == wire::Storage::kBlob) {
    static_cast<utils::ByteSpan*>(value)->assign(std::move(bytes));
  } else {
    *static_cast<std::string*>(value) = std::move(bytes);
  }
}

void Reader::CheckRequiredFields(const Message& message) const {
  if (message.IsInitialized()) return;
  lexer_.Fail({"required fields are missing: ", message.InitializationErrorString()});
}

void Reader::CountMemory(uint64_t bytes) {
  memory_ += bytes;
  const int64_t limit = options_.max_memory_bytes;
  if (limit > 0 && memory_ > static_cast<uint64_t>(limit)) {
    lexer_.Fail({"the message needs more than ", limit, " bytes (max_memory_bytes)"});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
