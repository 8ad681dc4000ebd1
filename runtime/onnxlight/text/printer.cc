#include <charconv>
#include <cmath>
#include <cstdio>
#include <limits>
#include <memory>
#include <utility>

#include "onnxlight/reflection/notes.h"
#include "onnxlight/reflection/schema_facts.h"
#include "onnxlight/system/decimal.h"
#include "onnxlight/system/error.h"
#include "onnxlight/text/any.h"
#include "onnxlight/text/field_name.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/record.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace text {
namespace {

using wire::Access;
using wire::Concat;
using wire::FieldEntry;
using wire::Record;
using wire::Type;

// With few digits if they give the value back, or else with all that can matter.
template <class Real>
std::string RealText(Real value) {
  if (std::isnan(value)) return "nan";
  char digits[32];
  const auto print = [&](int precision) {
    return std::to_chars(digits, std::end(digits), value, std::chars_format::general, precision)
        .ptr;
  };
  char* end = print(std::numeric_limits<Real>::digits10);
  Real read_back = 0;
  wire::ReadDecimal({digits, static_cast<size_t>(end - digits)}, read_back);
  // protoc takes the range error of strtof on a subnormal for a failure.
  const bool subnormal_float = sizeof(Real) == 4 && std::fpclassify(value) == FP_SUBNORMAL;
  if (read_back != value || subnormal_float) end = print(std::numeric_limits<Real>::max_digits10);
  return {digits, end};
}

std::string HexText(uint64_t value, size_t width) {
  char digits[16];
  const std::string text(digits, std::to_chars(digits, std::end(digits), value, 16).ptr);
  return "0x" + std::string(width - text.size(), '0') + text;
}

// Whether the bytes are fields, with groups that match and nest no deeper than `depth`.
bool AreFields(wire::Cursor p, wire::Cursor end, int depth) {
  std::vector<uint32_t> open;
  while (p != end) {
    const Record record = wire::ReadRecord(p, end, true);
    if (record.status != Record::kWhole) return false;
    if (record.wire_type() == wire::kGroupStart) open.push_back(record.number());
    if (record.wire_type() == wire::kGroupEnd) {
      if (open.empty() || open.back() != record.number()) return false;
      open.pop_back();
    }
    if (static_cast<int>(open.size()) > depth) return false;
    p = record.end;
  }
  return open.empty();
}

class Printer {
 public:
  Printer(const PrintOptions& options, utils::FunctionRef<void(std::string_view)> write)
      : options_(options), write_(write), level_(options.indent_level) {}

  void WholeMessage(const Message& message) {
    Fields(message);
    write_(out_);
  }

  void WholeValue(const FieldEntry& field, const void* value) {
    Value(field, value);
    write_(out_);
  }

 private:
  void Fields(const Message& message) {
    if (options_.expand_any && IsAny(message._type()) && AnyPayload(message)) return;
    if (!options_.schema_order || !FieldsInSchemaOrder(message)) {
      wire::ForEachField(message, message._type(), wire::kRepeatedFields,
                         [&](const FieldEntry& field) { Values(message, field); });
    }
    if (options_.hide_unknown_fields) return;
    constexpr int kGuessedLevels = 10;
    const auto unknown = reinterpret_cast<wire::Cursor>(message.unknown_fields().data());
    Unknown(unknown, unknown + message.unknown_fields().size(), kGuessedLevels);
  }

  // False, with nothing written, where that is the order of their numbers.
  bool FieldsInSchemaOrder(const Message& message) {
    bool written = false;
    for (const wire::Note& note : wire::Notes(message._type())) {
      if (note.kind != wire::Note::kNextField) continue;
      Values(message, *message._type().Find(static_cast<uint32_t>(note.number)));
      written = true;
    }
    return written;
  }

  // False, with nothing written, for a payload that must stay bytes.
  bool AnyPayload(const Message& any) {
    // Each open one holds a copy of all within it, and may be 100 messages deep.
    constexpr int kMostOpenAnys = 8;
    const auto bytes_of = [&](const FieldEntry& field) {
      if (wire::CountValues(any, field) == 0) return std::string_view();
      return wire::BytesOf(field, wire::ValueAt(any, field));
    };
    const std::string_view url = bytes_of(any._type().fields[0]);
    const wire::MessageTable* type = wire::FindMessageTable(TypeOfUrl(url));
    if (type == nullptr || open_anys_ == kMostOpenAnys) return false;
    const std::unique_ptr<Message> payload(wire::NewMessage(*type));
    if (!payload->ParseFromString(bytes_of(any._type().fields[1]))) return false;
    Open(Concat({"[", url, "]"}));
    ++open_anys_;
    Fields(*payload);
    --open_anys_;
    Close();
    return true;
  }

