#include "onnxlight/io/coded_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "onnxlight/wire/parse.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::io {

// All that is left within the limits.
class CodedInputStream::Rest final : public utils::BinaryStream {
 public:
  explicit Rest(CodedInputStream& coded) : coded_(coded) {}
  size_t Read(void* buffer, size_t size) override {
    return coded_.Take(size).copy(static_cast<char*>(buffer), size);
  }

 private:
  CodedInputStream& coded_;
};

CodedInputStream::~CodedInputStream() {
  if (input_ != nullptr && !chunk_.empty()) input_->BackUp(static_cast<int>(chunk_.size()));
}

std::string_view CodedInputStream::Peek() {
  const int64_t allowed = std::min(limit_, total_limit_) - position_;
  if (allowed <= 0) return {};
  const void* data = nullptr;
  int size = 0;
  while (chunk_.empty() && input_ != nullptr && input_->Next(&data, &size)) {
    chunk_ = {static_cast<const char*>(data), static_cast<size_t>(size)};
  }
  return chunk_.substr(0, static_cast<size_t>(std::min<int64_t>(allowed, INT32_MAX)));
}

std::string_view CodedInputStream::Take(size_t most) {
  const std::string_view taken = Peek().substr(0, most);
  chunk_.remove_prefix(taken.size());
  position_ += static_cast<int64_t>(taken.size());
  return taken;
}

bool CodedInputStream::Skip(int count) {
  for (int step = 1; count > 0 && step != 0; count -= step) {
    step = static_cast<int>(Take(static_cast<size_t>(count)).size());
  }
  return count == 0;
}

bool CodedInputStream::GetDirectBufferPointer(const void** data, int* size) {
  const std::string_view bytes = Peek();
  *data = bytes.data();
  *size = static_cast<int>(bytes.size());
  return !bytes.empty();
}

bool CodedInputStream::ReadRaw(void* buffer, int size) {
  Rest rest(*this);
  int done = 0;
  for (int step = 1; done < size && step != 0; done += step) {
    step = static_cast<int>(
        rest.Read(static_cast<char*>(buffer) + done, static_cast<size_t>(size - done)));
  }
  return done == size;
}

bool CodedInputStream::ReadString(std::string* text, int size) {
  text->clear();
  while (std::cmp_less(text->size(), size) && !Peek().empty()) {
    text->append(Take(static_cast<size_t>(size) - text->size()));
  }
  return std::cmp_equal(text->size(), size);
}

const uint8_t* CodedInputStream::ReadLittleEndian32FromArray(const uint8_t* data, uint32_t* value) {
  std::memcpy(value, data, sizeof *value);
  return data + sizeof *value;
}

const uint8_t* CodedInputStream::ReadLittleEndian64FromArray(const uint8_t* data, uint64_t* value) {
  std::memcpy(value, data, sizeof *value);
  return data + sizeof *value;
}

bool CodedInputStream::ReadVarint64(uint64_t* value) {
  uint8_t bytes[wire::kLongestVarint] = {};
  for (uint8_t& byte : bytes) {
    if (!ReadRaw(&byte, 1)) break;
    if (byte < 0x80) return wire::ReadLongVarint(bytes, &byte + 1, *value) != nullptr;
  }
  return false;
}

bool CodedInputStream::ReadVarint32(uint32_t* value) {
  uint64_t wide = 0;
  const bool read = ReadVarint64(&wide);
  *value = static_cast<uint32_t>(wide);
  return read;
}

bool CodedInputStream::ReadVarintSizeAsInt(int* value) {
  uint64_t wide = 0;
  const bool read = ReadVarint64(&wide) && wide <= INT32_MAX;
  *value = read ? static_cast<int>(wide) : -1;
  return read;
}

bool CodedInputStream::ExpectAtEnd() {
  at_legitimate_end_ = Peek().empty() && (position_ < total_limit_ || position_ == limit_);
  return at_legitimate_end_;
}

uint32_t CodedInputStream::ReadTagNoLastTag() {
  uint32_t tag = 0;
  return !ExpectAtEnd() && ReadVarint32(&tag) ? tag : 0;
}

bool CodedInputStream::ExpectTag(uint32_t tag) {
  uint8_t bytes[wire::kLongestVarint];
  const auto size = static_cast<size_t>(wire::WriteVarint(bytes, tag) - bytes);
  if (!Peek().starts_with(std::string_view(reinterpret_cast<char*>(bytes), size))) return false;
  Take(size);
  return true;
}

