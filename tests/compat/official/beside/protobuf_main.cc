// Reads a model from the standard input, and prints the reply. The request passes through the
// streams that ONNX's headers name too.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "answer.h"

int main() {
  const std::string bytes = ReadRequest().SerializeAsString();
  google::protobuf::io::ArrayInputStream array(bytes.data(), static_cast<int>(bytes.size()));
  google::protobuf::io::CodedInputStream coded(&array);
  checking::Request request;
  return request.ParseFromCodedStream(&coded) ? PrintAsJson(Answer(request)) : 1;
}
