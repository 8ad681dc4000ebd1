// Reads the text format into a message.
#include <algorithm>
#include <charconv>
#include <memory>

#include "onnxlight/reflection/schema_facts.h"
#include "onnxlight/text/any.h"
#include "onnxlight/text/field_name.h"
#include "onnxlight/text/scalars.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/text/tokenizer.h"
#include "onnxlight/wire/parser.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

using wire::FieldEntry;
using wire::MessageTable;
using wire::Storage;
using wire::Type;

const FieldEntry* FindByName(const MessageTable& table, std::string_view name, bool any_case) {
  const FieldEntry* in_other_case = nullptr;
  for (uint32_t i = 0; i < table.count; ++i) {
    const FieldEntry& field = table.fields[i];
    if (NameInText(field) == name || field.name == name) return &field;
    if (any_case && in_other_case == nullptr &&
        std::ranges::equal(name, std::string_view(field.name), {}, LowerCaseOf, LowerCaseOf)) {
      in_other_case = &field;
    }
  }
  return in_other_case;
}

// 0, which no field has, unless the token is a decimal number that one could have.
uint32_t FieldNumberOf(std::string_view token) {
  uint32_t number = 0;
  const char* end = token.data() + token.size();
  return std::from_chars(token.data(), end, number).ptr == end ? number : 0;
}

void StoreBytes(Message& message, const FieldEntry& field, std::string bytes) {
  void* value = wire::MutableValue(message, field);
  if (field.storage == Storage::kBlob) {
    static_cast<utils::ByteSpan*>(value)->assign(std::move(bytes));
  } else {
    *static_cast<std::string*>(value) = std::move(bytes);
  }
}

class Reader {
 public:
  Reader(std::string_view input, const ReadOptions& options)
      : tokens_(input, options.errors), options_(options) {}

  void WholeMessage(Message& message) {
    while (tokens_.kind() != Tokenizer::kEnd) Field(message, 0);
    CheckRequired(message);
  }

  void WholeValue(Message& message, const FieldEntry& field) {
    Value(message, field, 0);
    if (tokens_.kind() != Tokenizer::kEnd) tokens_.FailExpecting("the end of the value");
  }

 private:
  void Field(Message& message, int depth) {
    if (tokens_.token() == "[") {
      BracketedField(message, depth);
    } else if (const FieldEntry* field = FieldName(message)) {
      Values(message, *field, depth);
    } else {
      SkipValues(depth);
    }
    Separator();
  }

  void Separator() {
    if (!tokens_.Accept(';')) tokens_.Accept(',');
  }

  // Null for a field that is to be skipped.
  const FieldEntry* FieldName(const Message& message) {
    const MessageTable& table = message._type();
    const std::string_view name = tokens_.token();
    const FieldEntry* field = nullptr;
    bool reserved = false;
    if (tokens_.kind() == Tokenizer::kWord) {
      field = FindByName(table, name, options_.allow_any_case);
      reserved = field == nullptr && wire::IsReservedName(table, name);
    } else if (tokens_.kind() == Tokenizer::kInteger && options_.allow_field_numbers) {
      field = table.Find(FieldNumberOf(name));
      reserved = field == nullptr && wire::IsReservedNumber(table, FieldNumberOf(name));
    } else if (tokens_.kind() != Tokenizer::kInteger || !options_.allow_unknown_fields) {
      tokens_.FailExpecting("the name of a field");
    }
    if (field == nullptr && !reserved) {
      Unknown(options_.allow_unknown_fields, {table.name, " has no field ", utils::Quoted(name)});
    }
    if (field != nullptr) CheckUnset(message, *field);
    tokens_.Advance();
    return field;
  }

  void Unknown(bool allowed, std::initializer_list<wire::Piece> cause) {
    if (!allowed) tokens_.Fail(cause);
    tokens_.Warn(cause);
  }

  // An extension, or the payload of an Any.
  void BracketedField(Message& message, int depth) {
    const MessageTable& table = message._type();
    std::string name = BracketedName();
    if (!IsAny(table) || IsFullName(name)) {
      Unknown(options_.allow_unknown_fields || options_.allow_unknown_extensions,
              {"extensions are not supported, such as ", utils::Quoted(name), " of ", table.name});
    } else if (const MessageTable* type = wire::FindMessageTable(TypeOfUrl(name))) {
      return AnyPayload(message, std::move(name), *type, depth);
    } else {
      Unknown(options_.allow_unknown_fields,
              {"this program has no class for the type of the Any ", utils::Quoted(name)});
    }
    tokens_.Advance();
    SkipValues(depth);
  }

  // Leaves the whole of it as the current token.
  std::string BracketedName() {
    std::string name = tokens_.ExtendToClosingBracket();
    if (!IsFullName(name) && TypeOfUrl(name).empty()) {
      tokens_.Fail({utils::Quoted(name), " is neither a full name nor a type URL"});
    }
    return name;
  }

