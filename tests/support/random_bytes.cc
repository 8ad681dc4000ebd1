#include "tests/support/random_bytes.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format.h>

#include <array>

namespace ONNX_LIGHT_NAMESPACE::test {

using google::protobuf::FieldDescriptor;

uint64_t RandomBytes::Number() {
  switch (Below(5)) {
    case 0:
      return Below(4);
    case 1:
      return 0 - uint64_t{Below(9)};
    case 2:
      return (uint64_t{1} << Below(64)) - Below(2);
    default:
      return engine_() >> Below(64);
  }
}

std::string RandomBytes::Varint(uint64_t value, size_t longest) {
  const size_t least = Below(16) == 0 ? Below(longest) + 1 : 1;
  std::string bytes;
  for (; value >= 0x80 || bytes.size() + 1 < least; value >>= 7)
    bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string RandomBytes::Tag(int number, int wire_type) {
  return Varint(static_cast<uint64_t>(number) << 3 | static_cast<uint64_t>(wire_type), 5);
}

std::string RandomBytes::Delimited(int number, const std::string& body) {
  const std::string tag = Tag(number, 2);
  return tag + Varint(body.size(), 5) + body;
}

std::string RandomBytes::Scalar(int wire_type) {
  const uint64_t value = Number();
  if (wire_type == 0) return Varint(value, 10);
  return {reinterpret_cast<const char*>(&value), wire_type == 1 ? 8U : 4U};
}

std::string RandomBytes::Text() {
  const char* const pieces[] = {
      "a", "name", " ", "\"", "\n", "\\", "\xC3\xA9", "\xF0\x9F\x99\x82", "\x7F"};
  const char* const malformed[] = {"\xFF", "\xED\xA0\x80", "\xC0\x80", "\xF4\x90\x80\x80",
                                   "\xE2\x82"};
  std::string text;
  for (size_t count = Below(Below(10) == 0 ? 200 : 6); count > 0; --count)
    text += pieces[Below(std::size(pieces))];
  if (Below(100) == 0) text += malformed[Below(std::size(malformed))];
  // Long enough for a stream to be read in several windows.
  if (Below(400) == 0) text.append(60000 + Below(20000), 'x');
  return text;
}

std::string RandomBytes::Unknown(int number, int depth) {
  const int wire_type = std::array{0, 1, 2, 3, 5}[Below(5)];
  if (wire_type == 2) return Delimited(number, Text());
  std::string bytes = Tag(number, wire_type);
  if (wire_type != 3) return bytes + Scalar(wire_type);
  if (depth < 6) bytes += Unknown(static_cast<int>(Below(40)) + 1, depth + 1);
  return bytes + Tag(number, 4);
}

std::string RandomBytes::Field(const FieldDescriptor& field, int depth) {
  const int wire_type = google::protobuf::internal::WireFormat::WireTypeForFieldType(field.type());
  if (field.type() == FieldDescriptor::TYPE_GROUP) {
    std::string bytes = Tag(field.number(), 3);
    bytes += Message(*field.message_type(), depth + 1);
    return bytes + Tag(field.number(), 4);
  }
  if (wire_type == 2) {
    return Delimited(field.number(), field.message_type() != nullptr
                                         ? Message(*field.message_type(), depth + 1)
                                         : Text());
  }
  // libprotobuf 3.21 tests only 32 bits of a bool in a map; later versions test all, as we do.
  if (GOOGLE_PROTOBUF_VERSION < 4000000 && field.type() == FieldDescriptor::TYPE_BOOL &&
      field.containing_type()->options().map_entry()) {
    const std::string tag = Tag(field.number(), 0);
    return tag + Varint(Below(3), 10);
  }
  if (!field.is_repeated() || Below(2) == 0) {
    const std::string tag = Tag(field.number(), wire_type);
    return tag + Scalar(wire_type);
  }
  std::string packed;
  for (size_t count = Below(Below(4) == 0 ? 60 : 4); count > 0; --count)
    packed += Scalar(wire_type);
  return Delimited(field.number(), packed);
}

std::string RandomBytes::Message(const google::protobuf::Descriptor& type, int depth) {
  std::string bytes;
  if (type.field_count() == 0) return bytes;
  for (size_t count = Below(depth == 0 ? 24 : depth < 6 ? 7 : 2); count > 0; --count) {
    const FieldDescriptor& field =
        *type.field(static_cast<int>(Below(static_cast<size_t>(type.field_count()))));
    const size_t kind = Below(60);
    if (kind < 4) {
      bytes += Unknown(kind == 0 ? field.number() : 100 + static_cast<int>(Below(3000)), depth);
      continue;
    }
    for (size_t run = Below(4) == 0 ? 3 : 1; run > 0; --run) bytes += Field(field, depth);
  }
  return bytes;
}

std::string RandomBytes::Mutate(std::string bytes) {
  for (size_t count = Below(3) + 1; count > 0 && !bytes.empty(); --count) {
    const size_t place = Below(bytes.size());
    const auto byte = static_cast<char>(engine_());
    switch (Below(4)) {
      case 0:
        bytes[place] = byte;
        break;
      case 1:
        bytes[place] = static_cast<char>(bytes[place] ^ 1 << Below(8));
        break;
      case 2:
        bytes.insert(place, 1, byte);
        break;
      default:
        bytes.erase(place, Below(4) + 1);
    }
  }
  return bytes;
}

std::string SerializeSorted(const google::protobuf::Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    if (!message.SerializePartialToCodedStream(&coded)) throw std::runtime_error("not serialized");
  }
  return bytes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
