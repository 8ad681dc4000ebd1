// The methods of TextFormat that take a descriptor or a set of unknown fields.
#include "onnxlight/io/zero_copy_stream.h"
#include "onnxlight/reflection/reflection.h"
#include "onnxlight/system/error.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

using utils::FieldDescriptor;
using utils::Reflection;

// A bare Message has nothing but unknown fields.
Message BareMessageWith(const utils::UnknownFieldSet& fields) {
  Message bare;
  fields.SerializeToString(bare.mutable_unknown_fields());
  return bare;
}

}  // namespace

bool TextFormat::Printer::PrintUnknownFields(const utils::UnknownFieldSet& fields,
                                             io::ZeroCopyOutputStream* output) const {
  Printer showing = *this;
  showing.SetHideUnknownFields(false);
  return showing.Print(BareMessageWith(fields), output);
}

bool TextFormat::Printer::PrintUnknownFieldsToString(const utils::UnknownFieldSet& fields,
                                                     std::string* output) const {
  output->clear();
  io::StringOutputStream stream(output);
  return PrintUnknownFields(fields, &stream);
}

void TextFormat::Printer::PrintFieldValueToString(const Message& message,
                                                  const FieldDescriptor* field, int index,
                                                  std::string* output) const {
  // Reflection checks the field and the index, and knows the default of an absent field.
  const Reflection& reflection = *message.GetReflection();
  wire::FieldEntry entry = field->_entry();
  const auto text_of = [&](auto get, auto get_repeated) {
    const auto& value = field->is_repeated() ? (reflection.*get_repeated)(message, field, index)
                                             : (reflection.*get)(message, field);
    *output = ValueText(entry, &value, options_);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return text_of(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return text_of(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return text_of(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return text_of(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return text_of(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return text_of(&Reflection::GetFloat, &Reflection::GetRepeatedFloat);
    case FieldDescriptor::CPPTYPE_BOOL:
      return text_of(&Reflection::GetBool, &Reflection::GetRepeatedBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return text_of(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
    case FieldDescriptor::CPPTYPE_STRING:
      entry.storage = wire::Storage::kString;  // As reflection returns even a ByteSpan.
      return text_of(&Reflection::GetString, &Reflection::GetRepeatedString);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      *output = ToString(field->is_repeated() ? reflection.GetRepeatedMessage(message, field, index)
                                              : reflection.GetMessage(message, field),
                         options_);
  }
}

bool TextFormat::Parser::ParseFieldValueFromString(std::string_view input,
                                                   const FieldDescriptor* field,
                                                   Message* message) const {
  const wire::MessageTable& table = message->_type();
  if (!wire::IsSameType(field->containing_type()->_table(), table)) {
    wire::Fail({field->full_name(), " is not a field of ", table.name});
  }
  const wire::FieldEntry& entry = *table.Find(field->_entry().number());
  return Try(*message, [&] { MergeValue(input, *message, entry, MergingOptions()); });
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
