// Streams with the API of protobuf's zero-copy streams, for code that was written against those.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::io {

class ONNX_LIGHT_PROTO_API ZeroCopyInputStream {
 public:
  ZeroCopyInputStream() = default;
  ZeroCopyInputStream(const ZeroCopyInputStream&) = delete;
  ZeroCopyInputStream& operator=(const ZeroCopyInputStream&) = delete;
  virtual ~ZeroCopyInputStream();

  // Lends the next chunk, until the next call. False at the end or after an error.
  virtual bool Next(const void** data, int* size) = 0;
  // Gives back the end of the last chunk.
  virtual void BackUp(int count) = 0;
  virtual bool Skip(int count) = 0;
  virtual int64_t ByteCount() const = 0;
  // True when the last chunk is known to be the end, which lets it be parsed in place.
  virtual bool IsExhausted() const { return false; }
};

class ONNX_LIGHT_PROTO_API ZeroCopyOutputStream {
 public:
  ZeroCopyOutputStream() = default;
  ZeroCopyOutputStream(const ZeroCopyOutputStream&) = delete;
  ZeroCopyOutputStream& operator=(const ZeroCopyOutputStream&) = delete;
  virtual ~ZeroCopyOutputStream();

  // Lends a chunk, which counts as written unless it is given back.
  virtual bool Next(void** data, int* size) = 0;
  virtual void BackUp(int count) = 0;
  virtual int64_t ByteCount() const = 0;
};

class ONNX_LIGHT_PROTO_API ArrayInputStream final : public ZeroCopyInputStream {
 public:
  ArrayInputStream(const void* data, int size, int block_size = -1)
      : data_(static_cast<const char*>(data)),
        size_(size),
        block_size_(block_size > 0 ? block_size : size) {}

  bool Next(const void** data, int* size) override;
  void BackUp(int count) override { position_ -= count; }
  bool Skip(int count) override;
  int64_t ByteCount() const override { return position_; }
  bool IsExhausted() const override { return position_ >= size_; }

 private:
  const char* data_;
  int size_;
  int block_size_;
  int position_ = 0;
};

class ONNX_LIGHT_PROTO_API ArrayOutputStream final : public ZeroCopyOutputStream {
 public:
  ArrayOutputStream(void* data, int size, int block_size = -1) : chunks_(data, size, block_size) {}

  bool Next(void** data, int* size) override {
    return chunks_.Next(const_cast<const void**>(data), size);
  }
  void BackUp(int count) override { chunks_.BackUp(count); }
  int64_t ByteCount() const override { return chunks_.ByteCount(); }

 private:
  ArrayInputStream chunks_;
};

// Appends to a string.
class ONNX_LIGHT_PROTO_API StringOutputStream final : public ZeroCopyOutputStream {
 public:
  explicit StringOutputStream(std::string* target) : target_(target) {}

  bool Next(void** data, int* size) override;
  void BackUp(int count) override { target_->resize(target_->size() - static_cast<size_t>(count)); }
  int64_t ByteCount() const override { return static_cast<int64_t>(target_->size()); }

 private:
  std::string* target_;
};

class ONNX_LIGHT_PROTO_API CopyingInputStream {
 public:
  virtual ~CopyingInputStream();
  // Returns the number of bytes read: 0 at the end, and -1 after an error.
  virtual int Read(void* buffer, int size) = 0;
  virtual int Skip(int count);
};

class ONNX_LIGHT_PROTO_API CopyingOutputStream {
 public:
  virtual ~CopyingOutputStream();
  virtual bool Write(const void* buffer, int size) = 0;
};

class ONNX_LIGHT_PROTO_API CopyingInputStreamAdaptor : public ZeroCopyInputStream {
 public:
  explicit CopyingInputStreamAdaptor(CopyingInputStream* source, int block_size = -1);
  ~CopyingInputStreamAdaptor() override;

  void SetOwnsCopyingStream(bool owns) { owns_ = owns; }
  bool Next(const void** data, int* size) override;
  void BackUp(int count) override;
  bool Skip(int count) override;
  int64_t ByteCount() const override { return position_; }

 private:
  CopyingInputStream* source_;
  bool owns_ = false;
  bool failed_ = false;
  std::string buffer_;
  int filled_ = 0;
  int unread_ = 0;
  int64_t position_ = 0;
};

class ONNX_LIGHT_PROTO_API CopyingOutputStreamAdaptor : public ZeroCopyOutputStream {
 public:
  explicit CopyingOutputStreamAdaptor(CopyingOutputStream* sink, int block_size = -1);
  ~CopyingOutputStreamAdaptor() override;

  void SetOwnsCopyingStream(bool owns) { owns_ = owns; }
  bool Flush();
  bool Next(void** data, int* size) override;
  void BackUp(int count) override { filled_ -= count; }
  int64_t ByteCount() const override { return flushed_ + filled_; }

 private:
  CopyingOutputStream* sink_;
  bool owns_ = false;
  bool failed_ = false;
  std::string buffer_;
  int filled_ = 0;
  int64_t flushed_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
