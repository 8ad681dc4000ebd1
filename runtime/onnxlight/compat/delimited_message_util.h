// Stands in for protobuf's util/delimited_message_util.h: messages that follow each other in one
// stream, each after its length.
#pragma once

#include "onnxlight/compat/protobuf.h"

namespace ONNX_LIGHT_NAMESPACE::compat {

// Writes the message's size as a varint, and then the message. Returns false if the stream fails.
// It also returns false, with nothing written, for a message of 2 GB or more, whose length readers
// refuse.
inline bool SerializeDelimitedToCodedStream(const google::protobuf::MessageLite& message,
                                            io::CodedOutputStream* output) {
  const size_t size = message.ByteSizeLong();
  if (size > INT32_MAX) return false;
  output->WriteVarint64(size);
  return message.SerializeToCodedStream(output);
}

// Does the same to a zero-copy stream, which it does not flush.
inline bool SerializeDelimitedToZeroCopyStream(const google::protobuf::MessageLite& message,
                                               io::ZeroCopyOutputStream* output) {
  io::CodedOutputStream coded(output);
  return compat::SerializeDelimitedToCodedStream(message, &coded);
}

// Does the same to a std::ostream. All bytes have been passed to the ostream when it returns.
inline bool SerializeDelimitedToOstream(const google::protobuf::MessageLite& message,
                                        std::ostream* output) {
  io::OstreamOutputStream stream(output);
  return compat::SerializeDelimitedToZeroCopyStream(message, &stream) && stream.Flush();
}

// Does the same to a file descriptor, which it leaves open.
inline bool SerializeDelimitedToFileDescriptor(const google::protobuf::MessageLite& message,
                                               int descriptor) {
  io::FileOutputStream stream(descriptor);
  return compat::SerializeDelimitedToZeroCopyStream(message, &stream) && stream.Flush();
}

// Reads a size and a message of that size, and merges that into `message` without clearing it, as
// protobuf does. Returns false if there is no whole and valid message. `clean_eof`, unless it is
// null, is set to whether the only trouble was that the stream had ended before the size. Do not
// read on after another failure.
inline bool ParseDelimitedFromCodedStream(google::protobuf::MessageLite* message,
                                          io::CodedInputStream* input, bool* clean_eof) {
  const int start = input->CurrentPosition();
  int size = 0;
  const bool has_size = input->ReadVarintSizeAsInt(&size);
  const int body = input->CurrentPosition();
  if (clean_eof != nullptr) *clean_eof = !has_size && body == start;
  if (!has_size) return false;
  const io::CodedInputStream::Limit outer = input->PushLimit(size);
  return message->MergeFromCodedStream(input) && input->CurrentPosition() - body == size &&
         input->CheckEntireMessageConsumedAndPopLimit(outer);
}

// Does the same from a zero-copy stream, which then stands right after the message.
inline bool ParseDelimitedFromZeroCopyStream(google::protobuf::MessageLite* message,
                                             io::ZeroCopyInputStream* input, bool* clean_eof) {
  io::CodedInputStream coded(input);
  return compat::ParseDelimitedFromCodedStream(message, &coded, clean_eof);
}

}  // namespace ONNX_LIGHT_NAMESPACE::compat

// NOLINTBEGIN(misc-unused-using-decls)
namespace google::protobuf::util {

using ::ONNX_LIGHT_NAMESPACE::compat::ParseDelimitedFromCodedStream;
using ::ONNX_LIGHT_NAMESPACE::compat::ParseDelimitedFromZeroCopyStream;
using ::ONNX_LIGHT_NAMESPACE::compat::SerializeDelimitedToCodedStream;
using ::ONNX_LIGHT_NAMESPACE::compat::SerializeDelimitedToFileDescriptor;
using ::ONNX_LIGHT_NAMESPACE::compat::SerializeDelimitedToOstream;
using ::ONNX_LIGHT_NAMESPACE::compat::SerializeDelimitedToZeroCopyStream;

}  // namespace google::protobuf::util
// NOLINTEND(misc-unused-using-decls)
