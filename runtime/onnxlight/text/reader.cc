#include <bit>
#include <charconv>
#include <limits>
#include <memory>

#include "onnxlight/text/field_name.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/text/tokenizer.h"
#include "onnxlight/wire/parser.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

using wire::FieldEntry;
using wire::Storage;
using wire::Type;

const FieldEntry* FindByName(const wire::MessageTable& table, std::string_view name) {
  for (uint32_t i = 0; i < table.count; ++i) {
    const FieldEntry& field = table.fields[i];
    if (NameInText(field) == name || field.name == name) return &field;
  }
  return nullptr;
}

class Reader {
 public:
  Reader(std::string_view input, const ReadOptions& options) : tokens_(input), options_(options) {}

  void Run(Message& message) {
    while (tokens_.kind() != Tokenizer::kEnd) Field(&message, 0);
    if (!options_.allow_partial && !message.IsInitialized()) {
      tokens_.Fail({"required fields are missing: ", message.InitializationErrorString()});
    }
  }

 private:
  // A null message is one that is being skipped, and so is a null field.
  void Field(Message* message, int depth) {
    const FieldEntry* field = FieldName(message);
    const bool has_colon = tokens_.Accept(':');
    if (field != nullptr && field->type < Type::kMessage && !has_colon) tokens_.Expect(':');
    if ((field == nullptr || field->is_repeated()) && tokens_.Accept('[')) {
      if (!tokens_.Accept(']')) {
        do {
          Value(message, field, depth);
        } while (tokens_.Accept(','));
        tokens_.Expect(']');
      }
    } else {
      Value(message, field, depth);
    }
    if (!tokens_.Accept(';')) tokens_.Accept(',');
  }

  const FieldEntry* FieldName(const Message* message) {
    const bool may_skip = message == nullptr || options_.allow_unknown_fields;
    if (tokens_.token() == "[") {
      if (!may_skip) tokens_.Fail({"extensions and expanded Any values are not supported"});
      while (!tokens_.Accept(']')) {
        if (tokens_.kind() == Tokenizer::kEnd) tokens_.Expect(']');
        tokens_.Advance();
      }
      return nullptr;
    }
    if (tokens_.kind() != Tokenizer::kWord &&
        !(may_skip && tokens_.kind() == Tokenizer::kInteger)) {
      tokens_.FailExpecting("the name of a field");
    }
    const FieldEntry* field =
        message != nullptr ? FindByName(message->_type(), tokens_.token()) : nullptr;
    if (field == nullptr && !may_skip) {
      tokens_.Fail({message->_type().name, " has no field ", utils::Quoted(tokens_.token())});
    }
    if (field != nullptr && !field->is_repeated() && !options_.allow_overwrite)
      CheckUnset(*message, *field);
    tokens_.Advance();
    return field;
  }

  void CheckUnset(const Message& message, const FieldEntry& field) const {
    wire::ForEachField(
        message, message._type(), wire::kRepeatedFields, [&](const FieldEntry& other) {
          if (other.offset != field.offset || wire::CountValues(message, other) == 0) return;
          if (&other == &field) tokens_.Fail({field.name, " is given twice, but is not repeated"});
          tokens_.Fail({field.name, " and ", other.name, " are members of one oneof"});
        });
  }

  void Value(Message* message, const FieldEntry* field, int depth) {
    if (field == nullptr) return SkipValue(depth);
    if (field->storage == Storage::kMap) {
      const std::unique_ptr<Message> entry(wire::NewMessage(*field->map().entry));
      Block(entry.get(), depth);
      return wire::InsertMapEntry(*message, *field, *entry);
    }
    if (field->type >= Type::kMessage) {
      return Block(static_cast<Message*>(wire::MutableValue(*message, *field)), depth);
    }
    if (field->type < Type::kString) {
      const uint64_t bits = ScalarBits(*field);
      return wire::StoreBits(wire::MutableValue(*message, *field), field->width, bits);
    }
    std::string bytes = tokens_.TakeString();
    void* value = wire::MutableValue(*message, *field);
    if (field->storage == Storage::kBlob)
      return static_cast<utils::ByteSpan*>(value)->assign(std::move(bytes));
    *static_cast<std::string*>(value) = std::move(bytes);
  }

