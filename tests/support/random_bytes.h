#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <random>
#include <string>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::test {

// Writes messages as no serializer would, but any parser must read: fields out of order and twice,
// packed or not, with long varints, unknown fields and extreme values.
class RandomBytes {
 public:
  explicit RandomBytes(uint64_t seed) : engine_(seed) {}

  std::string Message(const google::protobuf::Descriptor& type, int depth = 0);
  // Changes, inserts or removes a few bytes.
  std::string Mutate(std::string bytes);
  size_t Below(size_t limit) { return static_cast<size_t>(engine_() % limit); }

 private:
  uint64_t Number();
  std::string Varint(uint64_t value, size_t longest);
  std::string Tag(int number, int wire_type);
  std::string Delimited(int number, const std::string& body);
  std::string Scalar(int wire_type);
  std::string Text();
  std::string Unknown(int number, int depth);
  std::string Field(const google::protobuf::FieldDescriptor& field, int depth);

  std::mt19937_64 engine_;
};

// With maps in key order, as ours always are.
std::string SerializeSorted(const google::protobuf::Message& message);

}  // namespace ONNX_LIGHT_NAMESPACE::test
