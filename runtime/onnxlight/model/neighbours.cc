#include "onnxlight/model/neighbours.h"

#include <vector>

#include "onnxlight/model/location_scan.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

namespace os = wire::os;

// The locations in `folder` that the model `name` needs, its own among them.
std::vector<std::string> FilesOfModel(const DataFolder& folder, const std::string& name,
                                      const wire::MessageTable& model_type) {
  std::vector<std::string> files;
  try {
    const auto locations = ScanLocations(os::File::OpenRegular(folder.PathOf(name)), model_type);
    if (!locations) return files;
    files.push_back(name);
    for (const std::string& written : *locations) {
      const std::string location = NormalLocation(written);
      files.push_back(folder.ForWriting(location));
      // Through a link, it also depends on the file at the other end.
      const bool is_link = os::StatLink(folder.PathOf(location)).kind == os::FileInfo::kLink;
      if (is_link && folder.Holds(location)) {
        files.push_back(folder.Resolve(location).substr(folder.PathOf("").size()));
      }
    }
  } catch (const std::runtime_error&) {
    // What cannot be loaded cannot be harmed.
  }
  return files;
}

}  // namespace

bool IsNamedAsModel(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot != std::string_view::npos && os::CompareNames(name.substr(dot), ".onnx") == 0;
}

FolderUse::FolderUse(const std::string& model_path, const std::string& also,
                     const wire::MessageTable& model_type) {
  const DataFolder folder(os::FolderOf(model_path));
  const std::string own_path = folder.PathOf(os::NameOf(model_path));
  for (const std::string& name : os::ListFolder(folder.PathOf(""))) {
    const std::string path = folder.PathOf(name);
    const bool is_own = os::CompareNames(path, own_path) == 0;
    if (!is_own && !IsNamedAsModel(name) && os::CompareNames(path, also) != 0) continue;
    const os::FileInfo entry = os::StatLink(path);
    const bool is_link = entry.kind == os::FileInfo::kLink;
    if ((is_link ? os::Stat(path) : entry).kind != os::FileInfo::kRegular) continue;
    // A link to the model that is being saved will lead to the new one.
    const bool is_replaced =
        is_own || (is_link && os::CompareNames(os::RealPath(path), own_path) == 0);
    for (const std::string& file : FilesOfModel(folder, name, model_type)) {
      if (is_replaced) {
        by_replaced_model.insert(file);
      } else {
        by_others[file] = name;
      }
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
