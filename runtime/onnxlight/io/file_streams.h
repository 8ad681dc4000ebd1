// Zero-copy streams over C++ streams and file descriptors, with protobuf's API. Each has a buffer
// of `block_size` bytes, or of 64 KiB if that is not positive.
#pragma once

#include <iosfwd>

#include "onnxlight/io/zero_copy_stream.h"

namespace ONNX_LIGHT_NAMESPACE::io {

// Reads a std::istream, which must outlive it. It reads ahead, so the istream may end up past the
// bytes that you have used.
class ONNX_LIGHT_PROTO_API IstreamInputStream final : public CopyingInputStreamAdaptor {
 public:
  explicit IstreamInputStream(std::istream* input, int block_size = -1);
};

// Writes to a std::ostream, which must outlive it. The last bytes reach the ostream when you call
// Flush or destroy this object.
class ONNX_LIGHT_PROTO_API OstreamOutputStream final : public CopyingOutputStreamAdaptor {
 public:
  explicit OstreamOutputStream(std::ostream* output, int block_size = -1);
};

// The base of the two file streams, which holds their file descriptor. The descriptor stays the
// caller's to close, unless Close or SetCloseOnDelete is called.
class ONNX_LIGHT_PROTO_API DescriptorStream {
 public:
  explicit DescriptorStream(int descriptor) : descriptor_(descriptor) {}
  DescriptorStream(const DescriptorStream&) = delete;
  DescriptorStream& operator=(const DescriptorStream&) = delete;
  ~DescriptorStream();

  // Closes the descriptor. Returns false if that fails, and GetErrno then tells why.
  bool Close();
  // With true, the destructor closes the descriptor. It cannot report a failure.
  void SetCloseOnDelete(bool closes) { closes_on_delete_ = closes; }
  // Returns the errno of the last read, write or close that failed, or 0. It tells an error from
  // the end of the file.
  int GetErrno() const { return errno_; }

 protected:
  class Source;
  class Sink;

 private:
  int descriptor_;
  int errno_ = 0;
  bool closes_on_delete_ = false;
};

// Reads an open file descriptor from its current position. It reads ahead.
class ONNX_LIGHT_PROTO_API FileInputStream final : public DescriptorStream,
                                                   public CopyingInputStreamAdaptor {
 public:
  explicit FileInputStream(int descriptor, int block_size = -1);
};

// Writes to an open file descriptor. Call Flush or Close to learn whether the last bytes were
// written.
class ONNX_LIGHT_PROTO_API FileOutputStream final : public DescriptorStream,
                                                    public CopyingOutputStreamAdaptor {
 public:
  explicit FileOutputStream(int descriptor, int block_size = -1);

  // Flushes, and then closes the descriptor. Returns false if either fails.
  bool Close() {
    const bool flushed = Flush();
    return DescriptorStream::Close() && flushed;
  }
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
