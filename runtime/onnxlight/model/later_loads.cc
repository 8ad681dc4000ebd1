// The functions of model_io.h for a model that is loaded in several steps.
#include <map>

#include "onnxlight/model/loader.h"
#include "onnxlight/model/model_io.h"
#include "onnxlight/model/origin.h"
#include "onnxlight/system/file_transaction.h"
#include "onnxlight/wire/parse.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace external {
namespace {

using tensors::TensorView;

template <class Source>
void LoadAndFinish(const std::vector<TensorView>& marked, const Source& source,
                   wire::Snapshot& files, const ParseOptions& options) {
  wire::CheckOptions(options);
  if (options.skip_raw_data) return;
  Loader loader("", options, files);
  for (const TensorView& tensor : marked) loader.Add(tensor, source);
  loader.Load();
  for (const TensorView& tensor : marked) wire::FinishPayloads(tensor.message(), options);
}

// Opens the data files of the tensors that were parsed from a model in `folder`. Throws if that
// model has been replaced since, and its data too. The folder learns where the model's link led.
void OpenDataOfOrigins(const std::vector<TensorView>& marked, DataFolder& folder,
                       wire::Snapshot& files) {
  const Origin* checked = nullptr;
  for (const TensorView& tensor : marked) {
    const Origin* origin = Origin::Of(tensor);
    if (origin == nullptr || origin == checked || origin->folder.PathOf("") != folder.PathOf("")) {
      continue;
    }
    folder = origin->folder;
    checked = origin;
    if (origin->data_path.empty()) continue;
    WithContext(origin->model_path, tensor, [&] {
      const std::string location = NormalLocation(EntryOf(tensor.external_data(), "location"));
      const wire::Snapshot::Member& data = DataFileOf(files, folder, location);
      if (!origin->model_file.IsSameVersion(wire::os::Stat(origin->model_path))) {
        origin->CheckDataUnchanged(location, data.info);
      }
    });
  }
}

}  // namespace

void LoadFromOrigins(Message& model, const ParseOptions& options) {
  std::map<std::string, std::vector<TensorView>> by_folder;
  for (const TensorView& tensor : MarkedTensors(model)) {
    if (const Origin* origin = Origin::Of(tensor)) {
      by_folder[origin->folder.PathOf("")].push_back(tensor);
    }
  }
  for (const auto& [path, tensors] : by_folder) {
    DataFolder folder = Origin::Of(tensors.front())->folder;
    wire::Snapshot files;
    OpenDataOfOrigins(tensors, folder, files);
    LoadAndFinish(tensors, folder, files, options);
  }
}

}  // namespace external

void ReadOneVersion(const utils::PathRef& path, const std::function<void()>& read) {
  // A pipe cannot be opened twice, and has no other version.
  if (wire::FileTransaction::IsPipeOrDevice(path.str())) return read();
  wire::Snapshot::Read(path.str(), [&](wire::Snapshot& files) {
    files.NoteOtherFiles();
    read();
  });
}

void LoadExternalData(ModelProto& model, const utils::PathRef& dir, const ParseOptions& options) {
  const std::vector<tensors::TensorView> marked =
      external::MarkedTensors(reinterpret_cast<Message&>(model));
  if (marked.empty()) return;
  external::DataFolder folder(dir.str());
  wire::Snapshot files;
  external::OpenDataOfOrigins(marked, folder, files);
  external::LoadAndFinish(marked, folder, files, options);
}

void LoadExternalData(ModelProto& model, const ExternalDataSource& source,
                      const ParseOptions& options) {
  wire::Snapshot no_files;
  external::LoadAndFinish(external::MarkedTensors(reinterpret_cast<Message&>(model)), source,
                          no_files, options);
}

void InlineExternalData(ModelProto& model) {
  for (const tensors::TensorView& tensor :
       external::MarkedTensors(reinterpret_cast<Message&>(model))) {
    if (!tensor.is_unloaded()) tensor.RemoveMark();
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE
