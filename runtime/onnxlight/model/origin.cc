#include "onnxlight/model/origin.h"

#include <map>
#include <memory>

#include "onnxlight/model/loader.h"

namespace ONNX_LIGHT_NAMESPACE::external {

namespace os = wire::os;

const Origin* Origin::Of(const tensors::TensorView& tensor) {
  const wire::ByteBlock::Extras* extras = wire::ByteBlock::FindExtras(tensor.raw_data());
  return extras != nullptr ? static_cast<const Origin*>(extras->note.get()) : nullptr;
}

void Origin::CheckDataUnchanged(const std::string& location, const os::FileInfo& now) const {
  // The program may have pointed the tensor at another file since.
  if (location != data_location || data_file.kind == os::FileInfo::kMissing) return;
  if (now.kind == os::FileInfo::kMissing || data_file.IsSameVersion(now)) return;
  wire::Fail({"its data file ", utils::Quoted(data_path),
              " has changed since the model was parsed, so its offset cannot be trusted"});
}

void Origin::Record(const std::vector<tensors::TensorView>& unloaded, wire::Snapshot& files) {
  if (unloaded.empty()) return;
  const std::string& model_path = files.main().path();
  Origin model(model_path);
  model.model_path = model.folder.PathOf(os::NameOf(model_path));
  model.model_file = files.main_info();
  const auto without_file = std::make_shared<const Origin>(model);
  std::map<std::string, std::shared_ptr<const Origin>> by_location;
  for (const tensors::TensorView& tensor : unloaded) {
    std::shared_ptr<const wire::PayloadNote>& note =
        wire::ByteBlock::ExtrasOf(tensor.raw_data()).note;
    note = without_file;
    try {
      const std::string location = NormalLocation(EntryOf(tensor.external_data(), "location"));
      std::shared_ptr<const Origin>& origin = by_location[location];
      if (!origin) {
        const wire::Snapshot::Member& data = DataFileOf(files, model.folder, location);
        model.data_location = location;
        model.data_path = data.path;
        model.data_file = data.info;
        origin = std::make_shared<const Origin>(model);
      }
      note = origin;
    } catch (const std::runtime_error&) {
      // A bad location is an error only for whoever wants the data.
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
