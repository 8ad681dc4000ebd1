#include "onnxlight/wire/stream_parser.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr uint64_t kNoLimit = utils::BinaryStream::kUnknownSize;
constexpr size_t kLongestHeader = kLongestTag + kLongestVarint;
constexpr uint64_t kLargeField = 64 << 10;
// Reads start small again after each large payload, since another is likely to follow.
constexpr size_t kSmallestRead = 8 << 10;
constexpr size_t kLargestRead = 256 << 10;
// With threads, a window must hold enough work to share.
constexpr size_t kLargestParallelRead = 4 << 20;

bool IsLarge(const Record& record) {
  return (record.status == Record::kWhole || record.status == Record::kBodyCut) &&
         record.wire_type() == kDelimited && record.value >= kLargeField;
}

}  // namespace

StreamParser::StreamParser(ParseJob& job, utils::BinaryStream& stream)
    : job_(job),
      stream_(stream),
      size_(stream.remaining()),
      parser_(job, size_),
      read_size_(kSmallestRead) {
  if (size_ != kNoLimit) job.transfer.Expect(size_);
}

void StreamParser::ThrowTruncated() const {
  ThrowFault(offset_ + window_.size(), {"truncated: the input ends inside a field"});
}

void StreamParser::Consume(size_t count) {
  window_.remove_prefix(count);
  offset_ += count;
}

void StreamParser::Fill(uint64_t wanted) {
  while (window_.size() < wanted && !ended_) {
    // A length from a pipe may be a lie, so the window grows only as the bytes come.
    const uint64_t believable = size_ != kNoLimit ? wanted : uint64_t{2} * window_.size();
    const uint64_t goal =
        std::min(std::max<uint64_t>(window_.size() + read_size_, std::min(wanted, believable)),
                 size_ - offset_);
    if (goal > kLargestBuffer) ThrowFault(offset_, {"a field is too large for this address space"});
    if (goal > capacity_) {
      if (goal > 2 * kLargestParallelRead) job_.budget.Spend(goal - capacity_);
      const auto capacity = static_cast<size_t>(std::min(goal + goal / 4, size_ - offset_));
      std::unique_ptr<char, FreeBuffer> grown(static_cast<char*>(AllocateBuffer(capacity)));
      window_.copy(grown.get(), window_.size());
      buffer_ = std::move(grown);
      capacity_ = capacity;
    } else if (!window_.empty() && window_.data() != buffer_.get()) {
      std::memmove(buffer_.get(), window_.data(), window_.size());
    }
    const size_t room = static_cast<size_t>(goal) - window_.size();
    size_t count = 0;
    do {
      const size_t read =
          room == 0 ? 0 : stream_.Read(buffer_.get() + window_.size() + count, room - count);
      ended_ = read == 0;
      count += read;
    } while (!ended_ && count < room && window_.size() + count < wanted);
    window_ = {buffer_.get(), window_.size() + count};
    job_.transfer.Advance(count);
    read_size_ =
        std::min(2 * read_size_, job_.options.is_parallel() ? kLargestParallelRead : kLargestRead);
  }
}

void StreamParser::MergeUntil(Message& message, uint64_t limit, int depth) {
  while (offset_ < limit && !job_.stopped) {
    Fill(std::min<uint64_t>(kLongestHeader, limit - offset_));
    if (window_.empty() && limit == kNoLimit) return;
    const auto visible = static_cast<size_t>(std::min<uint64_t>(window_.size(), limit - offset_));
    const auto start = reinterpret_cast<Cursor>(window_.data());
    Cursor p = start;
    Record record = ReadRecordOrGroup(p, start + visible);
    for (; record.status == Record::kWhole && !IsLarge(record);
         record = ReadRecordOrGroup(p, start + visible)) {
      p = record.end;
    }
    const auto parse = [&](size_t count) {
      Consume(parser_.Merge(message, window_.substr(0, count), offset_, depth, count == visible));
    };
    if (p != start) {
      parse(static_cast<size_t>(p - start));
      continue;
    }

    const bool more_to_come = !ended_ && visible < limit - offset_;
    if (record.status == Record::kCut && more_to_come) {
      Fill(std::min<uint64_t>(uint64_t{2} * visible, limit - offset_));
      continue;
    }
    if (record.status == Record::kCut || record.status == Record::kMalformed) {
      if (record.status == Record::kCut && visible < limit - offset_) ThrowTruncated();
      parse(visible);  // Which names the fault.
      continue;
    }

    const FieldEntry* field = message._type().Find(record.number());
    const auto header = static_cast<size_t>(record.body - start);
    const uint64_t length = record.value;
    if (const uint64_t left = limit - offset_ - header; length > left) {
      ThrowOverrun(offset_, field, length, left, depth == 0);
    }
    const bool steps_in =
        field != nullptr && field->tag == record.tag && !field->Is(kUtf8) &&
        (field->storage == Storage::kBlob || field->storage == Storage::kString ||
         field->storage == Storage::kMessage || field->storage == Storage::kRepeatedMessage);
    if (steps_in && IsLarge(record)) {
      Consume(header);
      MergeLarge(message, *field, length, depth);
      continue;
    }
    if (field != nullptr && field->storage == Storage::kRepeatedScalar) {
      parser_.CheckPackedSize(message, *field, length, offset_ + header);
    }
    Fill(header + length);
    if (window_.size() < header + length) {
      ThrowOverrun(offset_, field, length, window_.size() - header, true);
    }
    parse(header + static_cast<size_t>(length));
  }
}

