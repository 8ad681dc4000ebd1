// Streams that lend their own buffers to the caller, with the API of protobuf's zero-copy streams.
// They serve code that was written against those, and report failure by their return values. A
// stream is for one thread at a time.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::io {

// A source of bytes that hands them out in chunks. Derive from it to add a source of your own.
class ONNX_LIGHT_PROTO_API ZeroCopyInputStream {
 public:
  ZeroCopyInputStream() = default;
  ZeroCopyInputStream(const ZeroCopyInputStream&) = delete;
  ZeroCopyInputStream& operator=(const ZeroCopyInputStream&) = delete;
  virtual ~ZeroCopyInputStream();

  // Points `data` and `size` at the next chunk, which stays valid until the next call on the
  // stream. Returns false at the end, and after an error.
  virtual bool Next(const void** data, int* size) = 0;
  // Gives back the last `count` bytes of the chunk that Next has just returned, so that they are
  // read again. `count` must not exceed the size of that chunk.
  virtual void BackUp(int count) = 0;
  // Passes over `count` bytes. Returns false if the stream ends or fails first.
  virtual bool Skip(int count) = 0;
  // Returns how many bytes have been read or skipped, less those that were given back.
  virtual int64_t ByteCount() const = 0;
  // Returns true if the stream knows that nothing follows the last chunk, which lets the parser
  // read that chunk in place. protobuf has no such method, and you need not override it.
  virtual bool IsExhausted() const { return false; }
};

// A destination of bytes that hands out buffers to fill. Derive from it to add one of your own.
class ONNX_LIGHT_PROTO_API ZeroCopyOutputStream {
 public:
  ZeroCopyOutputStream() = default;
  ZeroCopyOutputStream(const ZeroCopyOutputStream&) = delete;
  ZeroCopyOutputStream& operator=(const ZeroCopyOutputStream&) = delete;
  virtual ~ZeroCopyOutputStream();

  // Points `data` and `size` at a buffer to fill, which stays valid until the next call on the
  // stream. All of it counts as written unless you give some back. Returns false if the stream is
  // full or has failed.
  virtual bool Next(void** data, int* size) = 0;
  // Gives back the last `count` bytes of the buffer that Next has just returned, as unused.
  virtual void BackUp(int count) = 0;
  // Returns how many bytes count as written.
  virtual int64_t ByteCount() const = 0;
};

// Reads an array, which must outlive the stream. The array comes as one chunk, or in chunks of
// `block_size` bytes if that is positive.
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

// Writes into an array, which must outlive the stream. Next returns false once the array is full.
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

// Appends to a string, which must outlive the stream. The string has spare bytes at its end until
// they are given back, so destroy or trim a CodedOutputStream before you read it. ByteCount
// includes what the string held at the start.
class ONNX_LIGHT_PROTO_API StringOutputStream final : public ZeroCopyOutputStream {
 public:
  explicit StringOutputStream(std::string* target) : target_(target) {}

  bool Next(void** data, int* size) override;
  void BackUp(int count) override { target_->resize(target_->size() - static_cast<size_t>(count)); }
  int64_t ByteCount() const override { return static_cast<int64_t>(target_->size()); }

 private:
  std::string* target_;
};

// A source that copies its bytes into the caller's buffer. It is simpler to write than a
// ZeroCopyInputStream, and CopyingInputStreamAdaptor turns it into one.
class ONNX_LIGHT_PROTO_API CopyingInputStream {
 public:
  virtual ~CopyingInputStream();
  // Reads up to `size` bytes, and returns how many it read: 0 at the end, and -1 after an error.
  virtual int Read(void* buffer, int size) = 0;
  // Passes over up to `count` bytes, and returns how many. By default it reads and drops them.
  virtual int Skip(int count);
};

// A destination that copies bytes from the caller's buffer. CopyingOutputStreamAdaptor turns it
// into a ZeroCopyOutputStream.
class ONNX_LIGHT_PROTO_API CopyingOutputStream {
 public:
  virtual ~CopyingOutputStream();
  // Writes all `size` bytes, or returns false.
  virtual bool Write(const void* buffer, int size) = 0;
};

// Reads a CopyingInputStream through a buffer of `block_size` bytes, or of 64 KiB if that is not
// positive. The source must outlive the adaptor. After one error of the source, every further read
// from it fails.
class ONNX_LIGHT_PROTO_API CopyingInputStreamAdaptor : public ZeroCopyInputStream {
 public:
  explicit CopyingInputStreamAdaptor(CopyingInputStream* source, int block_size = -1);
  ~CopyingInputStreamAdaptor() override;

  // With true, the adaptor deletes its source when it is destroyed.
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

// Writes to a CopyingOutputStream through a buffer of `block_size` bytes, or of 64 KiB if that is
// not positive. The sink must outlive the adaptor. The destructor flushes, but cannot report a
// failure, so call Flush first.
class ONNX_LIGHT_PROTO_API CopyingOutputStreamAdaptor : public ZeroCopyOutputStream {
 public:
  explicit CopyingOutputStreamAdaptor(CopyingOutputStream* sink, int block_size = -1);
  ~CopyingOutputStreamAdaptor() override;

  // With true, the adaptor deletes its sink when it is destroyed.
  void SetOwnsCopyingStream(bool owns) { owns_ = owns; }
  // Passes the buffered bytes to the sink. Returns false if this write or an earlier one failed.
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
