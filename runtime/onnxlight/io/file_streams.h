// Zero-copy streams over C++ streams and file descriptors, with protobuf's API.
#pragma once

#include <iosfwd>

#include "onnxlight/io/zero_copy_stream.h"

namespace ONNX_LIGHT_NAMESPACE::io {

class ONNX_LIGHT_PROTO_API IstreamInputStream final : public CopyingInputStreamAdaptor {
 public:
  explicit IstreamInputStream(std::istream* input, int block_size = -1);
};

class ONNX_LIGHT_PROTO_API OstreamOutputStream final : public CopyingOutputStreamAdaptor {
 public:
  explicit OstreamOutputStream(std::ostream* output, int block_size = -1);
};

// What the two file streams share.
class ONNX_LIGHT_PROTO_API DescriptorStream {
 public:
  explicit DescriptorStream(int descriptor) : descriptor_(descriptor) {}
  DescriptorStream(const DescriptorStream&) = delete;
  DescriptorStream& operator=(const DescriptorStream&) = delete;
  ~DescriptorStream();

  bool Close();
  void SetCloseOnDelete(bool closes) { closes_on_delete_ = closes; }
  // That of the last failure, or 0.
  int GetErrno() const { return errno_; }

 protected:
  class Source;
  class Sink;

 private:
  int descriptor_;
  int errno_ = 0;
  bool closes_on_delete_ = false;
};

class ONNX_LIGHT_PROTO_API FileInputStream final : public DescriptorStream,
                                                   public CopyingInputStreamAdaptor {
 public:
  explicit FileInputStream(int descriptor, int block_size = -1);
};

class ONNX_LIGHT_PROTO_API FileOutputStream final : public DescriptorStream,
                                                    public CopyingOutputStreamAdaptor {
 public:
  explicit FileOutputStream(int descriptor, int block_size = -1);

  bool Close() {
    const bool flushed = Flush();
    return DescriptorStream::Close() && flushed;
  }
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