void StreamParser::MergeLarge(Message& message, const FieldEntry& field, uint64_t length,
                              int depth) {
  if (field.storage == Storage::kBlob) return ReadBlob(message, field, length);
  if (field.storage == Storage::kString) {
    std::string bytes = ReadString(length);
    static_cast<std::string*>(MutableValue(message, field))->swap(bytes);
    return;
  }
  const int index = field.is_repeated() ? CountValues(message, field) : -1;
  try {
    parser_.CheckDepth(depth + 1, offset_);
    MergeUntil(parser_.OpenChild(message, message._type(), field), offset_ + length, depth + 1);
  } catch (...) {
    RethrowInside(field, index, offset_);
  }
}

void StreamParser::ReadExactly(char* target, size_t size) {
  size_t done = window_.copy(target, size);
  Consume(done);
  while (done < size) {
    const size_t count = stream_.Read(target + done, std::min(size - done, 4 * kHugePage));
    if (count == 0) ThrowTruncated();
    done += count;
    offset_ += count;
    job_.transfer.Advance(count);
  }
}

void StreamParser::SkipUnread(uint64_t count) {
  const uint64_t skipped = stream_.Skip(count);
  offset_ += skipped;
  if (skipped < count) ThrowTruncated();
}

uint64_t StreamParser::BelievableSize(uint64_t claimed) const {
  return size_ != kNoLimit ? claimed : (16 << 20) + offset_;
}

std::string StreamParser::ReadString(uint64_t size) {
  if (size > kLargestBuffer) ThrowFault(offset_, {"a field is too large for this address space"});
  read_size_ = kSmallestRead;
  const auto total = static_cast<size_t>(size);
  const uint64_t believable = BelievableSize(size);
  std::string bytes;
  while (bytes.size() < total) {
    const size_t done = bytes.size();
    const size_t step = std::min(total - done, kLargestRead);
    if (done + step > bytes.capacity()) {
      const auto extra = static_cast<size_t>(
          std::min<uint64_t>(total - done, std::max<uint64_t>(believable, uint64_t{3} * done)));
      job_.budget.Spend(extra);
      ReserveToFill(bytes, extra);
    }
    PrepareToFill(bytes, step);
    bytes.resize(done + step);
    ReadExactly(bytes.data() + done, step);
  }
  return bytes;
}

void StreamParser::ReadBlob(Message& message, const FieldEntry& field, uint64_t size) {
  read_size_ = kSmallestRead;
  utils::ByteSpan* blob = parser_.OpenBlob(message, field, size, offset_);
  const auto buffered = static_cast<size_t>(std::min<uint64_t>(size, window_.size()));
  if (blob == nullptr) {
    Consume(buffered);
    SkipUnread(size - buffered);
    return job_.transfer.Advance(size - buffered);
  }
  const auto total = static_cast<size_t>(size);
  if (parser_.KeepsAsString(size) || size > BelievableSize(size)) {
    std::string bytes = ReadString(size);
    if (parser_.KeepsAsString(size)) return blob->assign(std::move(bytes));
    *blob = parser_.AllocateBlob(size);
    bytes.copy(blob->mutable_data(), total);
    return;
  }
  *blob = parser_.AllocateBlob(size);
  char* target = blob->mutable_data();
  if (!stream_.can_read_at() || buffered == total) {
    PrepareToFill(target, total);
    return ReadExactly(target, total);
  }
  // The buffered bytes are read again, so that pieces start on huge pages.
  const uint64_t position = stream_.position() - buffered;
  Consume(buffered);
  SkipUnread(size - buffered);
  job_.transfer.Add(total, [keep = *blob, target, total, position, &stream = stream_](
                               size_t start, size_t count) {
    PrepareToFill(target, total, start, count);
    stream.ReadAt(position + start, target + start, count);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
