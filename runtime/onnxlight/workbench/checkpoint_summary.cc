#include "onnxlight/workbench/checkpoint_summary.h"

#include <map>

#include "onnxlight/weights/checkpoint.h"
#include "onnxlight/wire/os.h"
#include "onnxlight/workbench/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

bool IsCheckpointFile(const utils::PathRef& path) {
  const std::string extension = ExtensionOf(path);
  const std::string stem = path.str().substr(0, path.str().size() - extension.size());
  return extension == ".safetensors" || (extension == ".json" && ExtensionOf(stem) == ".index");
}

CheckpointSummary SummarizeCheckpoint(const utils::PathRef& path) {
  const auto checkpoint = weights::Checkpoint::Open(path);
  CheckpointSummary summary;
  std::map<const weights::SafetensorsFile*, analysis::Tally> by_file;
  for (const auto& [file, entry] : checkpoint.tensors()) {
    const std::string type = tensors::NameOf(entry->type);
    summary.weights.total.Add(entry->byte_size);
    summary.weights.by_type[type].Add(entry->byte_size);
    by_file[file].Add(entry->byte_size);
    summary.tensors.push_back(
        {entry->name, type + entry->shape.ToString(), std::string(weights::DtypeName(entry->type)),
         std::vector(entry->shape.begin(), entry->shape.end()), entry->byte_size});
  }
  for (const weights::SafetensorsFile& file : checkpoint.files()) {
    summary.metadata.insert(file.metadata().begin(), file.metadata().end());
    summary.weights.files.push_back(
        {wire::os::NameOf(file.path()), by_file[&file], wire::os::Stat(file.path()).size, ""});
  }
  return summary;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
