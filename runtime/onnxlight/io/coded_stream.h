// Reads and writes the pieces of protobuf's binary format, such as varints and tags, on top of a
// zero-copy stream. The API is protobuf's. A coded stream is for one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/io/zero_copy_stream.h"

namespace ONNX_LIGHT_NAMESPACE {
class Message;
class MessageLite;
}  // namespace ONNX_LIGHT_NAMESPACE

namespace ONNX_LIGHT_NAMESPACE::io {

// Reads from a ZeroCopyInputStream or an array, which must outlive it. A method that reads returns
// false if the input ends, fails or reaches a limit first. It may then have consumed some bytes.
class ONNX_LIGHT_PROTO_API CodedInputStream {
 public:
  // What PushLimit returns, for you to pass to PopLimit.
  using Limit = int;

  explicit CodedInputStream(ZeroCopyInputStream* input) : input_(input) {}
  CodedInputStream(const uint8_t* data, int size)
      : chunk_(reinterpret_cast<const char*>(data), static_cast<size_t>(size)) {}
  CodedInputStream(const CodedInputStream&) = delete;
  CodedInputStream& operator=(const CodedInputStream&) = delete;
  // Gives the bytes that it has fetched but not consumed back to the underlying stream.
  ~CodedInputStream();

  // Returns whether it reads an array, and not a stream.
  bool IsFlat() const { return input_ == nullptr; }
  // Passes over `count` bytes.
  bool Skip(int count);
  // Points at the next bytes that are in memory, without consuming them. They stay valid until the
  // next read.
  bool GetDirectBufferPointer(const void** data, int* size);
  // These copy exactly `size` bytes. ReadString replaces the content of `text`.
  bool ReadRaw(void* buffer, int size);
  bool ReadString(std::string* text, int size);
  // These read an integer of fixed width, lowest byte first.
  bool ReadLittleEndian32(uint32_t* value) { return ReadRaw(value, sizeof *value); }
  bool ReadLittleEndian64(uint64_t* value) { return ReadRaw(value, sizeof *value); }
  // These do the same from an array, with no check of its size, and return the end of what they
  // read.
  static const uint8_t* ReadLittleEndian32FromArray(const uint8_t* data, uint32_t* value);
  static const uint8_t* ReadLittleEndian64FromArray(const uint8_t* data, uint64_t* value);
  // These read a varint, and fail for one of more than 10 bytes. The first keeps only its low 32
  // bits.
  bool ReadVarint32(uint32_t* value);
  bool ReadVarint64(uint64_t* value);
  // Reads a varint that is a length. Fails if it does not fit an int.
  bool ReadVarintSizeAsInt(int* value);
  // These read the tag of the next field. They return 0 at the end of the input, at a limit, and
  // for a broken tag. Only the first records the tag for LastTagWas.
  uint32_t ReadTag() { return last_tag_ = ReadTagNoLastTag(); }
  uint32_t ReadTagNoLastTag();
  // Consumes the tag and returns true if it comes next. As in protobuf, it may miss a tag that
  // spans two chunks.
  bool ExpectTag(uint32_t tag);
  // These set and test the tag that ReadTag last returned, or at which the parse of a message
  // stopped.
  void SetLastTag(uint32_t tag) { last_tag_ = tag; }
  bool LastTagWas(uint32_t tag) const { return last_tag_ == tag; }
  // Returns whether the input has ended, or has reached the limit of PushLimit. Reaching the limit
  // of SetTotalBytesLimit does not count.
  bool ExpectAtEnd();
  // After ReadTag has returned 0, or a message has been parsed, returns whether reading stopped at
  // such an end, and not at a broken tag or the end tag of a group.
  bool ConsumedEntireMessage() const { return at_legitimate_end_; }

  // Makes the input appear to end after `byte_limit` more bytes, as you need to read a nested
  // message. It never extends an earlier limit, and a negative value sets none. Returns the earlier
  // limit.
  Limit PushLimit(int byte_limit);
  // Restores the limit that PushLimit returned.
  void PopLimit(Limit limit);
  // Reads a length, and calls PushLimit with it, or with 0 if none can be read.
  Limit ReadLengthAndPushLimit();
  // Calls PopLimit, and returns what ConsumedEntireMessage said before that.
  bool CheckEntireMessageConsumedAndPopLimit(Limit limit);
  // Returns how many bytes are left before the limit of PushLimit, or -1 if there is none.
  int BytesUntilLimit() const;
  // Returns how many bytes have been consumed. The count wraps around at 2 GiB.
  int CurrentPosition() const { return static_cast<int>(position_); }
  // Limits how many bytes may be read in all, counting from the start. There is no such limit
  // unless you set one. The second argument is ignored.
  void SetTotalBytesLimit(int limit, int /*warning_threshold*/ = 0) { total_limit_ = limit; }
  // Returns how many bytes are left before that limit, or -1 if there is none.
  int BytesUntilTotalBytesLimit() const;
  // Sets how deep the messages that are parsed from this stream may nest. Whatever it is, the
  // parser stops at 1,000 levels.
  void SetRecursionLimit(int limit) { recursion_limit_ = limit; }
  // Returns how many more levels may be entered.
  int RecursionBudget() const { return recursion_limit_ - depth_; }
  // These let a parser of your own count the levels that it enters and leaves. The first returns
  // false past the limit.
  bool IncrementRecursionDepth() { return ++depth_ <= recursion_limit_; }
  void DecrementRecursionDepth() {
    if (depth_ > 0) --depth_;
  }
  // Returns the limit that a new stream has.
  static int GetDefaultRecursionLimit() { return 100; }

 private:
  friend class ONNX_LIGHT_NAMESPACE::MessageLite;
  class Rest;
  static constexpr int64_t kNoLimit = INT64_MAX;

