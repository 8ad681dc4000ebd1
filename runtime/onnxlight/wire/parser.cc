// The loop over fields, with the cases that make up nearly all of a model.
#include "onnxlight/wire/parser.h"

#include <algorithm>
#include <utility>

#include "onnxlight/system/utf8.h"

// For the parts of a recursive function. Unoptimized, each would add its own variables to the
// frame.
#ifdef __OPTIMIZE__
#define ONNX_LIGHT_INLINE_IF_OPTIMIZED ONNX_LIGHT_ALWAYS_INLINE
#else
#define ONNX_LIGHT_INLINE_IF_OPTIMIZED inline
#endif

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr ptrdiff_t kShortestParallelRun = 128 << 10;
// Numbers that are not packed are mostly shapes.
constexpr size_t kUsualRank = 4;

// A member of a oneof takes a short way only while there is no other to free.
ONNX_LIGHT_ALWAYS_INLINE bool MayHaveRival(const Message& message, const FieldEntry& field) {
  return field.Is(kInOneof) && *Internals::Bits(message) != 0;
}

// For a field at `start` with a tag of one byte, and at least one byte more: finds what its length
// counts. Returns false if that is not there, or if the length has over two bytes.
ONNX_LIGHT_ALWAYS_INLINE bool FindShortBody(Cursor start, Cursor end, Cursor& body, size_t& size) {
  size = start[1];
  body = start + 2;
  if (size >= 0x80) [[unlikely]] {
    if (body == end) return false;
    const size_t high = *body++;
    if (high >= 0x80) return false;
    size += (high << 7) - 0x80;
  }
  return size <= static_cast<size_t>(end - body);
}

ONNX_LIGHT_ALWAYS_INLINE bool Continues(Cursor p, Cursor end, uint32_t tag) {
  return end - p >= 2 && *p == tag;
}

// Counts the element that ends at `p`, and some of those that follow. Most repeated fields are
// short, and an exact fit for them saves more than the look ahead costs.
ONNX_LIGHT_ALWAYS_INLINE size_t CountRun(Cursor p, Cursor end, uint32_t tag) {
  constexpr size_t kFarthest = 16;
  size_t count = 1;
  for (size_t size = 0; Continues(p, end, tag) && FindShortBody(p, end, p, size); p += size) {
    if (++count == kFarthest) break;
  }
  return count;
}

template <class T>
ONNX_LIGHT_ALWAYS_INLINE void AppendInRoom(Array& array, T element) {
  ArrayHeader* const header = array.header;
  reinterpret_cast<T*>(header + 1)[header->size++] = element;
}

// Most enums count from 0, so that a value is its own index.
ONNX_LIGHT_ALWAYS_INLINE bool IsListedAtItsIndex(const EnumTable& listed, uint64_t value) {
  return value < listed.count && listed.values[value].number == static_cast<int>(value);
}

// The short way for a number or an enum; see Parser::ParseOnRoute.
template <Route kRoute>
ONNX_LIGHT_INLINE_IF_OPTIMIZED bool ParseNumber(Message& message, const FieldEntry& field,
                                                uint32_t bit, Cursor& p, Cursor end) {
  if (MayHaveRival(message, field)) [[unlikely]]
    return false;
  Cursor next = p + 1;
  // The tags of the numbers 16 to 31 have a second byte, which is 1.
  if (kRoute == Route::kEnum && field.tag >= 0x80 && *next++ != 1) return false;
  uint64_t value = 0;
  next = ReadVarint(next, end, value);
  if (next == nullptr) [[unlikely]]
    return false;
  if (kRoute == Route::kEnum && !IsListedAtItsIndex(field.enumeration(), value)) return false;
  StoreBits(SlotOf(message, field), kRoute == Route::kInt64 ? 8 : 4, value);
  *Internals::Bits(message) |= bit;
  p = next;
  return true;
}

std::string_view View(Cursor p, Cursor end) {
  return {reinterpret_cast<const char*>(p), static_cast<size_t>(end - p)};
}

}  // namespace

