#include "generator/schema.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "generator/names.h"

namespace onnxlight::generator {
namespace {

constexpr int kDimsNumber = 1;
constexpr int kRawDataNumber = 9;

bool IsSingularBytes(const FieldDescriptor* field) {
  return field != nullptr && field->type() == FieldDescriptor::TYPE_BYTES && !field->is_repeated();
}

bool IsTensorProto(const Descriptor& message) {
  return message.name() == "TensorProto" && message.containing_type() == nullptr &&
         DefinesOnnx(*message.file());
}

// The file that defines ONNX among this one and all that it imports, if there is one.
const FileDescriptor* FindOnnx(const FileDescriptor& file, std::set<const FileDescriptor*>& seen) {
  if (!seen.insert(&file).second) return nullptr;
  if (DefinesOnnx(file)) return &file;
  for (int i = 0; i < file.dependency_count(); ++i) {
    if (const FileDescriptor* found = FindOnnx(*file.dependency(i), seen)) return found;
  }
  return nullptr;
}

// The types of the message's fields, and of theirs. The message is one only if it is recursive.
std::set<const Descriptor*> TypesInside(const Descriptor& message) {
  std::set<const Descriptor*> found;
  for (std::vector<const Descriptor*> pending{&message}; !pending.empty();) {
    const Descriptor* current = pending.back();
    pending.pop_back();
    for (const FieldDescriptor* field : FieldsOf(*current)) {
      const Descriptor* type = field->message_type();
      if (type != nullptr && found.insert(type).second) pending.push_back(type);
    }
  }
  return found;
}

template <class Predicate>
bool HoldsField(const Descriptor& message, Predicate matches) {
  std::set<const Descriptor*> types = TypesInside(message);
  types.insert(&message);
  return std::any_of(types.begin(), types.end(), [&](const Descriptor* type) {
    const std::vector<const FieldDescriptor*> fields = FieldsOf(*type);
    return std::any_of(fields.begin(), fields.end(),
                       [&](const auto* field) { return matches(*field); });
  });
}

// "::b::c" for the package "a.b.c" under "a".
std::string NestedNamespaces(const std::string& package, size_t parent_length) {
  std::string result;
  const std::string rest = package.substr(parent_length);
  for (const absl::string_view name : absl::StrSplit(rest, '.', absl::SkipEmpty())) {
    absl::StrAppend(&result, "::", SafeName(std::string(name)));
  }
  return result;
}

bool IsUnder(const std::string& package, const std::string& parent) {
  return absl::StartsWith(package + ".", parent + ".");
}

// FNV-1a, in 16 hexadecimal digits.
std::string HashOf(const std::string& text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

}  // namespace

bool DefinesOnnx(const FileDescriptor& file) {
  for (const char* name : {"ModelProto", "GraphProto", "NodeProto", "TensorProto"}) {
    if (file.FindMessageTypeByName(name) == nullptr) return false;
  }
  const Descriptor& tensor = *file.FindMessageTypeByName("TensorProto");
  const FieldDescriptor* dims = tensor.FindFieldByNumber(kDimsNumber);
  const FieldDescriptor* raw_data = tensor.FindFieldByNumber(kRawDataNumber);
  return dims != nullptr && dims->is_repeated() && dims->type() == FieldDescriptor::TYPE_INT64 &&
         IsSingularBytes(raw_data) && raw_data->real_containing_oneof() == nullptr;
}

bool IsWellKnown(const FileDescriptor& file) {
  return IsUnder(std::string(file.package()), "google.protobuf");
}

bool IsAny(const Descriptor& message) {
  return message.full_name() == "google.protobuf.Any" &&
         message.FindFieldByName("type_url") != nullptr &&
         IsSingularBytes(message.FindFieldByName("value"));
}

std::vector<const FileDescriptor*> NeededImports(const FileDescriptor& file) {
  std::vector<const FileDescriptor*> needed;
  const auto add = [&](const FileDescriptor* other) {
    if (other != &file && std::count(needed.begin(), needed.end(), other) == 0)
      needed.push_back(other);
  };
  for (int i = 0; i < file.public_dependency_count(); ++i) add(file.public_dependency(i));
  for (const Descriptor* message : MessagesOf(file)) {
    for (const FieldDescriptor* field : FieldsOf(*message)) {
      if (field->message_type() != nullptr) add(field->message_type()->file());
      if (field->enum_type() != nullptr) add(field->enum_type()->file());
    }
  }
  return needed;
}

std::string Fingerprint(const FileDescriptor& file) {
  std::string text;
  for (const Descriptor* message : MessagesOf(file)) {
    for (const FieldDescriptor* field : FieldsOf(*message)) {
      absl::StrAppend(&text, field->full_name(), " ", field->number(), " ", field->type(), " ",
                      field->is_repeated(), field->has_presence(), field->is_packed(),
                      SlotName(*field));
    }
  }
  return HashOf(text);
}

std::string Schema::SymbolTag(const FileDescriptor& file) const {
  std::string text = absl::StrCat(kCodeVersion, StandsIn(file) ? "cpp_out" : "");
  std::vector<const FileDescriptor*> files = {&file};
  for (size_t i = 0; i < files.size(); ++i) {
    // Its descriptor has all of the schema but the comments.
    google::protobuf::FileDescriptorProto described;
    files[i]->CopyTo(&described);
    described.clear_name();
    // They are for other languages, and would set the ready-made classes apart from protoc's.
    if (IsWellKnown(*files[i])) described.clear_options();
    text += described.SerializeAsString();
    for (const Descriptor* message : MessagesOf(*files[i])) {
      for (const FieldDescriptor* field : FieldsOf(*message)) text += IsBlob(*field) ? 'b' : '-';
    }
    for (const FileDescriptor* import : NeededImports(*files[i])) {
      if (std::count(files.begin(), files.end(), import) == 0) files.push_back(import);
    }
  }
  return "s" + HashOf(text);
}

absl::Status Schema::CheckOptions(const FileDescriptor& file) const {
  for (const std::string& name : options_.blobs) {
    const FieldDescriptor* field = file.pool()->FindFieldByName(name);
    if (field == nullptr)
      return absl::NotFoundError(absl::StrCat("blob=", name, ": no such field"));
    if (!IsSingularBytes(field) || field->containing_type()->options().map_entry()) {
      return absl::InvalidArgumentError(
          absl::StrCat("blob=", name, ": only a singular bytes field can be a blob"));
    }
  }
  return absl::OkStatus();
}

bool Schema::HasFullRuntime(const FileDescriptor& file) const {
  const bool asks_for_lite =
      file.options().optimize_for() == google::protobuf::FileOptions::LITE_RUNTIME;
  return StandsIn(file) && !options_.lite.value_or(asks_for_lite);
}

std::string Schema::OutputPath(const FileDescriptor& file, const std::string& extension) const {
  return StandsIn(file) ? ProtocPath(file, extension) : OwnPath(file, extension);
}

bool Schema::IsReadyMade(const FileDescriptor& file) const {
  if (!options_.cpp_out || !IsWellKnown(file)) return false;
  for (const char* name :
       {"any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers"}) {
    if (file.name() == absl::StrCat(kProtobufFolder, name, ".proto")) return true;
  }
  return false;
}

std::string Schema::HeaderToImport(const FileDescriptor& file) const {
  std::string path = OutputPath(file, ".h");
  if (!IsReadyMade(file)) return path;
  return absl::StrCat("onnxlight/well_known/", absl::StripPrefix(path, kProtobufFolder));
}

std::string Schema::NamespaceOf(const FileDescriptor& file) const {
  const std::string package(file.package());
  if (IsWellKnown(file)) {
    return absl::StrCat(kRuntime, "::pb", NestedNamespaces(package, sizeof "google.protobuf" - 1));
  }
  std::set<const FileDescriptor*> seen;
  const FileDescriptor* onnx = StandsIn(file) ? nullptr : FindOnnx(file, seen);
  if (onnx != nullptr) {
    // ONNX's package is only an alias, in which nothing can be declared.
    const std::string onnx_package(onnx->package());
    const bool is_companion = file.FindMessageTypeByName("SequenceProto") != nullptr ||
                              file.FindMessageTypeByName("OperatorSetProto") != nullptr;
    if (IsUnder(package, onnx_package) && (!package.empty() || onnx == &file || is_companion)) {
      return kRuntime + NestedNamespaces(package, onnx_package.size());
    }
  }
  if (!options_.cpp_namespace.empty()) return options_.cpp_namespace;
  return package.empty() ? "" : NestedNamespaces(package, 0).substr(2);
}

std::string Schema::Qualifier(const FileDescriptor& file, const FileDescriptor& user) const {
  const std::string name = NamespaceOf(file);
  // No member of an ONNX class hides a type, so those headers can do without.
  if (name == kRuntime && NamespaceOf(user) == kRuntime) return "";
  return name.empty() ? "::" : absl::StrCat("::", name, "::");
}

bool Schema::IsBlob(const FieldDescriptor& field) const {
  if (options_.blobs.contains(std::string(field.full_name()))) return true;
  // Code that was written for protoc may need raw_data to be a std::string.
  return !StandsIn(*field.file()) && field.number() == kRawDataNumber &&
         IsTensorProto(*field.containing_type());
}

bool Schema::IsTensor(const Descriptor& message) const {
  return IsTensorProto(message) && IsBlob(*message.FindFieldByNumber(kRawDataNumber));
}

std::vector<std::string> Schema::FlagsOf(const Descriptor& message) const {
  std::vector<std::string> flags;
  if (IsTensor(message)) flags.emplace_back("kIsTensor");
  if (HoldsField(message, [&](const FieldDescriptor& field) { return IsBlob(field); })) {
    flags.emplace_back("kHoldsBlob");
  }
  if (HoldsField(message, [](const FieldDescriptor& field) { return field.is_required(); })) {
    flags.emplace_back("kHoldsRequired");
  }
  if (TypesInside(message).contains(&message)) flags.emplace_back("kHoldsItself");
  return flags;
}

bool Schema::HoldsTensors(const Descriptor& message) const {
  return HoldsField(
      message, [&](const FieldDescriptor& field) { return IsTensor(*field.containing_type()); });
}

}  // namespace onnxlight::generator