  // The next bytes within the limits; empty at the end.
  std::string_view Peek();
  // Up to `most` of those, which then count as read.
  std::string_view Take(size_t most);
  bool MergeInto(Message& message);

  ZeroCopyInputStream* input_ = nullptr;
  std::string_view chunk_;
  int64_t position_ = 0;
  int64_t limit_ = kNoLimit;
  int64_t total_limit_ = kNoLimit;
  int recursion_limit_ = GetDefaultRecursionLimit();
  int depth_ = 0;
  uint32_t last_tag_ = 0;
  bool at_legitimate_end_ = false;
};

// Writes to a ZeroCopyOutputStream, which must outlive it. The methods that write report nothing.
// Once the underlying stream has failed they write no more, and HadError returns true.
class ONNX_LIGHT_PROTO_API CodedOutputStream {
 public:
  explicit CodedOutputStream(ZeroCopyOutputStream* output) : output_(output) {}
  CodedOutputStream(const CodedOutputStream&) = delete;
  CodedOutputStream& operator=(const CodedOutputStream&) = delete;
  ~CodedOutputStream() { Trim(); }

  // Gives the unused part of its buffer back to the underlying stream, as the destructor does.
  // Until then, that stream counts the unused bytes as written.
  void Trim();
  // Moves past `count` bytes without writing them, as you do after filling them through a direct
  // pointer. Returns false if the stream fails first.
  bool Skip(int count);
  // Points at the free part of the current buffer, without moving past it. Returns false if the
  // stream has no more room.
  bool GetDirectBufferPointer(void** data, int* size);
  // Returns room for `size` bytes, for you to fill before the next call, and moves past it. Returns
  // null if the current buffer does not have that much.
  uint8_t* GetDirectBufferForNBytesAndAdvance(int size);

  // These write the bytes as they are, with no length before them.
  void WriteBytes(std::string_view bytes);
  void WriteRaw(const void* data, int size) {
    WriteBytes({static_cast<const char*>(data), static_cast<size_t>(size)});
  }
  // In protobuf, aliasing lets a stream keep a pointer to the caller's bytes. These always copy.
  void EnableAliasing(bool /*permitted*/) {}
  void WriteRawMaybeAliased(const void* data, int size) { WriteRaw(data, size); }
  // Writes the characters, with no length before them.
  void WriteString(std::string_view text) { WriteBytes(text); }
  // These write an integer of fixed width, lowest byte first.
  void WriteLittleEndian32(uint32_t value) { WriteRaw(&value, sizeof value); }
  void WriteLittleEndian64(uint64_t value) { WriteRaw(&value, sizeof value); }
  // These write a varint. With sign extension, which a field of type int32 needs, a negative value
  // takes 10 bytes.
  void WriteVarint32(uint32_t value) { WriteVarint64(value); }
  void WriteVarint64(uint64_t value);
  void WriteVarint32SignExtended(int32_t value) {
    WriteVarint64(static_cast<uint64_t>(int64_t{value}));
  }
  // Writes the tag of a field, which holds its number and its wire type.
  void WriteTag(uint32_t tag) { WriteVarint32(tag); }
  // These return how many bytes a value takes as a varint.
  static size_t VarintSize32(uint32_t value) { return VarintSize64(value); }
  static size_t VarintSize32SignExtended(int32_t value) {
    return VarintSize64(static_cast<uint64_t>(int64_t{value}));
  }
  static size_t VarintSize64(uint64_t value);

  // These write to an array, which must have enough room, and return the end of what they wrote.
  // WriteStringWithSizeToArray puts the length first, as a varint.
  static uint8_t* WriteRawToArray(const void* data, int size, uint8_t* target);
  static uint8_t* WriteStringToArray(std::string_view text, uint8_t* target);
  static uint8_t* WriteStringWithSizeToArray(std::string_view text, uint8_t* target) {
    return WriteStringToArray(text, WriteVarint64ToArray(text.size(), target));
  }
  static uint8_t* WriteLittleEndian32ToArray(uint32_t value, uint8_t* target) {
    return WriteRawToArray(&value, sizeof value, target);
  }
  static uint8_t* WriteLittleEndian64ToArray(uint64_t value, uint8_t* target) {
    return WriteRawToArray(&value, sizeof value, target);
  }
  static uint8_t* WriteVarint32ToArray(uint32_t value, uint8_t* target) {
    return WriteVarint64ToArray(value, target);
  }
  static uint8_t* WriteVarint32SignExtendedToArray(int32_t value, uint8_t* target) {
    return WriteVarint64ToArray(static_cast<uint64_t>(int64_t{value}), target);
  }
  static uint8_t* WriteVarint64ToArray(uint64_t value, uint8_t* target);
  static uint8_t* WriteTagToArray(uint32_t tag, uint8_t* target) {
    return WriteVarint64ToArray(tag, target);
  }

  // Returns how many bytes this object has written. The count wraps around at 2 GiB.
  int ByteCount() const { return static_cast<int>(written_); }
  // Returns whether the underlying stream has refused to give more room. A stream with a buffer may
  // still fail later, when it is flushed.
  bool HadError() const { return failed_; }
  // onnxlight always writes the same bytes for the same message, so there is nothing to set.
  void SetSerializationDeterministic(bool /*deterministic*/) {}
  static bool IsSerializationDeterministic() { return true; }
  static bool IsDefaultSerializationDeterministic() { return true; }

 private:
  // Gets a chunk if none has room. False after a failure.
  bool MakeRoom();
  void Advance(size_t count);

  ZeroCopyOutputStream* output_;
  char* next_ = nullptr;
  size_t room_ = 0;
  uint64_t written_ = 0;
  bool failed_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
