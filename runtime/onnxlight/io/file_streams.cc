#include "onnxlight/io/file_streams.h"

#include <istream>
#include <ostream>
#include <utility>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::io {
namespace {

using wire::os::File;

class IstreamSource final : public CopyingInputStream {
 public:
  explicit IstreamSource(std::istream* input) : input_(input) {}
  int Read(void* buffer, int size) override {
    const auto count = static_cast<int>(input_->read(static_cast<char*>(buffer), size).gcount());
    return count == 0 && !input_->eof() ? -1 : count;
  }

 private:
  std::istream* input_;
};

class OstreamSink final : public CopyingOutputStream {
 public:
  explicit OstreamSink(std::ostream* output) : output_(output) {}
  bool Write(const void* buffer, int size) override {
    return output_->write(static_cast<const char*>(buffer), size).good();
  }

 private:
  std::ostream* output_;
};

template <class Call>
bool Succeeds(int& error_number, Call call) {
  try {
    call();
    return true;
  } catch (const wire::os::Error& error) {
    error_number = error.number();
    return false;
  }
}

}  // namespace

class DescriptorStream::Source final : public CopyingInputStream {
 public:
  explicit Source(DescriptorStream& owner) : owner_(owner) {}
  int Read(void* buffer, int size) override {
    int count = -1;
    Succeeds(owner_.errno_, [&] {
      count = static_cast<int>(
          File::Borrow(owner_.descriptor_).Read(buffer, static_cast<size_t>(size)));
    });
    return count;
  }

 private:
  DescriptorStream& owner_;
};

class DescriptorStream::Sink final : public CopyingOutputStream {
 public:
  explicit Sink(DescriptorStream& owner) : owner_(owner) {}
  bool Write(const void* buffer, int size) override {
    return Succeeds(owner_.errno_, [&] {
      File::Borrow(owner_.descriptor_).Write(buffer, static_cast<size_t>(size));
    });
  }

 private:
  DescriptorStream& owner_;
};

DescriptorStream::~DescriptorStream() {
  if (closes_on_delete_) Close();
}

bool DescriptorStream::Close() {
  return Succeeds(errno_, [&] { File::Borrow(std::exchange(descriptor_, -1)).Close(); });
}

IstreamInputStream::IstreamInputStream(std::istream* input, int block_size)
    : CopyingInputStreamAdaptor(new IstreamSource(input), block_size) {
  SetOwnsCopyingStream(true);
}

OstreamOutputStream::OstreamOutputStream(std::ostream* output, int block_size)
    : CopyingOutputStreamAdaptor(new OstreamSink(output), block_size) {
  SetOwnsCopyingStream(true);
}

FileInputStream::FileInputStream(int descriptor, int block_size)
    : DescriptorStream(descriptor), CopyingInputStreamAdaptor(new Source(*this), block_size) {
  SetOwnsCopyingStream(true);
}

FileOutputStream::FileOutputStream(int descriptor, int block_size)
    : DescriptorStream(descriptor), CopyingOutputStreamAdaptor(new Sink(*this), block_size) {
  SetOwnsCopyingStream(true);
}

}  // namespace ONNX_LIGHT_NAMESPACE::io
