// A save that writes temporaries and renames them. With data files, the old main file moves aside
// and then the old data; the new data moves in, and then the new main file.
#include <cerrno>
#include <utility>

#include "onnxlight/system/backup.h"
#include "onnxlight/system/error.h"
#include "onnxlight/system/platform.h"
#include "onnxlight/system/save_method.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Rethrows the error that is being handled, with the way out if there is one.
[[noreturn]] void RethrowWithAdvice(const os::Error& error, const std::string& target) {
  const int number = error.number();
  const bool is_forbidden = number == EACCES || number == EPERM || number == EROFS;
  const bool is_mounted = number == EBUSY || number == EXDEV;
  if (!(is_forbidden || is_mounted) || os::StatLink(target).kind != os::FileInfo::kRegular) throw;
  throw os::Error(Concat({error.what(), ". A save replaces a file by renaming another, which ",
                          is_mounted ? "a mount" : "the folder", " does not allow. ",
                          "--in-place, or in_place among the save options, overwrites it instead"}),
                  number);
}

class Renaming final : public SaveMethod {
 public:
  explicit Renaming(bool sync) : sync_(sync) {}
  ~Renaming() override {
    for (const Staged& file : files_) os::Remove(file.temporary);
  }

  void Add(Staged& file) override {
    file.temporary =
        Concat({os::FolderOf(file.target), "/.onnxlight-", os::UniqueSuffix(), ".tmp"});
    files_.push_back(file);
  }

  os::File Open(const Staged& file) override {
    try {
      return os::File::Create(file.temporary, file.target, !file.precedent.empty());
    } catch (const os::Error& error) {
      RethrowWithAdvice(error, file.target);
    }
  }

  bool Creates(const Staged& /*file*/) const override { return true; }

  void Commit() override {
    try {
      files_.size() == 1 ? ReplaceOne() : ReplaceAll();
    } catch (const os::Error& error) {
      RethrowWithAdvice(error, files_[0].target);
    }
    files_.clear();
  }

 private:
  struct Move {
    std::string from;
    std::string to;
  };

  void ReplaceOne() {
    if (!os::TryReplace(files_[0].temporary, files_[0].target)) return ReplaceAll();
    SyncFoldersOf(0, 1);
  }

  void ReplaceAll() {
    const std::string folder = os::FolderOf(files_[0].target);
    Backup backup(files_[0].target);
    size_t old_files = 0;
    try {
      MoveAside(backup);
      old_files = moves_.size();
      // Each step is on the disk before the next begins, so a power failure is no worse than a
      // kill.
      for (size_t i = 1; i < files_.size(); ++i) Rename(files_[i].temporary, files_[i].target);
      SyncFoldersOf(1, files_.size());
      Rename(files_[0].temporary, files_[0].target);
      SyncFoldersOf(0, 1);
    } catch (...) {
      RollBack(backup);
      throw;
    }
    backup.Unlock();
    // The old main file goes first, so that a kill leaves no backup that lacks its data.
    for (size_t i = 0; i < old_files; ++i) os::Discard(moves_[i].to, folder);
  }

  // A file that names others was added after them, and leaves before them.
  void MoveAside(Backup& backup) {
    for (size_t turn = 0; turn < files_.size(); ++turn) {
      const Staged& file = files_[turn == 0 ? 0 : files_.size() - turn];
      if (os::StatLink(file.target).kind == os::FileInfo::kMissing) continue;
      Rename(file.target, backup.PlaceFor(file.location));
    }
    if (sync_ && !moves_.empty()) {
      backup.Sync();
      SyncFoldersOf(0, files_.size());
    }
  }

  void Rename(const std::string& from, const std::string& to) {
    // Noted first, since that may fail too.
    moves_.push_back({from, to});
    try {
      os::Rename(from, to);
    } catch (...) {
      moves_.pop_back();
      throw;
    }
  }

  void RollBack(const Backup& backup) {
    try {
      for (; !moves_.empty(); moves_.pop_back()) os::Rename(moves_.back().to, moves_.back().from);
    } catch (const std::runtime_error& error) {
      Fail({"a save failed and could not be undone (", error.what(), "). The old files are in ",
            utils::Printable(backup.path())});
    }
  }

  void SyncFoldersOf(size_t first, size_t end) const {
    std::string synced;
    for (size_t i = first; i < end && sync_; ++i) {
      const std::string folder = os::FolderOf(files_[i].target);
      if (folder != std::exchange(synced, folder)) os::SyncFolder(folder);
    }
  }

  bool sync_;
  std::vector<Staged> files_;
  std::vector<Move> moves_;
};

}  // namespace

std::unique_ptr<SaveMethod> SaveByRenaming(bool sync) { return std::make_unique<Renaming>(sync); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire
