#include "onnxlight/system/file_transaction.h"

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/platform.h"
#include "onnxlight/system/save_method.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Returns what the target is, or leads to.
os::FileInfo CheckTarget(const FileTransaction::Staged& file) {
  if (file.target.find('\0') != std::string::npos || file.location.empty()) {
    Fail({utils::Quoted(file.target), " is not the path of a file"});
  }
  const os::FileInfo old = os::Stat(file.target);
  if (old.kind == os::FileInfo::kFolder) {
    FailInFile(file.target, {"cannot write: it is a folder"});
  }
  if (old.kind == os::FileInfo::kSpecial && os::StatLink(file.target).kind == old.kind) {
    FailInFile(file.target, {"cannot write: it is a pipe or device"});
  }
  return old;
}

bool IsMorePrivate(const os::FileInfo& file, const os::FileInfo& other) {
  const uint32_t shared_rights = other.permissions & 077;
  return other.kind != os::FileInfo::kRegular || (shared_rights & ~file.permissions) != 0;
}

}  // namespace

void MakeFoldersTo(const std::string& base, const std::string& location, const os::FileInfo& model,
                   std::vector<std::string>& made) {
  for (size_t slash = location.find('/'); slash != std::string::npos;
       slash = location.find('/', slash + 1)) {
    std::string folder = Concat({base, "/", location.substr(0, slash)});
    if (os::StatLink(folder).kind != os::FileInfo::kMissing) continue;
    made.push_back(std::move(folder));
    os::MakeFolderFor(made.back(), model);
  }
}

void RemoveFolders(const std::vector<std::string>& folders) noexcept {
  for (size_t i = folders.size(); i-- > 0;) os::Remove(folders[i]);
}

FileTransaction::FileTransaction(const std::string& path, bool sync, bool in_place)
    : folder_(os::FolderOf(path)), sync_(sync), main_{path, os::NameOf(path), "", ""} {
  if (os::Stat(path).kind == os::FileInfo::kSpecial) return;
  if (CheckTarget(main_).kind == os::FileInfo::kRegular) precedent_ = main_.precedent = path;
  // Whoever holds the descriptor would not see a new file under the old one's name.
  method_ = in_place || os::NamesDescriptor(path) ? SaveInPlace(sync) : SaveByRenaming(sync);
  method_->Add(main_);
}

FileTransaction::~FileTransaction() {
  method_.reset();
  RemoveFolders(new_folders_);
}

bool FileTransaction::IsPipeOrDevice(const std::string& path) {
  return os::Stat(path).kind == os::FileInfo::kSpecial || os::NamesDescriptor(path);
}

FileTransaction::Staged FileTransaction::AddDataFile(const std::string& location) {
  if (!method_ || os::NamesDescriptor(main_.target)) {
    FailInFile(main_.target, {"a pipe or device can have no files beside it"});
  }
  Staged file{Concat({folder_, "/", location}), location, "", precedent_};
  const os::FileInfo model = os::Stat(precedent_);
  // A new data file is like the most private of the files that came before it.
  if (const os::FileInfo old = CheckTarget(file); old.kind == os::FileInfo::kRegular) {
    file.precedent = file.target;
    if (IsMorePrivate(old, model)) precedent_ = file.target;
  }
  MakeFoldersTo(folder_, location, model, new_folders_);
  method_->Add(file);
  return file;
}

os::File FileTransaction::Open(const Staged& staged) const {
  return method_ ? method_->Open(staged) : os::File::OpenToWrite(staged.target);
}

void FileTransaction::Seal(const Staged& staged, os::File& file) const {
  if (method_ && method_->Creates(staged) && !staged.precedent.empty()) {
    os::CopyAccess(staged.precedent, file, staged.precedent == staged.target);
  }
  if (method_ && sync_) file.Sync();
  file.Close();
}

void FileTransaction::Commit() {
  if (!method_) return;
  if (sync_) {
    for (const std::string& folder : new_folders_) os::SyncFolder(os::FolderOf(folder));
  }
  method_->Commit();
  new_folders_.clear();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
