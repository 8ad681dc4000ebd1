#include "onnxlight/workbench/model_file.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/files/file_bytes.h"

#ifdef ONNXLIGHT_WITH_ORT
#include "onnxlight/ort/ort.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

ModelProto ReadTextModel(const std::string& path, const ParseOptions& options) {
  const utils::MemoryRange content = ReadAllBytes(path);
  ModelProto model;
  try {
    text::Merge(content.bytes, model, {.max_depth = options.max_recursion_depth});
  } catch (const utils::ParseError& error) {
    wire::Fail(wire::kBadModel, {utils::Printable(path), ":", error.what()});
  }
  return model;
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
  const bool is_text = IsTextFile(path);
  ModelProto model = is_text ? ReadTextModel(path.str(), options) : LoadModel(path, options);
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