  void Values(const Message& message, const FieldEntry& field) {
    if (field.storage == wire::Storage::kMap)
      return MapEntries(field, wire::SlotOf(message, field));
    const int count = wire::CountValues(message, field);
    if (field.storage == wire::Storage::kRepeatedScalar) return Scalars(message, field, count);
    for (int i = 0; i < count; ++i) Field(field, wire::ValueAt(message, field, i));
  }

  void Field(const FieldEntry& field, const void* value) {
    if (field.type >= Type::kMessage) {
      Open(field);
      Value(field, value);
      return Close();
    }
    Start(field);
    if (field.type == Type::kBytes && IsCut(wire::BytesOf(field, value))) {
      return BytesLine(wire::BytesOf(field, value));
    }
    Value(field, value);
    EndLine();
  }

  void Value(const FieldEntry& field, const void* value) {
    if (field.type >= Type::kMessage) return Fields(*static_cast<const Message*>(value));
    if (field.type < Type::kString) {
      out_ += ScalarText(field, value);
      return;
    }
    std::string_view bytes = wire::BytesOf(field, value);
    const int64_t most = options_.truncate_after;
    const bool truncated = most > 0 && std::cmp_greater(bytes.size(), most);
    if (truncated) bytes = bytes.substr(0, static_cast<size_t>(most));
    Quote(bytes, field.type == Type::kString && options_.keep_utf8,
          truncated ? "...<truncated>..." : "");
  }

  void Scalars(const Message& message, const FieldEntry& field, int count) {
    int shown = count;
    if (options_.longest_repeated != 0 && static_cast<size_t>(count) > options_.longest_repeated) {
      shown = static_cast<int>(options_.longest_repeated);
    }
    for (int i = 0; i < shown; ++i) {
      if (i == 0 || !options_.short_repeated) Start(field);
      if (options_.short_repeated) out_ += i == 0 ? "[" : ", ";
      out_ += ScalarText(field, wire::ValueAt(message, field, i));
      if (options_.short_repeated && i + 1 < shown) continue;
      if (options_.short_repeated) out_ += ']';
      if (i + 1 == shown && shown < count) return EndCutLine(static_cast<size_t>(count), "values");
      EndLine();
    }
  }

  void MapEntries(const FieldEntry& field, const void* map) {
    field.map().for_each(map, [&](const void* key, void* value) {
      Open(field);
      Field(field.map().entry->fields[0], key);
      Field(field.map().entry->fields[1], value);
      Close();
    });
  }

  // Bytes that could be a message are shown as one, while `levels` lasts.
  void Unknown(wire::Cursor p, wire::Cursor end, int levels) {
    while (p != end) {
      const Record record = wire::ReadRecord(p, end, true);
      if (record.status != Record::kWhole) return;
      p = record.end;
      const std::string name = Concat({record.number()});
      const wire::WireType type = record.wire_type();
      if (type == wire::kGroupStart) {
        Open(name);
        --levels;
      } else if (type == wire::kGroupEnd) {
        Close();
        ++levels;
      } else if (type != wire::kDelimited) {
        Start(name);
        out_ += type == wire::kVarint ? Concat({record.value})
                                      : HexText(record.value, type == wire::kFixed32 ? 8 : 16);
        EndLine();
      } else if (record.value != 0 && levels > 0 && AreFields(record.body, p, levels)) {
        Open(name);
        Unknown(record.body, p, levels - 1);
        Close();
      } else {
        Start(name);
        BytesLine({reinterpret_cast<const char*>(record.body), static_cast<size_t>(record.value)});
      }
    }
  }

  bool IsCut(std::string_view bytes) const {
    return options_.longest_bytes != 0 && bytes.size() > options_.longest_bytes;
  }

  void BytesLine(std::string_view bytes) {
    Quote(IsCut(bytes) ? bytes.substr(0, options_.longest_bytes) : bytes, false, "");
    if (IsCut(bytes)) return EndCutLine(bytes.size(), "bytes");
    EndLine();
  }

