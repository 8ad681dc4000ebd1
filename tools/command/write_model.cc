#include "tools/command/write_model.h"

#include <iostream>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/passes/ep_context.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/reflection.h"
#include "onnxlight/workbench/model_text.h"
#include "tools/command/deferred_signals.h"
#include "tools/command/model_file.h"
#include "tools/command/progress_bar.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

bool IsTextOrJson(const std::string& path) {
  return workbench::IsTextFile(path) || workbench::IsJsonFile(path);
}

void WriteText(const ModelProto& model, const Input& input, const ConvertSettings& settings) {
  const std::string name = utils::Printable(settings.output);
  const bool is_json = workbench::IsJsonFile(settings.output);
  if (!settings.external_data.empty()) {
    wire::Fail({name, ": ", is_json ? "JSON" : "text", " has no external data"});
  }
  std::string content;
  try {
    content = is_json ? workbench::WholeJson(model, input.max_depth)
                      : workbench::WholeText(model, input.max_depth);
  } catch (const utils::BadInputError& error) {
    wire::Fail({name, ": ", error.what()});
  }
  utils::FileWriteStream file(settings.output, settings.save.fsync, input.in_place);
  file.Write(content.data(), content.size());
  DeferredSignals::ThrowIfAny();
  file.Close();
}

bool HasDataFiles(const ModelProto& model) {
  bool is_any_marked = false;
  wire::ForEachTensor(model, [&](Message& tensor) {
    is_any_marked = is_any_marked || tensors::TensorView(tensor).is_marked_external();
  });
  return is_any_marked;
}

void WarnOfIdleOptions(const ModelProto& model, const ConvertSettings& settings) {
  const SerializeOptions& save = settings.save;
  if (save.alignment <= 1 && save.max_external_file_size == 0) return;
  if (!settings.external_data.empty() || HasDataFiles(model)) return;
  std::cerr << "onnxlight: warning: --align and --max-file-size are about data files, which need "
               "--external-data NAME; --align-inline aligns the model file\n";
}

}  // namespace

bool WritesInline(const ConvertSettings& settings) {
  return settings.make_inline || IsTextOrJson(settings.output);
}

Payloads PayloadsToRead(const Input& input, const ConvertSettings& settings) {
  // Data that must be copied anyway is mapped with the model, before a save can replace it.
  const auto folder_of = [](const std::string& path) {
    return wire::os::Stat(wire::os::FolderOf(path));
  };
  const bool changes_folder = !folder_of(input.path).IsSameFile(folder_of(settings.output));
  return WritesInline(settings) || changes_folder ? Payloads::kAll : Payloads::kInline;
}

std::ostream& ReportStream(const ConvertSettings& settings) {
  return wire::FileTransaction::IsPipeOrDevice(settings.output) ? std::cerr : std::cout;
}

void WriteModel(ModelProto model, const Input& input, const ConvertSettings& settings) {
  const bool make_inline = WritesInline(settings);
  if (make_inline) InlineExternalData(model);
  WarnOfIdleOptions(model, settings);
  const DeferredSignals signals;
  if (IsTextOrJson(settings.output)) return WriteText(model, input, settings);

  SerializeOptions options = settings.save;
  options.format = workbench::FormatOf(settings.output);
  options.num_threads = input.threads;
  options.in_place = input.in_place;
  if (IsTextOrJson(input.path)) {
    options.external_data_source = wire::os::FolderOf(input.path);
  }
  // Asked for, or the layout that the model already has.
  const bool was_large = wire::os::Stat(input.path).size > INT32_MAX;
  options.allow_large_model_file = make_inline || (was_large && settings.external_data.empty());
  {
    ProgressBar bar("writing");
    options.progress_callback = [&](uint64_t done, uint64_t total) {
      DeferredSignals::ThrowIfAny();
      bar.Update(done, total);
    };
    passes::SaveWithEpContexts(std::move(model), input.path, settings.output, options,
                               settings.external_data);
  }
  if (wire::os::Stat(settings.output).size > INT32_MAX) {
    std::cerr << "onnxlight: note: " << utils::Printable(settings.output)
              << " is over 2 GB, which other tools refuse; --external-data avoids that\n";
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