ParseJob::ParseJob(const ParseOptions& parse_options)
    : options(parse_options),
      max_depth(std::min(options.max_recursion_depth, kDeepestSupported)),
      budget(options.max_memory_bytes),
      transfer(options) {}

Parser::Parser(ParseJob& job, uint64_t input_size)
    : job_(job),
      arena_(static_cast<size_t>(std::min<uint64_t>(input_size, 400)) * 16,
             job.options.max_memory_bytes > 0 ? &job.budget : nullptr),
      max_depth_(job.max_depth),
      may_fork_(job.transfer.threads() > 1) {}

size_t Parser::Merge(Message& message, std::string_view bytes, uint64_t offset, int depth,
                     bool ends_input) {
  base_ = reinterpret_cast<Cursor>(bytes.data());
  base_offset_ = offset;
  serial_until_ = base_;
  const Cursor end = base_ + bytes.size();
  padded_until_ = end - std::min(bytes.size(), Arena::kPadding);
  input_end_ = ends_input ? end : nullptr;
  return static_cast<size_t>(ParseFields(message, message._type(), base_, end, depth) - base_);
}

Message& Parser::OpenChild(Message& message, const MessageTable& table, const FieldEntry& field) {
  if (field.storage == Storage::kRepeatedMessage) {
    auto& array = SlotAs<Array>(message, field);
    arena_.Reserve(array, 1, sizeof(void*));
    Message* child = arena_.NewMessage(field.message());
    return *(array.data<Message*>()[array.header->size++] = child);
  }
  Select(message, table, field);
  auto& child = SlotAs<Message*>(message, field);
  if (child == nullptr) child = arena_.NewMessage(field.message());
  SetBit(message, table.IndexOf(field));
  return *child;
}

void Parser::StoreScalar(Message& message, const MessageTable& table, const FieldEntry& field,
                         uint64_t value) {
  if (field.Is(kClosedEnum) && field.enumeration().Find(static_cast<int>(value)) == nullptr) {
    return KeepUnknownEnum(message, field, value);
  }
  if (WireTypeOf(field.type) == kVarint) value = DecodeVarint(field.type, value);
  if (field.storage == Storage::kScalar) {
    Select(message, table, field);
    StoreBits(SlotOf(message, field), field.width, value);
    return SetBit(message, table.IndexOf(field));
  }
  auto& array = SlotAs<Array>(message, field);
  arena_.Reserve(array, array.header == nullptr ? kUsualRank : 1, field.width);
  StoreBits(array.data<char>() + size_t{array.header->size++} * field.width, field.width, value);
}

Cursor Parser::ParseChild(Message& child, const FieldEntry& field, int index, Cursor p, Cursor end,
                          int depth) {
  try {
    CheckDepth(depth + 1, OffsetOf(p));
    if (field.type != Type::kGroup) return ParseFields(child, child._type(), p, end, depth + 1);
    while (p != nullptr) {
      if (p == end) ThrowFault(OffsetOf(p), {"a group is not closed"});
      p = ParseField(child, child._type(), p, end, depth + 1, field.tag + 1);
    }
    return group_end_;
  } catch (...) {
    RethrowInside(field, index, OffsetOf(p));
  }
}

ONNX_LIGHT_ALWAYS_INLINE void* Parser::NewString(Cursor p, Cursor end) {
  if (end > padded_until_) [[unlikely]]
    return arena_.NewString(View(p, end));
  return arena_.NewPaddedString(reinterpret_cast<const char*>(p), static_cast<size_t>(end - p));
}

ONNX_LIGHT_INLINE_IF_OPTIMIZED bool Parser::ParseFirstString(Message& message,
                                                             const FieldEntry& field, uint32_t bit,
                                                             Cursor& p, Cursor end) {
  void*& slot = SlotAs<void*>(message, field);
  Cursor body = nullptr;
  size_t size = 0;
  if (MayHaveRival(message, field) || slot != nullptr || !FindShortBody(p, end, body, size))
      [[unlikely]] {
    return false;
  }
  slot = NewString(body, body + size);
  *Internals::Bits(message) |= bit;
  p = body + size;
  return true;
}

