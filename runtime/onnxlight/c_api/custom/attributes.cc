// Attributes that stand alone: for a built-in operator that a kernel calls, and in shape inference.
#include <array>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/custom/kernel.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/core/exchange.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

// In the order of OrtOpAttrType.
constexpr AttributeProto::AttributeType kAttributeTypes[] = {
    AttributeProto::UNDEFINED, AttributeProto::INT,    AttributeProto::INTS,
    AttributeProto::FLOAT,     AttributeProto::FLOATS, AttributeProto::STRING,
    AttributeProto::STRINGS,   AttributeProto::GRAPH,  AttributeProto::TENSOR};

template <class T>
std::span<const T> ItemsAt(const void* data, int count) {
  if (count < 0) RefuseArgument({"an attribute cannot have ", count, " items"});
  return ArrayAt(static_cast<const T*>(data), static_cast<size_t>(count));
}

OrtOpAttr* CreateOpAttr(std::string_view name, const void* data, int count, OrtOpAttrType type) {
  AttributeProto proto;
  proto.set_name(name);
  switch (type) {
    case ORT_OP_ATTR_INT:
      proto.set_i(ItemsAt<int64_t>(data, 1)[0]);
      break;
    case ORT_OP_ATTR_FLOAT:
      proto.set_f(ItemsAt<float>(data, 1)[0]);
      break;
    case ORT_OP_ATTR_STRING:
      proto.set_s(std::string_view(ItemsAt<char>(data, count).data(), static_cast<size_t>(count)));
      break;
    case ORT_OP_ATTR_INTS:
      for (const int64_t number : ItemsAt<int64_t>(data, count)) proto.add_ints(number);
      break;
    case ORT_OP_ATTR_FLOATS:
      for (const float number : ItemsAt<float>(data, count)) proto.add_floats(number);
      break;
    case ORT_OP_ATTR_STRINGS:
      for (const char* text : ItemsAt<const char*>(data, count)) proto.add_strings(TextAt(text));
      break;
    default:
      Refuse(ErrorClass::kFail,
             {"an attribute of the type ", static_cast<int>(type), " cannot be made"});
  }
  proto.set_type(kAttributeTypes[type]);
  return new OrtOpAttr{std::move(proto)};
}

OrtOpAttrType OpAttr_GetType(const OrtOpAttr& attribute) {
  const auto* found = std::ranges::find(kAttributeTypes, attribute.proto.type());
  if (found == std::end(kAttributeTypes))
    RefuseArgument({"the API has no name for the type of that attribute"});
  return static_cast<OrtOpAttrType>(found - kAttributeTypes);
}

const char* OpAttr_GetName(const OrtOpAttr& attribute) { return attribute.proto.name().c_str(); }

template <class T>
std::string BytesOfNumbers(std::span<const T> numbers) {
  return numbers.empty()
             ? ""
             : std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
}

std::string BytesOfAttribute(const AttributeProto& proto) {
  std::string joined;
  switch (proto.type()) {
    case AttributeProto::INT:
      return BytesOfNumbers<int64_t>(std::array{proto.i()});
    case AttributeProto::FLOAT:
      return BytesOfNumbers<float>(std::array{proto.f()});
    case AttributeProto::INTS:
      return BytesOfNumbers<int64_t>(proto.ints());
    case AttributeProto::FLOATS:
      return BytesOfNumbers<float>(proto.floats());
    case AttributeProto::STRING:
      return proto.s();
    case AttributeProto::STRINGS:
      for (const std::string& text : proto.strings()) joined += text + '\0';
      return joined;
    default:
      RefuseArgument({"attribute ", utils::Quoted(proto.name()), " cannot be read as bytes"});
  }
}

// In the versions up to kLastVersionOfCStrings, `count` is ignored for a string.
OrtOpAttr* CreateOpAttrOfCString(std::string_view name, const void* data, int count,
                                 OrtOpAttrType type) {
  if (type == ORT_OP_ATTR_STRING) {
    count = static_cast<int>(TextAt(static_cast<const char*>(data)).size());
  }
  return CreateOpAttr(name, data, count, type);
}

template <bool kEndsString>
void ReadAttribute(const OrtOpAttr& attribute, OrtOpAttrType type, void* buffer, size_t room,
                   size_t& size) {
  size = 0;
  if (type != OpAttr_GetType(attribute))
    RefuseArgument({"attribute ", utils::Quoted(attribute.proto.name()), " has another type"});
  std::string bytes = BytesOfAttribute(attribute.proto);
  if (kEndsString && type == ORT_OP_ATTR_STRING) bytes += '\0';
  size = bytes.size();
  if (room < size) RefuseArgument({"the buffer has ", room, " bytes, and ", size, " are needed"});
  std::ranges::copy(bytes, ArrayAt(static_cast<char*>(buffer), size).begin());
}

constexpr auto ReadOpAttr = ReadAttribute</*kEndsString=*/false>;
constexpr auto ReadOpAttrAsCString = ReadAttribute</*kEndsString=*/true>;

OrtValue* OpAttr_GetTensorAttributeAsOrtValue(const OrtOpAttr& attribute) {
  if (attribute.proto.type() != AttributeProto::TENSOR)
    RefuseArgument({"attribute ", utils::Quoted(attribute.proto.name()), " is no tensor"});
  return new OrtValue(CopyWith(DefaultAllocator(), core::runtime::FromProto(attribute.proto.t())));
}

}  // namespace

void ServeAttributes(OrtApi& api) {
  SERVE(CreateOpAttr);
  SERVE_RELEASE(ReleaseOpAttr, OrtOpAttr);
  SERVE(OpAttr_GetType);
  SERVE(OpAttr_GetName);
  SERVE(ReadOpAttr);
  SERVE(OpAttr_GetTensorAttributeAsOrtValue);
}

void ServeAttributesAsCStrings(OrtApi& api) {
  Serve<CreateOpAttrOfCString>(api.CreateOpAttr, "CreateOpAttr", CreateOpAttrOfCString);
  Serve<ReadOpAttrAsCString>(api.ReadOpAttr, "ReadOpAttr", ReadOpAttrAsCString);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