  void Quote(std::string_view bytes, bool keep_high_bytes, std::string_view ending) {
    constexpr std::string_view kSpecial = "\n\r\t\"'\\";
    constexpr std::string_view kEscapes = "nrt\"'\\";
    out_ += '"';
    for (const char c : bytes) {
      const auto byte = static_cast<uint8_t>(c);
      if (const size_t special = kSpecial.find(c); special != std::string_view::npos) {
        out_ += {'\\', kEscapes[special]};
      } else if (byte < ' ' || byte == 127 || (byte > 127 && !keep_high_bytes)) {
        out_ += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
                 static_cast<char>('0' + byte % 8)};
      } else {
        out_ += c;
      }
      FlushIfFull();
    }
    out_.append(ending) += '"';
  }

  void Indent() {
    if (!options_.single_line && level_ > 0) out_.append(2 * static_cast<size_t>(level_), ' ');
  }
  void Start(const FieldEntry& field) {
    if (options_.field_numbers) return Start(Concat({field.number()}));
    Start(field.name);
  }
  void Open(const FieldEntry& field) {
    if (options_.field_numbers) return Open(Concat({field.number()}));
    Open(NameInText(field));
  }
  void Start(std::string_view name) {
    Indent();
    out_.append(name).append(": ");
  }
  void Open(std::string_view name) {
    Indent();
    out_.append(name).append(" {");
    EndLine();
    ++level_;
  }
  void Close() {
    --level_;
    Indent();
    out_ += '}';
    EndLine();
  }
  void EndLine() {
    out_ += options_.single_line ? ' ' : '\n';
    FlushIfFull();
  }
  // The dots keep a shortened text from being read back as if it were whole.
  void EndCutLine(size_t total, const char* unit) {
    out_ += Concat({" ...  # ", total, " ", unit, " in all\n"});
  }
  void FlushIfFull() {
    if (out_.size() < (size_t{64} << 10)) return;
    write_(out_);
    out_.clear();
  }

  const PrintOptions& options_;
  utils::FunctionRef<void(std::string_view)> write_;
  int level_;
  int open_anys_ = 0;
  std::string out_;
};

}  // namespace

std::string ScalarText(const FieldEntry& field, const void* value) {
  switch (field.type) {
    case Type::kFloat:
      return RealText(Access<float>::Get(value));
    case Type::kDouble:
      return RealText(Access<double>::Get(value));
    case Type::kBool:
      return Access<bool>::Get(value) ? "true" : "false";
    case Type::kEnum:
      if (const wire::EnumValue* known = field.enumeration().Find(Access<int>::Get(value))) {
        return known->name;
      }
      [[fallthrough]];
    case Type::kInt32:
    case Type::kSint32:
    case Type::kSfixed32:
      return Concat({Access<int32_t>::Get(value)});
    case Type::kInt64:
    case Type::kSint64:
    case Type::kSfixed64:
      return Concat({Access<int64_t>::Get(value)});
    default:
      return Concat({wire::LoadBits(value, field.width)});
  }
}

void Print(const Message& message, const PrintOptions& options,
           utils::FunctionRef<void(std::string_view)> write) {
  Printer(options, write).WholeMessage(message);
}

std::string ToString(const Message& message, const PrintOptions& options) {
  std::string text;
  Print(message, options, [&](std::string_view piece) { text += piece; });
  return text;
}

std::string ValueText(const FieldEntry& field, const void* value, const PrintOptions& options) {
  std::string text;
  const auto append = [&](std::string_view piece) { text += piece; };
  Printer(options, append).WholeValue(field, value);
  return text;
}

}  // namespace text

std::string MessageLite::DebugString() const { return text::ToString(*this, {.expand_any = true}); }

std::string MessageLite::ShortDebugString() const {
  std::string line = text::ToString(*this, {.single_line = true, .expand_any = true});
  if (!line.empty()) line.pop_back();
  return line;
}

std::string MessageLite::Utf8DebugString() const {
  return text::ToString(*this, {.keep_utf8 = true, .expand_any = true});
}

void MessageLite::PrintDebugString() const {
  static_cast<void>(std::fputs(DebugString().c_str(), stdout));
}

}  // namespace ONNX_LIGHT_NAMESPACE
