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

bool Message::ParsePartialFromIstream(std::istream* input) {
  Clear();
  IstreamReader reader(*input);
  return wire::CompatibleMerge().Run(*this, reader) && input->eof();
}

bool Message::ParseFromIstream(std::istream* input) {
  return ParsePartialFromIstream(input) && IsInitialized();
}

bool Message::ParseFromFileDescriptor(int descriptor) {
  io::FileInputStream input(descriptor);
  return ParseFromZeroCopyStream(&input) && input.GetErrno() == 0;
}

bool Message::ParsePartialFromZeroCopyStream(io::ZeroCopyInputStream* input) {
  io::CodedInputStream coded(input);
  return ParsePartialFromCodedStream(&coded) && coded.ConsumedEntireMessage();
}

bool Message::ParseFromZeroCopyStream(io::ZeroCopyInputStream* input) {
  return ParsePartialFromZeroCopyStream(input) && IsInitialized();
}

bool Message::ParseFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size) {
  io::CodedInputStream coded(input);
  coded.PushLimit(size);
  return ParseFromCodedStream(&coded) && coded.ConsumedEntireMessage() &&
         coded.BytesUntilLimit() == 0;
}

bool Message::MergePartialFromCodedStream(io::CodedInputStream* input) {
  return input->MergeInto(*this);
}

bool Message::MergeFromCodedStream(io::CodedInputStream* input) {
  return MergePartialFromCodedStream(input) && IsInitialized();
}

bool Message::ParsePartialFromCodedStream(io::CodedInputStream* input) {
  Clear();
  return MergePartialFromCodedStream(input);
}

bool Message::ParseFromCodedStream(io::CodedInputStream* input) {
  return ParsePartialFromCodedStream(input) && IsInitialized();
}

bool Message::SerializeToOstream(std::ostream* output) const {
  WriteThrough(*this, [&](std::string_view bytes) {
    output->write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  });
  return output->good();
}

bool Message::SerializeToFileDescriptor(int descriptor) const {
  wire::os::File file = wire::os::File::Borrow(descriptor);
  try {
    WriteThrough(*this, [&](std::string_view bytes) { file.Write(bytes.data(), bytes.size()); });
  } catch (const wire::os::Error&) {
    return false;
  }
  return true;
}

bool Message::SerializeToZeroCopyStream(io::ZeroCopyOutputStream* output) const {
  io::CodedOutputStream coded(output);
  return SerializeToCodedStream(&coded);
}

bool Message::SerializeToCodedStream(io::CodedOutputStream* output) const {
  WriteThrough(*this, [&](std::string_view bytes) { output->WriteBytes(bytes); });
  return !output->HadError();
}

}  // namespace ONNX_LIGHT_NAMESPACE