  void SkipValue(int depth) {
    if (tokens_.token() == "{" || tokens_.token() == "<") return Block(nullptr, depth);
    if (tokens_.kind() == Tokenizer::kString) {
      tokens_.TakeString();
      return;
    }
    tokens_.Accept('-');
    if (tokens_.kind() == Tokenizer::kSymbol || tokens_.kind() == Tokenizer::kEnd)
      tokens_.FailExpecting("a value");
    tokens_.Advance();
  }

  void Block(Message* message, int depth) {
    if (const int most = std::min(options_.max_depth, wire::kDeepestSupported); depth >= most) {
      tokens_.Fail({"messages nest beyond the greatest depth, ", most});
    }
    const char close = tokens_.Accept('<') ? '>' : '}';
    if (close == '}') tokens_.Expect('{');
    while (!tokens_.Accept(close)) Field(message, depth + 1);
  }

  uint64_t ScalarBits(const FieldEntry& field) {
    switch (field.type) {
      case Type::kFloat:
        return std::bit_cast<uint32_t>(static_cast<float>(Real()));
      case Type::kDouble:
        return std::bit_cast<uint64_t>(Real());
      case Type::kBool:
        return Boolean();
      case Type::kEnum:
        return Enumerator(field);
      case Type::kUint32:
      case Type::kFixed32:
        return Unsigned(UINT32_MAX);
      case Type::kUint64:
      case Type::kFixed64:
        return Unsigned(UINT64_MAX);
      default:
        return Signed(field.width == 4 ? INT32_MAX : INT64_MAX);
    }
  }

  uint64_t Unsigned(uint64_t most) {
    if (tokens_.kind() != Tokenizer::kInteger) tokens_.FailExpecting("an integer");
    std::string_view digits = tokens_.token();
    const int base = digits.size() < 2 || digits[0] != '0' ? 10 : (digits[1] | ' ') == 'x' ? 16 : 8;
    if (base == 16) digits.remove_prefix(2);
    uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ec !=
            std::errc() ||
        value > most) {
      tokens_.Fail({"the integer ", utils::Quoted(tokens_.token()), " is out of range"});
    }
    tokens_.Advance();
    return value;
  }

  uint64_t Signed(uint64_t most) {
    return tokens_.Accept('-') ? 0 - Unsigned(most + 1) : Unsigned(most);
  }

  uint64_t Boolean() {
    if (tokens_.kind() == Tokenizer::kInteger) return Unsigned(1);
    const std::string_view word = tokens_.token();
    const bool is_true = word == "true" || word == "True" || word == "t";
    if (!is_true && word != "false" && word != "False" && word != "f")
      tokens_.FailExpecting("true or false");
    tokens_.Advance();
    return is_true ? 1 : 0;
  }

  uint64_t Enumerator(const FieldEntry& field) {
    const wire::EnumTable& table = field.enumeration();
    if (tokens_.kind() != Tokenizer::kWord) {
      const auto number = static_cast<int>(Signed(INT32_MAX));
      if (field.Is(wire::kClosedEnum) && table.Find(number) == nullptr) {
        tokens_.Fail({table.name, " has no value ", number});
      }
      return static_cast<uint32_t>(number);
    }
    const wire::EnumValue* value = table.Find(tokens_.token());
    if (value == nullptr)
      tokens_.Fail({table.name, " has no value ", utils::Quoted(tokens_.token())});
    tokens_.Advance();
    return static_cast<uint32_t>(value->number);
  }

  double Real() {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const bool negative = tokens_.Accept('-');
    const std::string_view word = tokens_.token();
    const bool decimal = tokens_.kind() == Tokenizer::kInteger && (word == "0" || word[0] != '0');
    double value = 0;
    if (decimal || tokens_.kind() == Tokenizer::kReal) {
      if (std::from_chars(word.data(), word.data() + word.size(), value).ec != std::errc()) {
        const bool tiny = word.find('-') != std::string_view::npos ||
                          (word[0] < '1' && word.find_first_of("eE") == std::string_view::npos);
        value = tiny ? 0 : kInfinity;
      }
    } else if (EqualsInLowerCase(word, "inf") || EqualsInLowerCase(word, "infinity")) {
      value = kInfinity;
    } else if (EqualsInLowerCase(word, "nan")) {
      value = std::numeric_limits<double>::quiet_NaN();
    } else {
      tokens_.FailExpecting("a decimal number");
    }
    tokens_.Advance();
    return negative ? -value : value;
  }

  Tokenizer tokens_;
  const ReadOptions& options_;
};

}  // namespace

void Merge(std::string_view input, Message& message, const ReadOptions& options) {
  Reader(input, options).Run(message);
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
