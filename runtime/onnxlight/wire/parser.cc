// The loop over fields, with the cases that make up nearly all of a model.
#include "onnxlight/wire/parser.h"

#include <algorithm>

#include "onnxlight/wire/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr ptrdiff_t kShortestParallelRun = 128 << 10;

[[gnu::always_inline]] inline Cursor ReadVarint(Cursor p, Cursor end, uint64_t& value) {
  if (p != end && *p < 0x80) [[likely]] {
    value = *p;
    return p + 1;
  }
  return ReadLongVarint(p, end, value);
}

// Moves `p` past a length and returns the end of what it counts, or null if that is not there.
[[gnu::always_inline]] inline Cursor ReadBody(Cursor& p, Cursor end) {
  uint64_t length = 0;
  if (p != end && *p < 0x80) [[likely]] {
    length = *p++;
  } else if (p = ReadLength(p, end, length); p == nullptr) {
    return nullptr;
  }
  return length <= static_cast<uint64_t>(end - p) ? p + length : nullptr;
}

// How many elements to make room for, given that the first ends at `p`. Most repeated fields are
// short, and an exact fit for them saves more than the look ahead costs.
[[gnu::always_inline]] inline size_t CountShortRun(Cursor p, Cursor end, uint32_t tag) {
  size_t count = 1;
  for (; count < 16 && p != nullptr && p != end && *p == tag; ++count) p = ReadBody(++p, end);
  return count;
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
      may_fork_(job.transfer.pool().size() > 1) {}

size_t Parser::Merge(Message& message, std::string_view bytes, uint64_t offset, int depth,
                     bool ends_input) {
  base_ = reinterpret_cast<Cursor>(bytes.data());
  base_offset_ = offset;
  const Cursor end = base_ + bytes.size();
  input_end_ = ends_input ? end : nullptr;
  return static_cast<size_t>(ParseFields(message, message._type(), base_, end, depth, 0) - base_);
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

[[gnu::always_inline]] inline void Parser::StoreScalarInline(Message& message,
                                                             const MessageTable& table,
                                                             const FieldEntry& field,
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

void Parser::StoreScalar(Message& message, const MessageTable& table, const FieldEntry& field,
                         uint64_t value) {
  StoreScalarInline(message, table, field, value);
}

[[gnu::always_inline]] inline Cursor Parser::ParseChildInline(Message& child,
                                                              const FieldEntry& field, int index,
                                                              Cursor p, Cursor end, int depth,
                                                              uint32_t end_tag) {
  try {
    CheckDepth(depth + 1, OffsetOf(p));
    return ParseFields(child, field.storage == Storage::kMap ? *field.map().entry : field.message(),
                       p, end, depth + 1, end_tag);
  } catch (...) {
    RethrowInside(field, index, OffsetOf(p));
  }
}

Cursor Parser::ParseChild(Message& child, const FieldEntry& field, int index, Cursor p, Cursor end,
                          int depth) {
  return ParseChildInline(child, field, index, p, end, depth,
                          field.type == Type::kGroup ? field.tag + 1 : 0);
}

Cursor Parser::ParseFields(Message& message, const MessageTable& table, Cursor p, Cursor end,
                           int depth, uint32_t end_tag) {
  Cursor no_fork_before = p;
  while (p != end) {
    const Cursor start = p;
    uint64_t tag = *p++;
    if (tag >= 0x80) [[unlikely]] {
      p = ReadLongVarint(start, end, tag, kLongestTag);
      if (p == nullptr) ThrowBadRecord(nullptr, start, end, depth);
    }
    const FieldEntry* const field = table.Find(static_cast<uint32_t>(tag) >> 3);
    const bool expected = field != nullptr && field->tag == static_cast<uint32_t>(tag);

    if (expected && (tag & 7) == kVarint) {
      uint64_t value = 0;
      p = ReadVarint(p, end, value);
      if (p == nullptr) ThrowBadRecord(field, start, end, depth);
      StoreScalarInline(message, table, *field, value);
      continue;
    }
    if (!expected || (tag & 7) != kDelimited) [[unlikely]] {
      p = ParseRare(message, table, start, end, depth, end_tag);
      if (p == nullptr) return group_end_;
      continue;
    }

    const Cursor stop = ReadBody(p, end);
    if (stop == nullptr) ThrowBadRecord(field, start, end, depth);
    if (field->Is(kUtf8) && !IsUtf8(View(p, stop))) {
      throw Fault{"a string is not valid UTF-8", OffsetOf(p), field->name};
    }
    switch (field->storage) {
      case Storage::kString: {
        Select(message, table, *field);
        void*& text = SlotAs<void*>(message, *field);
        if (text == nullptr) [[likely]] {
          text = arena_.NewString(View(p, stop));
        } else {
          arena_.Charge(static_cast<uint64_t>(stop - p));
          StringAt(text)->assign(View(p, stop));
        }
        SetBit(message, table.IndexOf(*field));
        break;
      }
      case Storage::kMessage:
        ParseChildInline(OpenChild(message, table, *field), *field, -1, p, stop, depth, 0);
        break;
      case Storage::kRepeatedString:
      case Storage::kRepeatedMessage: {
        auto& array = SlotAs<Array>(message, *field);
        if (end - start >= kShortestParallelRun && may_fork_ && start >= no_fork_before &&
            field->storage == Storage::kRepeatedMessage &&
            ParseRunInParallel(array, *field, start, end, depth, no_fork_before)) {
          p = no_fork_before;
          continue;
        }
        arena_.Reserve(array, array.header == nullptr ? CountShortRun(stop, end, field->tag) : 1,
                       sizeof(void*));
        const uint32_t index = array.header->size;
        if (field->storage == Storage::kRepeatedString) {
          array.data<void*>()[index] = arena_.NewString(View(p, stop));
          ++array.header->size;
        } else {
          Message* child = array.data<Message*>()[index] = arena_.NewMessage(field->message());
          ++array.header->size;
          ParseChildInline(*child, *field, static_cast<int>(index), p, stop, depth, 0);
        }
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
    p = stop;
  }
  if (end_tag != 0) ThrowFault(OffsetOf(p), {"a group is not closed"});
  return p;
}

[[gnu::cold]] bool Parser::ParseRunInParallel(Array& array, const FieldEntry& field, Cursor start,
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
  helpers_.resize(static_cast<size_t>(job_.transfer.pool().size()));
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
    job_.transfer.pool().ParallelFor(batches.size() - 1, parse_batch);
  } catch (...) {
    array.set_size(
        static_cast<int>(std::remove(elements + old_size, elements + size, nullptr) - elements));
    throw;
  }
  array.set_size(static_cast<int>(size));
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
