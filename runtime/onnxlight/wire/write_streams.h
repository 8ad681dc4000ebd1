// Sinks of bytes. To add one, derive from BinaryWriteStream and override Write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "onnxlight/system/file_transaction.h"
#include "onnxlight/system/path_ref.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// A destination of bytes for SerializeToStream. Each failure is thrown as a std::runtime_error.
class ONNX_LIGHT_PROTO_API BinaryWriteStream {
 public:
  BinaryWriteStream() = default;
  BinaryWriteStream(const BinaryWriteStream&) = delete;
  BinaryWriteStream& operator=(const BinaryWriteStream&) = delete;
  virtual ~BinaryWriteStream();

  // Appends all of the bytes.
  virtual void Write(const void* data, size_t size) = 0;

  // The rest is optional, and serves speed.
  // Announces that `size` more bytes will come.
  virtual void Reserve(uint64_t /*size*/) {}
  // With these three, tensor data is written on several threads. LeaveGap passes over `size` bytes
  // and returns their position, for WriteAt to fill.
  virtual bool can_write_at() const { return false; }
  virtual uint64_t LeaveGap(uint64_t size);
  virtual void WriteAt(uint64_t position, const void* data, size_t size);
};

// Appends to a string of the caller's, or to its own.
class ONNX_LIGHT_PROTO_API StringWriteStream : public BinaryWriteStream {
 public:
  StringWriteStream() = default;
  explicit StringWriteStream(std::string* target) : target_(target) {}

  void Write(const void* data, size_t size) override;
  void Reserve(uint64_t size) override;
  // The string that it appends to.
  const std::string& str() const { return *target_; }

 private:
  std::string own_;
  std::string* target_ = &own_;
};

// Writes a file under a temporary name, or a pipe or device directly. Close gives the file its
// name; a stream that is destroyed without it leaves the path as it was.
class ONNX_LIGHT_PROTO_API FileWriteStream : public BinaryWriteStream {
 public:
  // `fsync` and `in_place` are those of SerializeOptions.
  explicit FileWriteStream(const PathRef& path, bool fsync = false, bool in_place = false);
  // Writes one file of a larger transaction, which Close then leaves to its owner to commit.
  FileWriteStream(const wire::FileTransaction& transaction,
                  const wire::FileTransaction::Staged& staged);

  void Write(const void* data, size_t size) override;
  void Reserve(uint64_t size) override;
  bool can_write_at() const override { return is_regular_; }
  uint64_t LeaveGap(uint64_t size) override;
  void WriteAt(uint64_t position, const void* data, size_t size) override;
  // Ends the file, and gives it its name. Call it once, after the last write.
  virtual void Close();

 protected:
  // Internal.
  const wire::os::File& file() const { return file_; }
  // Internal. How many bytes are sure to have their disk space.
  uint64_t reserved() const { return reserved_; }

 private:
  std::unique_ptr<wire::FileTransaction> own_transaction_;
  const wire::FileTransaction& transaction_;
  wire::FileTransaction::Staged staged_;
  wire::os::File file_;
  bool is_regular_ = !staged_.temporary.empty();
  uint64_t position_ = 0;
  uint64_t reserved_ = 0;
};

// Writes through a mapping, where the file system can promise the space. Threads then do not
// queue for the file's lock.
class ONNX_LIGHT_PROTO_API MmapFileWriteStream : public FileWriteStream {
 public:
  using FileWriteStream::FileWriteStream;

  void Reserve(uint64_t size) override;
  void WriteAt(uint64_t position, const void* data, size_t size) override;
  void Close() override;

 private:
  std::shared_ptr<char> mapping_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
