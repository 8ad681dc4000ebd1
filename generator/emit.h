// The emitters. Each writes C++ text for one kind of thing.
#pragma once

#include "generator/schema.h"

namespace onnxlight::generator {

void EmitHeader(const FileDescriptor& file, const Schema& schema, Printer& out);
void EmitSource(const FileDescriptor& file, const Schema& schema, Printer& out);
// With cpp_out, X.pb.h of a well-known type, whose classes are in X.onnxlight.h.
void EmitForwardingHeader(const FileDescriptor& file, const Schema& schema, Printer& out);
// With cpp_out, marks a place where another plugin of the same run of protoc may add code.
void EmitInsertionPoint(const FileDescriptor& file, const Schema& schema, const std::string& name,
                        Printer& out);

void EmitEnum(const EnumDescriptor& enumeration, const Schema& schema, Printer& out);
// The aliases by which the class around a nested enum offers it.
void EmitEnumAliases(const EnumDescriptor& enumeration, Printer& out);
void EmitClass(const Descriptor& message, const Schema& schema, Printer& out);

// Definitions, which start with `linkage`: "inline " in a header, and nothing in a source file.
// Data that only the tables refer to starts with OwnDataPrefix.
inline std::string OwnDataPrefix(const std::string& linkage) {
  return linkage.empty() ? "" : "ONNX_LIGHT_OF_SCHEMA " + linkage;
}
void EmitFileTable(const FileDescriptor& file, const char* linkage, Printer& out);
std::string FileTableName(const FileDescriptor& file);
void EmitEnumTable(const EnumDescriptor& enumeration, const char* linkage, Printer& out);
void EmitClassTable(const Descriptor& message, const Schema& schema, const char* linkage,
                    Printer& out);

// The full name, and after it the notes of reflection/notes.h, as string literals.
std::string NameAndNotes(const FileDescriptor& file);
std::string NameAndNotes(const Descriptor& message);
std::string NameAndNotes(const EnumDescriptor& enumeration);

}  // namespace onnxlight::generator
