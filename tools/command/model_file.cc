#include "tools/command/model_file.h"

#include <algorithm>
#include <filesystem>
#include <locale>

#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/error.h"
#include "tools/command/progress_bar.h"

#ifdef ONNXLIGHT_WITH_ORT
#include "onnxlight/ort/ort.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

ModelProto ReadText(const Input& input) {
  utils::FileStream file(input.path);
  std::string content;
  std::string buffer(size_t{64} << 10, '\0');
  while (const size_t count = file.Read(buffer.data(), buffer.size()))
    content.append(buffer, 0, count);
  ModelProto model;
  try {
    text::Merge(content, model, {.max_depth = input.max_depth});
  } catch (const utils::ParseError& error) {
    wire::Fail({utils::Printable(input.path), ":", error.what()});
  }
  return model;
}

}  // namespace

std::string ExtensionOf(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = std::tolower(c, std::locale::classic());
  return extension;
}

bool IsTextFile(const std::string& path) {
  constexpr std::string_view kExtensions[] = {".textproto", ".txtpb", ".pbtxt", ".prototxt"};
  return std::ranges::count(kExtensions, ExtensionOf(path)) != 0;
}

SerializeFormat FormatOf(const std::string& path) {
  if (ExtensionOf(path) != ".ort") return SerializeFormat::kOnnx;
#ifdef ONNXLIGHT_WITH_ORT
  ort::RegisterFormat();
#else
  wire::Fail({utils::Printable(path), ": this build has no onnxlight::ort, which .ort files need"});
#endif
  return SerializeFormat::kOrtFlatbuffers;
}

ModelProto ReadModel(const Input& input, Payloads payloads) {
  ProgressBar bar("reading");
  ParseOptions options;
  options.format = FormatOf(input.path);
  options.num_threads = input.threads;
  options.max_recursion_depth = input.max_depth;
  options.max_memory_bytes = input.max_memory;
  options.skip_raw_data = payloads == Payloads::kSmall;
  options.no_copy = payloads != Payloads::kSmall;
  options.load_external_data = payloads >= Payloads::kAll;
  options._touch_raw_data_pages = payloads == Payloads::kTouched;
  options.progress_callback = [&](uint64_t done, uint64_t total) { bar.Update(done, total); };
  const bool is_text = IsTextFile(input.path);
  ModelProto model = is_text ? ReadText(input) : LoadModel(input.path, options);
  if (!model.has_graph()) {
    wire::Fail(
        {utils::Printable(input.path), ": the model has no graph; it is empty or truncated"});
  }
  if (is_text && options.load_external_data) {
    LoadExternalData(model, std::filesystem::path(input.path).parent_path(), options);
  }
  return model;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
