#include "onnxlight/model/output_folder.h"

#include <algorithm>

#include "onnxlight/model/neighbours.h"
#include "onnxlight/model/reference.h"
#include "onnxlight/system/file_error.h"

namespace ONNX_LIGHT_NAMESPACE::external {

namespace os = wire::os;

const DataFolder& OutputFolder::folder() {
  return folder_ ? *folder_ : folder_.emplace(os::FolderOf(model_path_));
}

const std::string& OutputFolder::Destination(std::string_view location) {
  if (const auto known = destinations_.find(location); known != destinations_.end()) {
    return known->second;
  }
  std::string spelling = folder().ForWriting(NormalLocation(location));
  if (os::CompareNames(spelling, os::NameOf(model_path_)) == 0) {
    wire::Fail({"the location ", utils::Quoted(location), " would overwrite the model itself"});
  }
  return destinations_.emplace(location, std::move(spelling)).first->second;
}

const std::string& OutputFolder::DestinationOf(const tensors::TensorView& tensor) {
  const std::string* destination = nullptr;
  WithContext(model_path_, tensor,
              [&] { destination = &Destination(EntryOf(tensor.external_data(), "location")); });
  return *destination;
}

std::string OutputFolder::FreeName(const LocationSet& taken) const {
  const std::string model_name = os::NameOf(model_path_);
  std::string name = model_name + ".data";
  for (int number = 1; IsReserved(name) || taken.contains(name); ++number) {
    name = wire::Concat({model_name, ".", number, ".data"});
  }
  return name;
}

LocationSet OutputFolder::NamesNotToUse() const {
  LocationSet names = reserved_;
  names.insert(os::NameOf(model_path_));
  return names;
}

std::vector<PlannedFile> OutputFolder::Plan(const std::vector<Outgoing>& payloads,
                                            const SerializeOptions& options) const {
  LocationSet taken = NamesNotToUse();
  std::vector<PlannedFile> files = LayOut(payloads, options, taken);
  for (const PlannedFile& file : files) file.MarkTensors();
  return files;
}

void OutputFolder::SpareOtherFiles(std::vector<PlannedFile>& files, Naming naming,
                                   const std::string& source_model,
                                   const wire::MessageTable& model_type) {
  const auto exists = [&](const PlannedFile& file) {
    return os::Stat(folder().PathOf(file.location)).kind == os::FileInfo::kRegular;
  };
  if (std::ranges::none_of(files, exists)) return;
  const FolderUse use(model_path_, source_model, model_type);
  const auto is_foreign = [&](const std::string& location) {
    // A name that came with a model is no licence to replace a file that has nothing to do with it.
    return use.by_others.contains(location) ||
           (naming == Naming::kLoaded && !use.by_replaced_model.contains(location));
  };
  LocationSet taken = NamesNotToUse();
  for (const auto& used : use.by_others) taken.insert(used.first);
  for (const PlannedFile& file : files) taken.insert(file.location);

  std::vector<PlannedFile> to_write;
  for (PlannedFile& file : files) {
    if (is_foreign(file.location) && exists(file)) {
      if (folder().Holds(file.location) && file.Matches(folder().PathOf(file.location))) continue;
      const auto user = use.by_others.find(file.location);
      if (naming == Naming::kCaller) {
        wire::FailInFile(model_path_, {"the data file ", utils::Quoted(file.location),
                                       " belongs to ", utils::Quoted(user->second),
                                       ", which new content would ruin; choose another location"});
      }
      // FILE.data is the model's own name, unless another model uses it.
      if (user == use.by_others.end()) taken.erase(file.location);
      file.location = FreeName(taken);
      taken.insert(file.location);
      file.MarkTensors();
    }
    to_write.push_back(std::move(file));
  }
  files = std::move(to_write);
}

void OutputFolder::RefuseToReplaceData(const wire::MessageTable& model_type) const {
  const std::string name = os::NameOf(model_path_);
  if (IsNamedAsModel(name) || os::Stat(model_path_).kind != os::FileInfo::kRegular) return;
  const FolderUse use(model_path_, "", model_type);
  const auto user = use.by_others.find(name);
  if (user == use.by_others.end()) return;
  wire::FailInFile(model_path_, {"this file has the weights of ", utils::Quoted(user->second),
                                 "; choose another name"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
