#include "onnxlight/system/new_folders.h"

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/save_method.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

NewFolders::NewFolders(const std::string& path) {
  if (path.empty()) Fail({"the name of the folder is empty"});
  const auto is_folder = [](const std::string& part) {
    return os::Stat(part).kind == os::FileInfo::kFolder;
  };
  std::vector<std::string> missing;
  for (std::string part = path; !is_folder(part); part = os::FolderOf(part)) {
    if (!missing.empty() && missing.back() == part) break;  // Such as a drive that is not there.
    missing.push_back(part);
  }
  made_.reserve(missing.size());
  for (; !missing.empty(); missing.pop_back()) {
    try {
      os::MakeFolder(missing.back());
      made_.push_back(std::move(missing.back()));
    } catch (const os::Error&) {
      // Another process may have made it, and "a/" is there once "a" is.
      if (is_folder(missing.back())) continue;
      RemoveFolders(made_);
      throw;
    }
  }
}

NewFolders::~NewFolders() { RemoveFolders(made_); }

void NewFolders::Sync() const {
  for (const std::string& folder : made_) os::SyncFolder(os::FolderOf(folder));
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
