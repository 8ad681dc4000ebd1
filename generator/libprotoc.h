// libprotoc, with what differs between its versions 3.21 and 35 kept here.
#pragma once

#include <google/protobuf/compiler/code_generator.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/printer.h>
#include <google/protobuf/io/zero_copy_stream.h>
#include <google/protobuf/stubs/common.h>

#include <string>
#include <vector>

// Editions came with version 27.
#define ONNXLIGHT_HAS_EDITIONS (GOOGLE_PROTOBUF_VERSION >= 5027000)

namespace onnxlight::generator {

using google::protobuf::Descriptor;
using google::protobuf::EnumDescriptor;
using google::protobuf::EnumValueDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::FileDescriptor;
using google::protobuf::OneofDescriptor;
using google::protobuf::io::Printer;

// Whether a value that the enum does not list goes to the unknown fields.
bool IsClosedEnum(const FieldDescriptor& field);
// Whether the enum itself is closed, as in proto2.
bool IsClosedEnum(const EnumDescriptor& enumeration);
bool MustBeUtf8(const FieldDescriptor& field);

// Descriptors as ranges, in the order of the schema. The first two include nested types.
std::vector<const Descriptor*> MessagesOf(const FileDescriptor& file);
std::vector<const EnumDescriptor*> EnumsOf(const FileDescriptor& file);
std::vector<const FieldDescriptor*> FieldsOf(const Descriptor& message);
std::vector<const FieldDescriptor*> FieldsOf(const OneofDescriptor& oneof);
std::vector<const OneofDescriptor*> OneofsOf(const Descriptor& message);
std::vector<const EnumValueDescriptor*> ValuesOf(const EnumDescriptor& enumeration);
// In the order of the table.
std::vector<const FieldDescriptor*> FieldsByNumber(const Descriptor& message);

}  // namespace onnxlight::generator
