// C++ names for what a schema declares. They are those of protoc's own C++ generator.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "generator/libprotoc.h"
#include "generator/reserved_names.h"

namespace onnxlight::generator {

std::string CamelCase(const std::string& name);

// Without the namespace. A nested type is Outer_Inner.
std::string TypeName(const Descriptor& message);
std::string TypeName(const EnumDescriptor& enumeration);
// What comes before the names of an enum's values at namespace scope.
std::string ValuePrefix(const EnumDescriptor& enumeration);
std::string ValueName(const EnumValueDescriptor& value);
std::string FieldName(const FieldDescriptor& field);
// For a string or message x, the field release_x, if there is one.
const FieldDescriptor* FieldNamedAsRelease(const FieldDescriptor& field);
std::string NumberName(const FieldDescriptor& field);
// The member of the storage that holds the field.
std::string SlotName(const FieldDescriptor& field);

// The paths of outputs, such as X.onnxlight.h and X.pb.h for the extension ".h".
std::string OwnPath(const FileDescriptor& file, const std::string& extension);
std::string ProtocPath(const FileDescriptor& file, const std::string& extension);

std::string GuardName(const FileDescriptor& file);

// Refuses a message in which two members would have one name.
absl::Status CheckMemberNames(const Descriptor& message);
// Names in the file that system headers define as macros.
std::vector<std::string> MacroNamesIn(const FileDescriptor& file);

}  // namespace onnxlight::generator
