#include "onnxlight/workbench/model_file.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "onnxlight/json/json_format.h"
#include "onnxlight/system/file_transaction.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/files/file_bytes.h"

#ifdef ONNXLIGHT_WITH_ORT
#include "onnxlight/ort/ort.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

// The first release wrote binary under any name. No JSON model starts with the tag of a field.
bool StartsAsBinary(const std::string& path) {
  if (wire::os::Stat(path).kind != wire::os::FileInfo::kRegular) return false;
  const utils::MemoryRange content = ReadAllBytes(path);
  if (content.bytes.empty()) return false;
  const auto tag = static_cast<uint8_t>(content.bytes[0]);
  const wire::FieldEntry* field = ModelProto::_table.Find(tag >> 3);
  return field != nullptr && field->tag == tag;
}

void ParseJson(std::string_view text, ModelProto& model, const ParseOptions& options) {
  // As strict as ONNX's own loader: a key that is given twice would merge two parts in silence.
  json_format::Parse(text, model,
                     {.allow_legacy_nonconformant_behavior = false,
                      .max_depth = options.max_recursion_depth,
                      .max_memory_bytes = options.max_memory_bytes});
}

ModelProto ReadTextModel(const std::string& path, const ParseOptions& options) {
  const utils::MemoryRange content = ReadAllBytes(path);
  ModelProto model;
  try {
    if (IsJsonFile(path)) {
      ParseJson(content.bytes, model, options);
    } else {
      text::Merge(content.bytes, model, {.max_depth = options.max_recursion_depth});
    }
  } catch (const utils::ParseError& error) {
    wire::Fail(wire::kBadModel, {utils::Printable(path), ":", error.what()});
  }
  return model;
}

ModelProto ReadBinaryModel(const utils::PathRef& path, const ParseOptions& options) {
  try {
    return LoadModel(path, options);
  } catch (const utils::ParseError& error) {
    // Under another name it is more often a data file or a tensor than a damaged model.
    const std::string extension = ExtensionOf(path);
    const std::string message = error.what();
    if (extension == ".onnx" || extension == ".ort" || message.find("ONNX model") != message.npos ||
        wire::FileTransaction::IsPipeOrDevice(path.str())) {
      throw;
    }
    throw utils::ParseError(message + "; it may not be an ONNX model", error.offset(),
                            error.field_path());
  }
}

}  // namespace

std::string ExtensionOf(const utils::PathRef& path) {
  const std::string name = wire::os::NameOf(path.str());
  const size_t dot = name.rfind('.');
  return dot == std::string::npos || dot == 0 ? "" : absl::AsciiStrToLower(name.substr(dot));
}

bool IsTextFile(const utils::PathRef& path) {
  constexpr std::string_view kExtensions[] = {".textproto", ".txtpb", ".pbtxt", ".prototxt"};
  return std::ranges::count(kExtensions, ExtensionOf(path)) != 0;
}

bool IsJsonFile(const utils::PathRef& path) {
  const std::string extension = ExtensionOf(path);
  return extension == ".json" || extension == ".onnxjson";
}

SerializeFormat FormatOf(const utils::PathRef& path) {
  if (ExtensionOf(path) != ".ort") return SerializeFormat::kOnnx;
#ifdef ONNXLIGHT_WITH_ORT
  ort::RegisterFormat();
  return SerializeFormat::kOrtFlatbuffers;
#else
  wire::Fail(wire::kUnsupported, {utils::Printable(path.str()),
                                  ": this build has no onnxlight::ort, which .ort files need"});
#endif
}

ParseOptions MappingOptions() {
  ParseOptions options;
  options.no_copy = true;
  return options;
}

ModelProto ReadModelFile(const utils::PathRef& path, ParseOptions options) {
  options.format = FormatOf(path);
  const bool is_text = IsTextFile(path) || (IsJsonFile(path) && !StartsAsBinary(path.str()));
  ModelProto model = is_text ? ReadTextModel(path.str(), options) : ReadBinaryModel(path, options);
  if (!model.has_graph()) {
    wire::Fail(wire::kBadModel, {utils::Printable(path.str()),
                                 ": the model has no graph; it is empty or truncated"});
  }
  if (is_text && options.load_external_data) {
    LoadExternalData(model, wire::os::FolderOf(path.str()), options);
  }
  return model;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
