#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "generator/libprotoc.h"
#include "generator/options.h"

namespace onnxlight::generator {

// The namespace of the runtime, as generated code spells it.
inline constexpr const char* kRuntime = "ONNX_LIGHT_NAMESPACE";

// Where protobuf's own schemas and headers are.
inline constexpr const char* kProtobufFolder = "google/protobuf/";

// Of the code that we emit. It must be among those that the runtime's config.h serves.
inline constexpr int kCodeVersion = 2;

// Whether the file defines ONNX's model, whatever its version, package or added fields.
bool DefinesOnnx(const FileDescriptor& file);
// Such as google/protobuf/timestamp.proto. These are generated as headers alone, along with
// whatever uses them, so that any number of targets can each have them.
bool IsWellKnown(const FileDescriptor& file);
// Whether it is google.protobuf.Any, whose class has methods of its own.
bool IsAny(const Descriptor& message);
// The files whose types this one uses, and its public imports.
std::vector<const FileDescriptor*> NeededImports(const FileDescriptor& file);
// Tells sets of classes apart: 16 hexadecimal digits.
std::string Fingerprint(const FileDescriptor& file);

// The decisions that depend on the options.
class Schema {
 public:
  explicit Schema(Options options) : options_(std::move(options)) {}

  // Refuses options that name nothing in `file`'s pool, or the wrong kind of thing.
  absl::Status CheckOptions(const FileDescriptor& file) const;

  // Whether the file gets what protoc's --cpp_out would give it: its names, and none of ours.
  bool StandsIn(const FileDescriptor& file) const { return options_.cpp_out && !IsWellKnown(file); }
  // Whether it stands in for classes that derive from protobuf's Message, not just MessageLite.
  bool HasFullRuntime(const FileDescriptor& file) const;
  // Whether its classes are the ModelProto and TensorProto that LoadModel and its kin take.
  bool HasModelFunctions(const FileDescriptor& file) const {
    return DefinesOnnx(file) && !StandsIn(file);
  }

  // The path of an output, with `extension` such as ".h".
  std::string OutputPath(const FileDescriptor& file, const std::string& extension) const;

  // With cpp_out, the commonest well-known types come with the runtime, as they do with protobuf's.
  bool IsReadyMade(const FileDescriptor& file) const;
  // The header that a file which imports this one includes.
  std::string HeaderToImport(const FileDescriptor& file) const;

  // Without leading colons; empty for the global namespace.
  std::string NamespaceOf(const FileDescriptor& file) const;
  // What must come before a name of `file` where `user` mentions it.
  std::string Qualifier(const FileDescriptor& file, const FileDescriptor& user) const;

  // An identifier that changes with whatever the file's tables and defaults depend on.
  std::string SymbolTag(const FileDescriptor& file) const;

  // What marks the file's classes on Windows, and with cpp_out everywhere. May be empty.
  std::string DllMark(const FileDescriptor& file) const {
    return IsWellKnown(file) ? "" : options_.dll_mark;
  }

  bool IsBlob(const FieldDescriptor& field) const;
  // The wire::MessageFlag names that apply.
  std::vector<std::string> FlagsOf(const Descriptor& message) const;
  bool HoldsTensors(const Descriptor& message) const;

 private:
  // An ONNX TensorProto whose payload is a blob, as external data needs it to be.
  bool IsTensor(const Descriptor& message) const;

  Options options_;
};

}  // namespace onnxlight::generator