ONNX_LIGHT_INLINE_IF_OPTIMIZED bool Parser::ParseFirstChild(Message& message,
                                                            const FieldEntry& field, uint32_t bit,
                                                            Cursor& p, Cursor end, int depth) {
  void*& slot = SlotAs<void*>(message, field);
  Cursor body = nullptr;
  size_t size = 0;
  if (MayHaveRival(message, field) || slot != nullptr || !FindShortBody(p, end, body, size) ||
      depth >= max_depth_) [[unlikely]] {
    return false;
  }
  Message* const child = arena_.NewMessage(field.message());
  slot = child;
  *Internals::Bits(message) |= bit;
  try {
    p = ParseFields(*child, field.message(), body, body + size, depth + 1);
  } catch (...) {
    RethrowInside(field, -1, OffsetOf(p));
  }
  return true;
}

template <Route kRoute>
ONNX_LIGHT_INLINE_IF_OPTIMIZED bool Parser::ParseRun(Array& array, const FieldEntry& field,
                                                     Cursor& p, Cursor end, int depth) {
  // ParseField reports a message that is too deep, and shares a long run among threads.
  if (kRoute == Route::kChildren &&
      (depth >= max_depth_ || (may_fork_ && end - p >= kShortestParallelRun))) [[unlikely]] {
    return false;
  }
  size_t room = 0;  // For elements, in the array.
  do {
    Cursor body = nullptr;
    size_t size = 0;
    if (!FindShortBody(p, end, body, size)) [[unlikely]]
      return false;
    const Cursor stop = body + size;
    if (room == 0) {
      if (array.header == nullptr) [[likely]] {
        room = CountRun(stop, end, field.tag);
        arena_.StartArray(array, room, sizeof(void*));
      } else {
        arena_.Reserve(array, 1, sizeof(void*));
        room = array.header->capacity() - array.header->size;
      }
    }
    --room;
    if constexpr (kRoute == Route::kStrings) {
      AppendInRoom<void*>(array, NewString(body, stop));
      p = stop;
    } else {
      Message* const child = arena_.NewMessage(field.message());
      AppendInRoom(array, child);
      try {
        p = ParseFields(*child, field.message(), body, stop, depth + 1);
      } catch (...) {
        RethrowInside(field, array.size() - 1, OffsetOf(p));
      }
    }
  } while (Continues(p, end, field.tag));
  return true;
}

ONNX_LIGHT_INLINE_IF_OPTIMIZED bool Parser::ParseInt64Run(Array& array, uint32_t tag, Cursor& p,
                                                          Cursor end) {
  do {
    uint64_t value = 0;
    const Cursor next = ReadVarint(p + 1, end, value);
    if (next == nullptr) return false;
    if (array.size() == array.capacity()) {
      arena_.Reserve(array, array.header == nullptr ? kUsualRank : 1, sizeof value);
    }
    AppendInRoom(array, value);
    p = next;
  } while (Continues(p, end, tag));
  return true;
}

ONNX_LIGHT_INLINE_IF_OPTIMIZED bool Parser::ParseOnRoute(Message& message, const FieldEntry& field,
                                                         uint32_t bit, Cursor& p, Cursor end,
                                                         int depth) {
  switch (field.route) {
    case Route::kEnum:
      return ParseNumber<Route::kEnum>(message, field, bit, p, end);
    case Route::kString:
      return ParseFirstString(message, field, bit, p, end);
    case Route::kChild:
      return ParseFirstChild(message, field, bit, p, end, depth);
    case Route::kInt32:
      return ParseNumber<Route::kInt32>(message, field, bit, p, end);
    case Route::kInt64:
      return ParseNumber<Route::kInt64>(message, field, bit, p, end);
    case Route::kStrings:
      return ParseRun<Route::kStrings>(SlotAs<Array>(message, field), field, p, end, depth);
    case Route::kChildren:
      return ParseRun<Route::kChildren>(SlotAs<Array>(message, field), field, p, end, depth);
    case Route::kInt64s:
      return ParseInt64Run(SlotAs<Array>(message, field), field.tag, p, end);
    case Route::kOther:
      return false;
    default:
      ONNX_LIGHT_UNREACHABLE();
  }
}

