// Sources of bytes. To add one, derive from BinaryStream and override Read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "onnxlight/system/os.h"
#include "onnxlight/system/path_ref.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// Bytes in memory, and what keeps them alive, if anything does.
struct MemoryRange {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// A source of bytes for ParseFromStream. Each failure is thrown as a std::runtime_error.
class ONNX_LIGHT_PROTO_API BinaryStream {
 public:
  // What remaining() returns for a stream that does not know its length.
  static constexpr uint64_t kUnknownSize = UINT64_MAX;

  BinaryStream() = default;
  BinaryStream(const BinaryStream&) = delete;
  BinaryStream& operator=(const BinaryStream&) = delete;
  virtual ~BinaryStream();

  // Reads up to `size` bytes, and returns 0 only at the end.
  virtual size_t Read(void* buffer, size_t size) = 0;

  // The rest is optional, and serves speed or better messages.
  virtual std::string name() const { return {}; }
  virtual uint64_t remaining() const { return kUnknownSize; }
  // Returns how many bytes there were to skip.
  virtual uint64_t Skip(uint64_t count);
  // If all the rest is in memory, hands it over and moves to the end.
  virtual bool TakeRest(MemoryRange& /*rest*/) { return false; }
  // With these three, tensor data is read on several threads. ReadAt reads the whole range.
  virtual bool can_read_at() const { return false; }
  virtual uint64_t position() const { return 0; }
  virtual void ReadAt(uint64_t position, void* buffer, size_t size) const;
};

// Reads bytes that `owner`, or else the caller, keeps alive.
class ONNX_LIGHT_PROTO_API StringStream : public BinaryStream {
 public:
  explicit StringStream(std::string_view bytes, std::shared_ptr<const void> owner = {})
      : rest_{bytes, std::move(owner)} {}
  StringStream(const void* data, size_t size)
      : StringStream(std::string_view(static_cast<const char*>(data), size)) {}

  size_t Read(void* buffer, size_t size) override;
  uint64_t remaining() const override { return rest_.bytes.size(); }
  bool TakeRest(MemoryRange& rest) override;

 private:
  MemoryRange rest_;
};

// Reads a file, a pipe or a device. Short reads are buffered; long ones go straight to the caller.
class ONNX_LIGHT_PROTO_API FileStream : public BinaryStream {
 public:
  explicit FileStream(const PathRef& path);
  explicit FileStream(wire::os::File file);

  size_t Read(void* buffer, size_t size) override;
  std::string name() const override { return file_.path(); }
  uint64_t remaining() const override { return can_read_at() ? size_ - position_ : kUnknownSize; }
  uint64_t Skip(uint64_t count) override;
  bool can_read_at() const override { return size_ != kUnknownSize; }
  uint64_t position() const override { return position_; }
  void ReadAt(uint64_t position, void* buffer, size_t size) const override;

 protected:
  // Internal.
  const wire::os::File& file() const { return file_; }

 private:
  size_t ReadUnbuffered(void* buffer, size_t size);

  wire::os::File file_;
  uint64_t size_ = kUnknownSize;
  uint64_t position_ = 0;
  std::string buffer_;
  std::string_view buffered_;
};

// Maps a regular file, which must not shrink while anything borrows from it. Reads a pipe, or a
// file that cannot be mapped, as FileStream does.
class ONNX_LIGHT_PROTO_API MmapFileStream : public FileStream {
 public:
  using FileStream::FileStream;

  bool TakeRest(MemoryRange& rest) override;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
