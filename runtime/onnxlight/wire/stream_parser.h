#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "onnxlight/wire/parser.h"
#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Parses a stream through a window. The fields that fit in it go to a Parser. It steps into larger
// messages itself, and reads large payloads straight to their final place.
class StreamParser {
 public:
  StreamParser(ParseJob& job, utils::BinaryStream& stream);

  void Merge(Message& message) { MergeUntil(message, size_, 0); }
  // How many bytes were read from the stream beyond those that were parsed.
  size_t unparsed() const { return window_.size(); }

 private:
  void MergeUntil(Message& message, uint64_t limit, int depth);
  void MergeLarge(Message& message, const FieldEntry& field, uint64_t length, int depth);
  void ReadBlob(Message& message, const FieldEntry& field, uint64_t size);
  std::string ReadString(uint64_t size);
  // Memory is claimed in proportion to what has really come, unless the stream's size is known.
  uint64_t BelievableSize(uint64_t claimed) const;
  // Reads exactly `size` bytes, starting with those in the window.
  void ReadExactly(char* target, size_t size);
  // Reads until the window has `wanted` bytes or the stream ends.
  void Fill(uint64_t wanted);
  void Consume(size_t count);
  void SkipUnread(uint64_t count);
  [[noreturn]] void ThrowTruncated() const;

  ParseJob& job_;
  utils::BinaryStream& stream_;
  const uint64_t size_;
  Parser parser_;
  std::unique_ptr<char, FreeBuffer> buffer_;
  size_t capacity_ = 0;
  std::string_view window_;
  uint64_t offset_ = 0;  // Of the window's start.
  size_t read_size_;
  bool ended_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