Cursor Parser::ParseFields(Message& message, const MessageTable& table, Cursor p, const Cursor end,
                           int depth) {
  while (p != end) {
    const uint32_t tag = *p;
    const uint32_t place = table.by_number[tag >> 3];  // The field's index plus one.
    if (place != 0 && p + 1 != end) [[likely]] {
      const FieldEntry& field = table.fields[place - 1];
      if (field.tag == tag && ParseOnRoute(message, field, 1U << (place - 1), p, end, depth))
          [[likely]]
        continue;
    }
    p = ParseField(message, table, p, end, depth, 0);
    if (p == nullptr) return group_end_;
  }
  return p;
}

ONNX_LIGHT_NOINLINE Cursor Parser::ParseField(Message& message, const MessageTable& table,
                                              const Cursor start, Cursor end, int depth,
                                              uint32_t end_tag) {
  uint64_t tag = 0;
  Cursor p = ReadLongVarint(start, end, tag, kLongestTag);
  const FieldEntry* const field =
      p != nullptr ? table.Find(static_cast<uint32_t>(tag) >> 3) : nullptr;
  if (field == nullptr || field->tag != static_cast<uint32_t>(tag) ||
      ((tag & 7) != kVarint && (tag & 7) != kDelimited)) {
    return ParseRare(message, table, start, end, depth, end_tag);
  }
  if ((tag & 7) == kVarint) {
    uint64_t value = 0;
    p = ReadVarint(p, end, value);
    if (p == nullptr) ThrowBadRecord(field, start, end, depth);
    StoreScalar(message, table, *field, value);
    return p;
  }
  const Cursor stop = ReadBody(p, end);
  if (stop == nullptr) ThrowBadRecord(field, start, end, depth);
  if (field->Is(kUtf8) && !IsUtf8(View(p, stop))) {
    throw Fault{"a string is not valid UTF-8", OffsetOf(p), field->name};
  }
  switch (field->storage) {
    case Storage::kString:
      Select(message, table, *field);
      if (void*& text = SlotAs<void*>(message, *field); text == nullptr) {
        text = arena_.NewString(View(p, stop));
      } else {
        arena_.Charge(static_cast<uint64_t>(stop - p));
        StringArg(View(p, stop)).AssignTo(*StringAt(text));
      }
      SetBit(message, table.IndexOf(*field));
      break;
    case Storage::kRepeatedString: {
      auto& array = SlotAs<Array>(message, *field);
      arena_.Reserve(array, 1, sizeof(void*));
      array.data<void*>()[array.size()] = arena_.NewString(View(p, stop));
      ++array.header->size;
      break;
    }
    case Storage::kRepeatedMessage:
      if (may_fork_ && end - start >= kShortestParallelRun && start >= serial_until_ &&
          ParseRunInParallel(SlotAs<Array>(message, *field), *field, start, end, depth,
                             serial_until_)) {
        return serial_until_;
      }
      [[fallthrough]];
    case Storage::kMessage: {
      const int index = field->is_repeated() ? SlotAs<Array>(message, *field).size() : -1;
      // A run that was too short to share may still have a long one inside.
      const Cursor outer_run = std::exchange(serial_until_, p);
      ParseChild(OpenChild(message, table, *field), *field, index, p, stop, depth);
      serial_until_ = outer_run;
      break;
    }
    case Storage::kBlob:
      ParseBlob(message, *field, p, stop);
      break;
    case Storage::kMap:
      ParseMapEntry(message, *field, p, stop, depth);
      break;
    default:
      ParsePacked(message, *field, p, stop);
  }
  return stop;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
