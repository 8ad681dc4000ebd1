// The methods of Message that take protobuf's kinds of stream.
#include <istream>
#include <ostream>

#include "onnxlight/io/coded_stream.h"
#include "onnxlight/io/file_streams.h"
#include "onnxlight/wire/parse.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

class IstreamReader final : public utils::BinaryStream {
 public:
  explicit IstreamReader(std::istream& input) : input_(input) {}
  size_t Read(void* buffer, size_t size) override {
    input_.read(static_cast<char*>(buffer), static_cast<std::streamsize>(size));
    return static_cast<size_t>(input_.gcount());
  }

 private:
  std::istream& input_;
};

class WriterOf final : public utils::BinaryWriteStream {
 public:
  explicit WriterOf(utils::FunctionRef<void(std::string_view)> write) : write_(write) {}
  void Write(const void* data, size_t size) override {
    write_({static_cast<const char*>(data), size});
  }

 private:
  utils::FunctionRef<void(std::string_view)> write_;
};

void WriteThrough(const Message& message, utils::FunctionRef<void(std::string_view)> write) {
  WriterOf writer(write);
  wire::Serializer(message).WriteTo(writer);
}

}  // namespace

bool MessageLite::ParsePartialFromIstream(std::istream* input) {
  Clear();
  IstreamReader reader(*input);
  return wire::CompatibleMerge().Run(*this, reader) && input->eof();
}

bool MessageLite::ParseFromIstream(std::istream* input) {
  return ParsePartialFromIstream(input) && IsInitialized();
}

bool MessageLite::ParsePartialFromFileDescriptor(int descriptor) {
  io::FileInputStream input(descriptor);
  return ParsePartialFromZeroCopyStream(&input) && input.GetErrno() == 0;
}

bool MessageLite::ParseFromFileDescriptor(int descriptor) {
  return ParsePartialFromFileDescriptor(descriptor) && IsInitialized();
}

bool MessageLite::ParsePartialFromZeroCopyStream(io::ZeroCopyInputStream* input) {
  io::CodedInputStream coded(input);
  return ParsePartialFromCodedStream(&coded) && coded.ConsumedEntireMessage();
}

bool MessageLite::ParseFromZeroCopyStream(io::ZeroCopyInputStream* input) {
  return ParsePartialFromZeroCopyStream(input) && IsInitialized();
}

bool MessageLite::MergePartialFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size) {
  io::CodedInputStream coded(input);
  coded.PushLimit(size);
  return MergePartialFromCodedStream(&coded) && coded.ConsumedEntireMessage() &&
         coded.BytesUntilLimit() == 0;
}

bool MessageLite::MergeFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size) {
  return MergePartialFromBoundedZeroCopyStream(input, size) && IsInitialized();
}

bool MessageLite::ParsePartialFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size) {
  Clear();
  return MergePartialFromBoundedZeroCopyStream(input, size);
}

bool MessageLite::ParseFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size) {
  return ParsePartialFromBoundedZeroCopyStream(input, size) && IsInitialized();
}

bool MessageLite::MergePartialFromCodedStream(io::CodedInputStream* input) {
  return input->MergeInto(*this);
}

bool MessageLite::MergeFromCodedStream(io::CodedInputStream* input) {
  return MergePartialFromCodedStream(input) && IsInitialized();
}

bool MessageLite::ParsePartialFromCodedStream(io::CodedInputStream* input) {
  Clear();
  return MergePartialFromCodedStream(input);
}

bool MessageLite::ParseFromCodedStream(io::CodedInputStream* input) {
  return ParsePartialFromCodedStream(input) && IsInitialized();
}

bool MessageLite::SerializeToOstream(std::ostream* output) const {
  WriteThrough(*this, [&](std::string_view bytes) {
    output->write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  });
  return output->good();
}

bool MessageLite::SerializeToFileDescriptor(int descriptor) const {
  wire::os::File file = wire::os::File::Borrow(descriptor);
  try {
    WriteThrough(*this, [&](std::string_view bytes) { file.Write(bytes.data(), bytes.size()); });
  } catch (const wire::os::Error&) {
    return false;
  }
  return true;
}

bool MessageLite::SerializeToZeroCopyStream(io::ZeroCopyOutputStream* output) const {
  io::CodedOutputStream coded(output);
  return SerializeToCodedStream(&coded);
}

bool MessageLite::SerializeToCodedStream(io::CodedOutputStream* output) const {
  WriteThrough(*this, [&](std::string_view bytes) { output->WriteBytes(bytes); });
  return !output->HadError();
}

}  // namespace ONNX_LIGHT_NAMESPACE