  void AnyPayload(Message& any, std::string url, const MessageTable& type, int depth) {
    const FieldEntry* fields = any._type().fields;
    CheckUnset(any, fields[0]);
    CheckUnset(any, fields[1]);
    tokens_.Advance();
    tokens_.Accept(':');
    const std::unique_ptr<Message> payload(wire::NewMessage(type));
    Block(*payload, depth);
    CheckRequired(*payload);
    StoreBytes(any, fields[0], std::move(url));
    StoreBytes(any, fields[1], payload->SerializeAsString());
  }

  void CheckUnset(const Message& message, const FieldEntry& field) {
    if (field.is_repeated() || options_.allow_overwrite) return;
    wire::ForEachField(
        message, message._type(), wire::kRepeatedFields, [&](const FieldEntry& other) {
          if (other.offset != field.offset || wire::CountValues(message, other) == 0) return;
          if (&other == &field) tokens_.Fail({field.name, " is given twice, but is not repeated"});
          tokens_.Fail({field.name, " and ", other.name, " are members of one oneof"});
        });
  }

  void CheckRequired(const Message& message) {
    if (options_.allow_partial || message.IsInitialized()) return;
    tokens_.Fail({"required fields are missing: ", message.InitializationErrorString()});
  }

  // All that follows a field's name.
  void Values(Message& message, const FieldEntry& field, int depth) {
    if (!tokens_.Accept(':') && field.type < Type::kMessage) tokens_.Expect(':');
    if (!field.is_repeated() || !tokens_.Accept('[')) return Value(message, field, depth);
    RestOfList([&] { Value(message, field, depth); });
  }

  template <class Element>
  void RestOfList(Element element) {
    if (tokens_.Accept(']')) return;
    do {
      element();
    } while (tokens_.Accept(','));
    tokens_.Expect(']');
  }

  void Value(Message& message, const FieldEntry& field, int depth) {
    if (field.storage == Storage::kMap) {
      const std::unique_ptr<Message> entry(wire::NewMessage(*field.map().entry));
      Block(*entry, depth);
      wire::InsertMapEntry(message, field, *entry);
    } else if (field.type >= Type::kMessage) {
      Block(*static_cast<Message*>(wire::MutableValue(message, field)), depth);
    } else if (field.type >= Type::kString) {
      StoreBytes(message, field, tokens_.TakeString());
    } else {
      const uint64_t bits = TakeScalar(tokens_, field);
      wire::StoreBits(wire::MutableValue(message, field), field.width, bits);
    }
  }

  void Block(Message& message, int depth) {
    const char close = OpenBlock(depth);
    while (!tokens_.Accept(close)) Field(message, depth + 1);
  }

  // Returns the symbol that closes it.
  char OpenBlock(int depth) {
    CheckDepth(depth);
    if (tokens_.Accept('<')) return '>';
    tokens_.Expect('{');
    return '}';
  }

  void CheckDepth(int depth) {
    const int most = std::min(options_.max_depth, wire::kDeepestSupported);
    if (depth >= most) tokens_.Fail({"messages nest beyond the greatest depth, ", most});
  }

  // All that follows the name of a field that the message does not have.
  void SkipValues(int depth) {
    const std::string_view next = tokens_.token();
    if (next != "{" && next != "<" && next != "[") tokens_.Expect(':');
    SkipValue(depth);
  }

  void SkipValue(int depth) {
    if (tokens_.token() == "{" || tokens_.token() == "<") {
      const char close = OpenBlock(depth);
      while (!tokens_.Accept(close)) SkipField(depth + 1);
    } else if (tokens_.Accept('[')) {
      RestOfList([&] {
        const bool nested = tokens_.token() == "[";
        if (nested) CheckDepth(depth);
        SkipValue(nested ? depth + 1 : depth);
      });
    } else if (tokens_.kind() == Tokenizer::kString) {
      tokens_.TakeString();
    } else {
      SkipScalar(tokens_);
    }
  }

  void SkipField(int depth) {
    if (tokens_.token() == "[") {
      BracketedName();
    } else if (tokens_.kind() != Tokenizer::kWord && tokens_.kind() != Tokenizer::kInteger) {
      tokens_.FailExpecting("the name of a field");
    }
    tokens_.Advance();
    SkipValues(depth);
    Separator();
  }

  Tokenizer tokens_;
  const ReadOptions& options_;
};

}  // namespace

void Merge(std::string_view input, Message& message, const ReadOptions& options) {
  Reader(input, options).WholeMessage(message);
}

void MergeValue(std::string_view input, Message& message, const FieldEntry& field,
                const ReadOptions& options) {
  Reader(input, options).WholeValue(message, field);
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
