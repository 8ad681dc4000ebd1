#include "onnxlight/workbench/value_file.h"

#include <absl/strings/ascii.h>

#include <set>

#include "onnxlight/core/exchange.h"
#include "onnxlight/model/foreign_file.h"
#include "onnxlight/system/new_folders.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/files/file_bytes.h"
#include "onnxlight/workbench/files/npy.h"
#include "onnxlight/workbench/files/value_content.h"
#include "onnxlight/workbench/files/zip.h"
#include "onnxlight/workbench/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

constexpr size_t kLongestFileName = 200;

// For content that is no message at all, such as a table in text or bare numbers.
[[noreturn]] void FailNotAValue(std::string_view content, const std::string& cause) {
  constexpr size_t kHeadSize = 1024;
  const char* format = external::IdentifyFormat(content.substr(0, kHeadSize));
  const std::string what =
      format != nullptr ? std::string(", but ") + format : " (as the latter: " + cause + ")";
  wire::Fail({"it is neither a .npy file nor an ONNX value in protobuf", what,
              "; save the array with numpy.save"});
}

template <class Proto>
Value ParseMessage(const utils::MemoryRange& content) {
  Proto proto;
  utils::StringStream stream(content.bytes, content.owner);
  try {
    proto.ParseFromStream(stream, MappingOptions());
  } catch (const utils::ParseError& error) {
    FailNotAValue(content.bytes, error.what());
  }
  if constexpr (std::is_same_v<Proto, TensorProto>) {
    if (!proto.has_data_type()) FailNotAValue(content.bytes, "it has no element type");
  }
  return FromProto(proto);
}

// numpy has no bfloat16, so its users, and ONNX's tests up to 1.18, store the bits as uint16.
Value AsDeclared(const Value& value, const TypeProto* type) {
  const bool holds_bits = type != nullptr &&
                          type->tensor_type().elem_type() == TensorProto::BFLOAT16 &&
                          value.tensor().type() == kUint16;
  return holds_bits ? value.tensor().Reinterpreted(kBfloat16) : value;
}

const Tensor& ArrayOf(const Value& value, const std::string& label) {
  if (value.is_tensor() && (value.element_type() != kString || FitsNpy(value.tensor()))) {
    return value.tensor();
  }
  wire::Fail(wire::kBadInput, {label, " is ", value.Describe(),
                               ", which numpy cannot hold; write the outputs to a folder"});
}

utils::MemoryRange OnlyArrayOf(const utils::MemoryRange& archive) {
  constexpr size_t kMostShown = 8;
  const std::vector<ZipMember> members = ListZip(archive.bytes);
  if (members.size() == 1) return ReadZipMember(archive, members[0]);
  std::string names;
  for (size_t index = 0; index < std::min(members.size(), kMostShown); ++index) {
    names += (index == 0 ? ": " : ", ") + utils::Quoted(members[index].name);
  }
  wire::Fail({"it has ", members.size(), " arrays, and it is not clear which is meant", names});
}

}  // namespace

Value ParseValue(const utils::MemoryRange& content, const std::string& extension,
                 const TypeProto* type) {
  const bool is_archive = StartsAsZip(content.bytes);
  if (is_archive || extension == ".npy" || extension == ".npz" || StartsAsNpy(content.bytes)) {
    const auto declared =
        static_cast<DataType>(type != nullptr ? type->tensor_type().elem_type() : 0);
    return AsDeclared(ParseNpy(is_archive ? OnlyArrayOf(content) : content, declared), type);
  }
  switch (type != nullptr ? type->value_case() : TypeProto::kTensorType) {
    case TypeProto::kSequenceType:
      return ParseMessage<SequenceProto>(content);
    case TypeProto::kMapType:
      return ParseMessage<MapProto>(content);
    case TypeProto::kOptionalType:
      return ParseMessage<OptionalProto>(content);
    case TypeProto::kSparseTensorType:
      return ParseMessage<SparseTensorProto>(content);
    default:
      return AsDeclared(ParseMessage<TensorProto>(content), type);
  }
}

// A name from the model must not lead out of the folder, or onto another output's file.
std::string FileStem(const std::string& name, std::set<std::string>& taken) {
  std::string base = name.empty() ? "_" : name.substr(0, kLongestFileName);
  for (char& c : base) {
    if (!absl::ascii_isalnum(c) && (&c == base.data() || (c != '.' && c != '-'))) c = '_';
  }
  // Such as "aux", which Windows takes for a device.
  if (wire::os::WhyNotAName(base + ".npy") != nullptr) base.insert(0, "_");
  std::string stem = base;
  for (int copy = 2; !taken.insert(absl::AsciiStrToLower(stem)).second; ++copy) {
    stem = base + "_" + std::to_string(copy);
  }
  return stem;
}

Value ReadValue(const utils::PathRef& path, const TypeProto* type) {
  const utils::MemoryRange content = ReadAllBytes(path.str());
  try {
    return ParseValue(content, ExtensionOf(path), type);
  } catch (const std::exception& error) {
    wire::Fail(wire::kBadInput, {utils::Printable(path.str()), ": ", error.what()});
  }
}

std::string WriteValue(const Value& value, const utils::PathRef& stem, const TypeProto* type,
                       bool in_place) {
  SerializeOptions options;
  options.in_place = in_place;
  const bool as_npy = value.is_tensor() && FitsNpy(value.tensor());
  std::string path = stem.str() + (as_npy ? ".npy" : ".pb");
  if (as_npy) {
    WriteNpy(value.tensor(), path, in_place);
  } else if (value.is_none() || (type != nullptr && type->has_optional_type())) {
    ToOptionalProto(value).SerializeToFile(path, options);
  } else if (value.is_sequence()) {
    ToProto(value.sequence()).SerializeToFile(path, options);
  } else if (value.is_map()) {
    ToProto(value.map()).SerializeToFile(path, options);
  } else {
    ToProto(value.tensor()).SerializeToFile(path, options);
  }
  return path;
}

void WriteArray(const Value& value, const utils::PathRef& path, bool in_place) {
  WriteNpy(ArrayOf(value, "the value"), path.str(), in_place);
}

void WriteArchive(const NamedValues& values, const utils::PathRef& path, bool in_place) {
  for (const auto& [name, value] : values) ArrayOf(value, utils::Quoted(name));
  utils::FileWriteStream file(path.str(), /*fsync=*/false, in_place);
  ZipWriter archive(file);
  for (const auto& [name, value] : values) {
    const NpyParts parts = EncodeNpy(value.tensor());
    archive.Add(name + ".npy", parts.header, parts.data.bytes);
  }
  archive.Finish();
  file.Close();
}

std::map<std::string, std::string> WriteOutputs(const RuntimeSession& session,
                                                const NamedValues& outputs,
                                                const utils::PathRef& folder, bool in_place) {
  const wire::NewFolders new_folders(folder.str());
  std::map<std::string, std::string> paths;
  std::set<std::string> stems;
  for (const Port& port : session.outputs()) {
    const auto output = outputs.find(port.name);
    // A model may list an output twice.
    if (output == outputs.end() || paths.contains(port.name)) continue;
    const std::string stem = wire::os::Join(folder.str(), FileStem(port.name, stems));
    paths[port.name] = WriteValue(output->second, stem, port.type, in_place);
  }
  return paths;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
