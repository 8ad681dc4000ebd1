// The parser's slow paths: unknown fields, groups, maps, and the wording of faults.
#include "onnxlight/wire/parser.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Takes the floats with a tag of one byte that follow each other from `p`. Attributes do not pack
// them, and those of a tree ensemble have hundreds of thousands.
Cursor ParseFloatRun(Array& array, Arena& arena, uint32_t tag, Cursor p, Cursor end) {
  constexpr ptrdiff_t kRecordSize = 1 + sizeof(float);
  Cursor stop = p;
  while (end - stop >= kRecordSize && *stop == tag) stop += kRecordSize;
  arena.Reserve(array, static_cast<uint64_t>((stop - p) / kRecordSize), sizeof(float));
  uint32_t* const values = array.data<uint32_t>();
  uint32_t size = array.header->size;
  for (; p != stop; p += kRecordSize) std::memcpy(values + size++, p + 1, sizeof(float));
  array.header->size = size;
  return stop;
}

}  // namespace

void ThrowFault(uint64_t offset, std::initializer_list<Piece> cause) {
  throw Fault{Concat(cause), offset, {}};
}

void ThrowOverrun(uint64_t offset, const FieldEntry* field, uint64_t length, uint64_t left,
                  bool end_of_input) {
  throw Fault{Concat({end_of_input ? "truncated: " : "", "a length of ", length, " exceeds the ",
                      left, " bytes left in the ", end_of_input ? "input" : "enclosing message"}),
              offset, field != nullptr ? field->name : ""};
}

void RethrowInside(const FieldEntry& field, int index, uint64_t offset) {
  const std::string level = index < 0 ? field.name : Concat({field.name, "[", index, "]"});
  try {
    throw;
  } catch (Fault& fault) {
    fault.path = Concat({level, fault.path.empty() ? "" : ".", fault.path});
    throw;
  } catch (const OverBudget&) {
    throw Fault{kOverBudget, offset, level};
  }
}

void Parser::ThrowTooDeep(uint64_t offset) const {
  ThrowFault(offset, {"messages nest deeper than max_recursion_depth (", job_.max_depth, ")"});
}

void Parser::ThrowBadRecord(const FieldEntry* field, Cursor start, Cursor end, int depth) const {
  const Record record = ReadRecord(start, end);
  const bool end_of_input = depth == 0 && end == input_end_;
  if (record.status == Record::kBodyCut) {
    ThrowOverrun(OffsetOf(start), field, record.value, static_cast<uint64_t>(end - record.body),
                 end_of_input);
  }
  throw Fault{record.status == Record::kMalformed ? record.fault
              : end_of_input                      ? "truncated: the input ends inside a field"
                                                  : "a field runs past the end of its message",
              OffsetOf(start), field != nullptr ? field->name : ""};
}

Cursor Parser::ParseRare(Message& message, const MessageTable& table, Cursor start, Cursor end,
                         int depth, uint32_t end_tag) {
  const Record record = ReadRecord(start, end);
  uint64_t tag = 0;
  const Cursor after_tag = ReadLongVarint(start, end, tag, kLongestTag);
  if (after_tag != nullptr && (record.tag == 0 || record.wire_type() == kGroupEnd)) {
    const bool stops = depth == 0 && job_.stops_at_end_tag;
    if (stops) {
      job_.stopped = true;
      job_.stop_tag = record.tag;
    }
    if (stops || (end_tag != 0 && record.tag == end_tag)) {
      group_end_ = after_tag;
      return nullptr;
    }
  }
  const FieldEntry* field = table.Find(record.number());
  if (record.status != Record::kWhole) ThrowBadRecord(field, start, end, depth);
  if (field == nullptr) return KeepUnknown(message, start, end, depth);

  if (field->type == Type::kGroup && record.tag == field->tag) {
    const int index = field->is_repeated() ? CountValues(message, *field) : -1;
    return ParseChild(OpenChild(message, table, *field), *field, index, record.end, end, depth);
  }
  if (field->type < Type::kString && record.wire_type() == WireTypeOf(field->type)) {
    StoreScalar(message, table, *field, record.value);
    if (field->is_repeated() && record.wire_type() == kFixed32 && record.tag < 0x80) {
      return ParseFloatRun(SlotAs<Array>(message, *field), arena_, record.tag, record.end, end);
    }
  } else if (field->storage == Storage::kRepeatedScalar && record.wire_type() == kDelimited) {
    ParsePacked(message, *field, record.body, record.end);
  } else {
    return KeepUnknown(message, start, end, depth);
  }
  return record.end;
}

// Writes the field anew, with its varints shortened, as libprotobuf does.
Cursor Parser::KeepUnknown(Message& message, Cursor start, Cursor end, int depth) {
  if (!Internals::HasUnknown(message)) arena_.Charge(2 * sizeof(std::string));
  std::string& unknown = *message.mutable_unknown_fields();
  std::vector<uint32_t> open_groups;
  do {
    const Record record = ReadRecord(start, end);
    if (record.status != Record::kWhole) ThrowBadRecord(nullptr, start, end, depth);
    arena_.Charge(2 * static_cast<uint64_t>(record.end - start));
    AppendVarint(unknown, record.tag);
    const WireType type = record.wire_type();
    if (type == kVarint || type == kDelimited) AppendVarint(unknown, record.value);
    if (type != kVarint) {
      unknown.append(reinterpret_cast<const char*>(record.body),
                     static_cast<size_t>(record.end - record.body));
    }
    if (type == kGroupStart) {
      open_groups.push_back(record.number());
      CheckDepth(depth + static_cast<int>(open_groups.size()), OffsetOf(start));
    } else if (type == kGroupEnd) {
      if (open_groups.empty() || open_groups.back() != record.number()) {
        ThrowFault(OffsetOf(start), {"group ", record.number(), " ends, but is not open"});
      }
      open_groups.pop_back();
    }
    start = record.end;
  } while (!open_groups.empty());
  return start;
}

void Parser::KeepUnknownEnum(Message& message, const FieldEntry& field, uint64_t value) {
  arena_.Charge(2 * sizeof(std::string));
  std::string& unknown = *message.mutable_unknown_fields();
  AppendVarint(unknown, field.number() << 3 | kVarint);
  AppendVarint(unknown, value);
}

void Parser::ParseMapEntry(Message& message, const FieldEntry& field, Cursor p, Cursor end,
                           int depth) {
  const MessageTable& type = *field.map().entry;
  const FieldEntry& value = type.fields[1];
  arena_.Charge(128 + (value.storage == Storage::kMessage ? value.message().size : 0));
  const std::unique_ptr<Message> entry(NewMessage(type));
  ParseChild(*entry, field, -1, p, end, depth);
  if (!field.Is(kClosedEnum) ||
      value.enumeration().Find(Access<int>::Get(MutableValue(*entry, value))) != nullptr) {
    return InsertMapEntry(message, field, *entry);
  }
  MutableValue(*entry, type.fields[0]);
  entry->DiscardUnknownFields();
  std::string& unknown = *message.mutable_unknown_fields();
  AppendVarint(unknown, field.tag);
  const Serializer serializer(*entry);
  AppendVarint(unknown, serializer.size());
  serializer.AppendTo(unknown);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
