// The wire format's primitives over zero-copy streams, with protobuf's API.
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

class ONNX_LIGHT_PROTO_API CodedInputStream {
 public:
  using Limit = int;

  explicit CodedInputStream(ZeroCopyInputStream* input) : input_(input) {}
  CodedInputStream(const uint8_t* data, int size)
      : chunk_(reinterpret_cast<const char*>(data), static_cast<size_t>(size)) {}
  CodedInputStream(const CodedInputStream&) = delete;
  CodedInputStream& operator=(const CodedInputStream&) = delete;
  // Gives what it has not read back to the stream.
  ~CodedInputStream();

  // Whether it reads an array.
  bool IsFlat() const { return input_ == nullptr; }
  bool Skip(int count);
  bool GetDirectBufferPointer(const void** data, int* size);
  bool ReadRaw(void* buffer, int size);
  bool ReadString(std::string* text, int size);
  bool ReadLittleEndian32(uint32_t* value) { return ReadRaw(value, sizeof *value); }
  bool ReadLittleEndian64(uint64_t* value) { return ReadRaw(value, sizeof *value); }
  // These return the end of what they read.
  static const uint8_t* ReadLittleEndian32FromArray(const uint8_t* data, uint32_t* value);
  static const uint8_t* ReadLittleEndian64FromArray(const uint8_t* data, uint64_t* value);
  bool ReadVarint32(uint32_t* value);
  bool ReadVarint64(uint64_t* value);
  bool ReadVarintSizeAsInt(int* value);
  // 0 at the end, or at a limit.
  uint32_t ReadTag() { return last_tag_ = ReadTagNoLastTag(); }
  uint32_t ReadTagNoLastTag();
  // Reads the tag if it comes next. As in protobuf, it may miss one that spans two chunks.
  bool ExpectTag(uint32_t tag);
  void SetLastTag(uint32_t tag) { last_tag_ = tag; }
  bool LastTagWas(uint32_t tag) const { return last_tag_ == tag; }
  bool ExpectAtEnd();
  bool ConsumedEntireMessage() const { return at_legitimate_end_; }

  Limit PushLimit(int byte_limit);
  void PopLimit(Limit limit);
  // The limit is 0 if no length can be read.
  Limit ReadLengthAndPushLimit();
  bool CheckEntireMessageConsumedAndPopLimit(Limit limit);
  int BytesUntilLimit() const;
  int CurrentPosition() const { return static_cast<int>(position_); }
  // There is none unless one is set.
  void SetTotalBytesLimit(int limit, int /*warning_threshold*/ = 0) { total_limit_ = limit; }
  int BytesUntilTotalBytesLimit() const;
  void SetRecursionLimit(int limit) { recursion_limit_ = limit; }
  int RecursionBudget() const { return recursion_limit_ - depth_; }
  bool IncrementRecursionDepth() { return ++depth_ <= recursion_limit_; }
  void DecrementRecursionDepth() {
    if (depth_ > 0) --depth_;
  }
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

class ONNX_LIGHT_PROTO_API CodedOutputStream {
 public:
  explicit CodedOutputStream(ZeroCopyOutputStream* output) : output_(output) {}
  CodedOutputStream(const CodedOutputStream&) = delete;
  CodedOutputStream& operator=(const CodedOutputStream&) = delete;
  ~CodedOutputStream() { Trim(); }

  // Gives the unused part of its chunk back to the stream.
  void Trim();
  // Leaves `count` bytes as they are, for the caller to fill through a direct pointer.
  bool Skip(int count);
  bool GetDirectBufferPointer(void** data, int* size);
  // Null unless that many bytes fit in the current chunk.
  uint8_t* GetDirectBufferForNBytesAndAdvance(int size);

  void WriteBytes(std::string_view bytes);
  void WriteRaw(const void* data, int size) {
    WriteBytes({static_cast<const char*>(data), static_cast<size_t>(size)});
  }
  // Aliasing permits a stream to keep the caller's pointer. Ours always copy.
  void EnableAliasing(bool /*permitted*/) {}
  void WriteRawMaybeAliased(const void* data, int size) { WriteRaw(data, size); }
  void WriteString(std::string_view text) { WriteBytes(text); }
  void WriteLittleEndian32(uint32_t value) { WriteRaw(&value, sizeof value); }
  void WriteLittleEndian64(uint64_t value) { WriteRaw(&value, sizeof value); }
  void WriteVarint32(uint32_t value) { WriteVarint64(value); }
  void WriteVarint64(uint64_t value);
  void WriteVarint32SignExtended(int32_t value) {
    WriteVarint64(static_cast<uint64_t>(int64_t{value}));
  }
  void WriteTag(uint32_t tag) { WriteVarint32(tag); }
  static size_t VarintSize32(uint32_t value) { return VarintSize64(value); }
  static size_t VarintSize32SignExtended(int32_t value) {
    return VarintSize64(static_cast<uint64_t>(int64_t{value}));
  }
  static size_t VarintSize64(uint64_t value);

  // These return the end of what they wrote.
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

  int ByteCount() const { return static_cast<int>(written_); }
  bool HadError() const { return failed_; }
  // Output is always deterministic.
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
