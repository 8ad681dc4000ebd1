// The loop over fields, with the cases that make up nearly all of a model.
#include "onnxlight/wire/parser.h"

#include <algorithm>
#include <utility>

#include "onnxlight/system/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr ptrdiff_t kShortestParallelRun = 128 << 10;

ONNX_LIGHT_ALWAYS_INLINE Cursor ReadVarint(Cursor p, Cursor end, uint64_t& value) {
  if (p != end && *p < 0x80) [[likely]] {
    value = *p;
    return p + 1;
  }
  return ReadLongVarint(p, end, value);
}

// Moves `p` past a length and returns the end of what it counts, or null if that is not there.
ONNX_LIGHT_ALWAYS_INLINE Cursor ReadBody(Cursor& p, Cursor end) {
  uint64_t length = 0;
  if (p != end && *p < 0x80) [[likely]] {
    length = *p++;
  } else if (p = ReadLength(p, end, length); p == nullptr) {
    return nullptr;
  }
  return length <= static_cast<uint64_t>(end - p) ? p + length : nullptr;
}

// `tag` is the first byte of one. A member of a oneof qualifies only while there is no other to
// free.
ONNX_LIGHT_ALWAYS_INLINE bool IsOnRoute(const Message& message, const FieldEntry& field,
                                        uint32_t tag) {
  return field.tag == tag && field.route != Route::kOther &&
         (!field.Is(kInOneof) || *Internals::Bits(message) == 0);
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
  arena_.Reserve(array, array.header == nullptr ? 4 : 1, field.width);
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

ONNX_LIGHT_ALWAYS_INLINE Cursor Parser::ParseOnRoute(Message& message, const FieldEntry& field,
                                                     uint32_t bit, Cursor p, Cursor end,
                                                     int depth) {
  const Cursor start = p - 1;
  uint32_t& bits = *Internals::Bits(message);
  void* const slot = SlotOf(message, field);
  const Route route = field.route;
  if (route == Route::kInt32 || route == Route::kInt64) {
    uint64_t value = 0;
    p = ReadVarint(p, end, value);
    if (p == nullptr) return nullptr;
    StoreBits(slot, route == Route::kInt32 ? 4 : 8, value);
    bits |= bit;
    return p;
  }
  const Cursor stop = ReadBody(p, end);
  if (stop == nullptr) return nullptr;

  // Where the new string or message goes. It counts as there only once it has been made.
  const bool is_singular = route == Route::kString || route == Route::kChild;
  auto& array = *static_cast<Array*>(slot);
  void** place = static_cast<void**>(slot);
  if (is_singular) {
    if (*place != nullptr) return nullptr;
  } else {
    if (may_fork_ && end - p >= kShortestParallelRun) return nullptr;
    if (array.header == nullptr || array.header->size == array.header->capacity()) {
      ReserveRun(array, stop, end, field.tag);
    }
    place = array.data<void*>() + array.header->size;
  }
  const auto keep = [&](void* made) {
    *place = made;
    if (is_singular) {
      bits |= bit;
    } else {
      ++array.header->size;
    }
  };

  if (route == Route::kString || route == Route::kStrings) {
    keep(arena_.NewString(View(p, stop)));
    return stop;
  }
  if (depth >= max_depth_) return nullptr;
  Message* child = arena_.NewMessage(field.message());
  keep(child);
  try {
    return ParseFields(*child, field.message(), p, stop, depth + 1);
  } catch (...) {
    RethrowInside(field, is_singular ? -1 : array.size() - 1, OffsetOf(start));
  }
}

Cursor Parser::ParseFields(Message& message, const MessageTable& table, Cursor p, const Cursor end,
                           int depth) {
  while (p != end) {
    const uint32_t tag = *p;
    const uint32_t place = table.by_number[tag >> 3];  // The field's index plus one.
    Cursor next = nullptr;
    if (place != 0 && IsOnRoute(message, table.fields[place - 1], tag)) [[likely]] {
      next = ParseOnRoute(message, table.fields[place - 1], 1U << (place - 1), p + 1, end, depth);
    }
    if (next == nullptr) [[unlikely]] {
      next = ParseField(message, table, p, end, depth, 0);
      if (next == nullptr) return group_end_;
    }
    p = next;
  }
  return p;
}

// Makes room for the element that ends at `p`. Most repeated fields are short, and an exact fit for
// them saves more than the look ahead costs.
void Parser::ReserveRun(Array& array, Cursor p, Cursor end, uint32_t tag) {
  size_t count = 1;
  for (; count < 16 && p != nullptr && p != end && *p == tag; ++count) p = ReadBody(++p, end);
  arena_.Reserve(array, count, sizeof(void*));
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

ONNX_LIGHT_COLD bool Parser::ParseRunInParallel(Array& array, const FieldEntry& field, Cursor start,
                                                Cursor end, int depth, Cursor& run_end) {
  // A batch is the elements from `first` in the array, whose records start at `start`.
  struct Batch {
    Cursor start;
    uint32_t first;
  };
  constexpr ptrdiff_t kBatchSize = 64 << 10;
  const auto old_size = static_cast<uint32_t>(array.size());
  std::vector<Batch> batches{{start, old_size}};
  uint64_t size = old_size;
  for (run_end = start; run_end != end && size < INT32_MAX; ++size) {
    const Record record = ReadRecord(run_end, end);
    if (record.status != Record::kWhole || record.tag != field.tag) break;
    if (run_end - batches.back().start >= kBatchSize) {
      batches.push_back({run_end, static_cast<uint32_t>(size)});
    }
    run_end = record.end;
  }
  if (batches.size() < 2 || !job_.options.AllowsWorkers(static_cast<uint64_t>(run_end - start))) {
    return false;
  }
  batches.push_back({run_end, static_cast<uint32_t>(size)});

  arena_.Reserve(array, size - old_size, sizeof(void*));
  Message** const elements = array.data<Message*>();
  std::fill(elements + old_size, elements + size, nullptr);
  helpers_.resize(static_cast<size_t>(job_.transfer.threads()));
  const auto parse_batch = [&](size_t index, int thread) {
    std::unique_ptr<Parser>& helper = helpers_[static_cast<size_t>(thread)];
    if (!helper) helper = std::make_unique<Parser>(job_, kBatchSize);
    helper->may_fork_ = false;
    helper->base_ = base_;
    helper->base_offset_ = base_offset_;
    Cursor p = batches[index].start;
    for (uint32_t i = batches[index].first; i < batches[index + 1].first; ++i) {
      const Record record = ReadRecord(p, end);
      elements[i] = helper->arena_.NewMessage(field.message());
      p = helper->ParseChild(*elements[i], field, static_cast<int>(i), record.body, record.end,
                             depth);
    }
  };
  try {
    job_.transfer.ParallelFor(batches.size() - 1, parse_batch);
  } catch (...) {
    array.set_size(
        static_cast<int>(std::remove(elements + old_size, elements + size, nullptr) - elements));
    throw;
  }
  array.set_size(static_cast<int>(size));
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