// A limit lies less than 2 GiB ahead, so its low 31 bits tell it, wherever the stream stands.
CodedInputStream::Limit CodedInputStream::PushLimit(int byte_limit) {
  const Limit old = limit_ == kNoLimit ? -1 : static_cast<Limit>(limit_ & INT32_MAX);
  if (byte_limit >= 0) limit_ = std::min(limit_, position_ + byte_limit);
  return old;
}

void CodedInputStream::PopLimit(Limit limit) {
  limit_ = limit < 0 ? kNoLimit : position_ + ((limit - position_) & INT32_MAX);
  at_legitimate_end_ = false;
}

CodedInputStream::Limit CodedInputStream::ReadLengthAndPushLimit() {
  int length = 0;
  return PushLimit(ReadVarintSizeAsInt(&length) ? length : 0);
}

bool CodedInputStream::CheckEntireMessageConsumedAndPopLimit(Limit limit) {
  const bool consumed = ConsumedEntireMessage();
  PopLimit(limit);
  return consumed;
}

int CodedInputStream::BytesUntilLimit() const {
  return limit_ == kNoLimit ? -1 : static_cast<int>(limit_ - position_);
}

int CodedInputStream::BytesUntilTotalBytesLimit() const {
  return total_limit_ >= INT32_MAX ? -1 : static_cast<int>(total_limit_ - position_);
}

bool CodedInputStream::MergeInto(Message& message) {
  wire::CompatibleMerge merge{.max_depth = std::max(RecursionBudget(), 0),
                              .stops_at_end_tag = true};
  const std::string_view bytes = Peek();
  const bool has_all = input_ == nullptr || input_->IsExhausted() ||
                       std::cmp_equal(bytes.size(), std::min(limit_, total_limit_) - position_);
  bool merged = false;
  if (has_all) {
    utils::StringStream stream(bytes);
    merged = merge.Run(message, stream);
    Take(bytes.size() - merge.unparsed);
  } else {
    Rest rest(*this);
    merged = merge.Run(message, rest);
  }
  if (merge.stopped) last_tag_ = merge.stop_tag;
  at_legitimate_end_ = merged && !merge.stopped;
  return merged;
}

void CodedOutputStream::Trim() {
  if (room_ != 0) output_->BackUp(static_cast<int>(std::exchange(room_, 0)));
}

bool CodedOutputStream::MakeRoom() {
  while (room_ == 0 && !failed_) {
    void* data = nullptr;
    int size = 0;
    failed_ = !output_->Next(&data, &size);
    next_ = static_cast<char*>(data);
    room_ = failed_ ? 0 : static_cast<size_t>(size);
  }
  return !failed_;
}

void CodedOutputStream::Advance(size_t count) {
  next_ += count;
  room_ -= count;
  written_ += count;
}

bool CodedOutputStream::Skip(int count) {
  while (count > 0 && MakeRoom()) {
    const int step = std::min(count, static_cast<int>(room_));
    Advance(static_cast<size_t>(step));
    count -= step;
  }
  return count == 0;
}

bool CodedOutputStream::GetDirectBufferPointer(void** data, int* size) {
  if (!MakeRoom()) return false;
  *data = next_;
  *size = static_cast<int>(room_);
  return true;
}

uint8_t* CodedOutputStream::GetDirectBufferForNBytesAndAdvance(int size) {
  if (size < 0 || (size > 0 && !MakeRoom()) || static_cast<size_t>(size) > room_) return nullptr;
  auto* start = reinterpret_cast<uint8_t*>(next_);
  Advance(static_cast<size_t>(size));
  return start;
}

void CodedOutputStream::WriteBytes(std::string_view bytes) {
  while (!bytes.empty() && MakeRoom()) {
    const size_t count = bytes.copy(next_, room_);
    bytes.remove_prefix(count);
    Advance(count);
  }
}

void CodedOutputStream::WriteVarint64(uint64_t value) {
  uint8_t bytes[wire::kLongestVarint];
  WriteRaw(bytes, static_cast<int>(wire::WriteVarint(bytes, value) - bytes));
}

size_t CodedOutputStream::VarintSize64(uint64_t value) { return wire::VarintSize(value); }

uint8_t* CodedOutputStream::WriteRawToArray(const void* data, int size, uint8_t* target) {
  return std::copy_n(static_cast<const uint8_t*>(data), size, target);
}

uint8_t* CodedOutputStream::WriteStringToArray(std::string_view text, uint8_t* target) {
  return target + text.copy(reinterpret_cast<char*>(target), text.size());
}

uint8_t* CodedOutputStream::WriteVarint64ToArray(uint64_t value, uint8_t* target) {
  return wire::WriteVarint(target, value);
}

}  // namespace ONNX_LIGHT_NAMESPACE::io
