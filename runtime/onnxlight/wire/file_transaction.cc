#include "onnxlight/wire/file_transaction.h"

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

using os::FileInfo;

// Short enough to leave room for a suffix in a file name.
std::string BackupPrefix(const std::string& path) {
  return os::NameOf(path).substr(0, 200) + ".backup-";
}

void RemoveAll(const std::vector<std::string>& folders) {
  for (size_t i = folders.size(); i-- > 0;) os::Remove(folders[i]);
}

}  // namespace

os::File FileTransaction::Staged::Open() const {
  if (temporary.empty()) return os::File::OpenToWrite(target);
  os::File file = os::File::Create(temporary, target);
  const FileInfo old = os::StatLink(target);
  if (old.kind == FileInfo::kRegular) file.SetPermissions(old.permissions);
  return file;
}

FileTransaction::FileTransaction(const std::string& path, bool sync)
    : folder_(os::FolderOf(path)),
      sync_(sync),
      main_(IsPipeOrDevice(path) ? Staged{path, "", ""} : Stage(path, os::NameOf(path))) {}

FileTransaction::~FileTransaction() {
  if (!main_.temporary.empty()) os::Remove(main_.temporary);
  for (const Staged& file : data_) os::Remove(file.temporary);
  RemoveAll(new_folders_);
  RemoveAll(backup_folders_);
}

bool FileTransaction::IsPipeOrDevice(const std::string& path) {
  return os::Stat(path).kind == FileInfo::kSpecial || os::NamesDescriptor(path);
}

void FileTransaction::ThrowIfInterrupted(const std::string& path) {
  if (os::StatLink(path).kind != FileInfo::kMissing) return;
  const std::string folder = os::FolderOf(path);
  for (const std::string& name : os::ListFolder(folder)) {
    const std::string backup = Concat({folder, "/", name});
    if (name.starts_with(BackupPrefix(path)) &&
        os::StatLink(Concat({backup, "/", os::NameOf(path)})).kind != FileInfo::kMissing) {
      Fail({utils::Printable(path),
            ": missing, because a save was interrupted. The old files are in ",
            utils::Printable(backup), "; to restore them, move them all back"});
    }
  }
}

FileTransaction::Staged FileTransaction::Stage(const std::string& target,
                                               const std::string& location) const {
  if (target.find('\0') != std::string::npos || location.empty()) {
    Fail({utils::Quoted(target), " is not the path of a file"});
  }
  const FileInfo::Kind kind = os::StatLink(target).kind;
  if (kind == FileInfo::kSpecial || os::Stat(target).kind == FileInfo::kFolder) {
    Fail({utils::Printable(target), ": cannot write: it is a ",
          kind == FileInfo::kSpecial ? "pipe or device" : "folder"});
  }
  return {target, Concat({os::FolderOf(target), "/.onnxlight-", os::UniqueSuffix(), ".tmp"}),
          location};
}

void FileTransaction::MakeFolders(const std::string& base, const std::string& location,
                                  std::vector<std::string>& made) {
  for (size_t slash = location.find('/'); slash != std::string::npos;
       slash = location.find('/', slash + 1)) {
    std::string folder = Concat({base, "/", location.substr(0, slash)});
    if (os::StatLink(folder).kind != FileInfo::kMissing) continue;
    made.push_back(std::move(folder));
    os::MakeFolder(made.back());
  }
}

FileTransaction::Staged FileTransaction::AddDataFile(const std::string& location) {
  MakeFolders(folder_, location, new_folders_);
  return data_.emplace_back(Stage(Concat({folder_, "/", location}), location));
}

void FileTransaction::Seal(os::File& file) const {
  if (sync_ && !main_.temporary.empty()) file.Sync();
  file.Close();
}

void FileTransaction::Move(const std::string& from, const std::string& to) {
  moves_.push_back({from, to});
  try {
    os::Rename(from, to);
  } catch (...) {
    moves_.pop_back();
    throw;
  }
}

void FileTransaction::MoveAside(const Staged& file) {
  if (os::StatLink(file.target).kind == FileInfo::kMissing) return;
  MakeFolders(folder_, Concat({backup_, "/", file.location}), backup_folders_);
  Move(file.target, Concat({folder_, "/", backup_, "/", file.location}));
}

void FileTransaction::RollBack() {
  try {
    for (; !moves_.empty(); moves_.pop_back())
      os::Rename(moves_.back().second, moves_.back().first);
  } catch (const std::runtime_error& error) {
    Fail({"a save failed and could not be undone (", error.what(), "). The old files are in ",
          utils::Printable(folder_), "/", utils::Printable(backup_)});
  }
}

void FileTransaction::Commit() {
  if (main_.temporary.empty()) return;
  size_t backups = 0;
  try {
    if (!data_.empty()) {
      backup_ = BackupPrefix(main_.target) + os::UniqueSuffix();
      MoveAside(main_);
      for (const Staged& file : data_) MoveAside(file);
      backups = moves_.size();
      for (const Staged& file : data_) {
        Move(file.temporary, file.target);
        if (sync_) os::SyncFolder(os::FolderOf(file.target));
      }
    }
    os::Rename(main_.temporary, main_.target);
  } catch (...) {
    RollBack();
    throw;
  }
  main_.temporary.clear();
  data_.clear();
  new_folders_.clear();
  // The old model goes first, so that a kill leaves no backup that lacks its data.
  for (size_t i = 0; i < backups; ++i) os::Remove(moves_[i].second);
  if (sync_) os::SyncFolder(folder_);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
