// Input streams that are made of other input streams, with protobuf's API.
#pragma once

#include <cstdint>

#include "onnxlight/io/zero_copy_stream.h"

namespace ONNX_LIGHT_NAMESPACE::io {

// Reads at most the next `limit` bytes of another stream, which must outlive it. Do not use the
// other stream until this one is destroyed.
class ONNX_LIGHT_PROTO_API LimitingInputStream final : public ZeroCopyInputStream {
 public:
  LimitingInputStream(ZeroCopyInputStream* input, int64_t limit) : input_(input), limit_(limit) {}
  // Leaves the other stream right after what was read here.
  ~LimitingInputStream() override;

  bool Next(const void** data, int* size) override;
  void BackUp(int count) override;
  bool Skip(int count) override;
  int64_t ByteCount() const override { return position_; }
  bool IsExhausted() const override { return position_ >= limit_ || input_->IsExhausted(); }

 private:
  ZeroCopyInputStream* input_;
  int64_t limit_;
  int64_t position_ = 0;
  // The part of the last chunk that lies beyond the limit.
  int hidden_ = 0;
};

// Reads several streams, one after the other. The array and the streams must outlive it. It cannot
// tell a stream's failure from its end, and goes on with the next in both cases.
class ONNX_LIGHT_PROTO_API ConcatenatingInputStream final : public ZeroCopyInputStream {
 public:
  ConcatenatingInputStream(ZeroCopyInputStream* const streams[], int count)
      : current_(streams), end_(streams + count) {}

  bool Next(const void** data, int* size) override;
  void BackUp(int count) override;
  bool Skip(int count) override;
  int64_t ByteCount() const override;

 private:
  void LeaveCurrent() { finished_bytes_ += (*current_++)->ByteCount(); }

  ZeroCopyInputStream* const* current_;
  ZeroCopyInputStream* const* end_;
  int64_t finished_bytes_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
