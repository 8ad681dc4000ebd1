#include "onnxlight/system/backup.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/platform.h"
#include "onnxlight/system/save_method.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

using std::chrono::microseconds;
using std::chrono::seconds;

constexpr const char* kBackupMark = ".backup-";

// Short enough to leave room for a suffix in a file name.
std::string BackupPrefix(const std::string& path) {
  const std::string name = os::NameOf(path);
  size_t length = std::min<size_t>(name.size(), 200);
  // Windows and macOS refuse half a character.
  while (length > 0 && (name[length] & 0xC0) == 0x80) --length;
  return name.substr(0, length) + kBackupMark;
}

bool Exists(const std::string& path) { return os::StatLink(path).kind != os::FileInfo::kMissing; }

// Renames take well under a second, but the process that makes them may be stopped.
class Patience {
 public:
  explicit Patience(const std::string& path) : path_(path) {}

  void WaitFor(const std::string& backup) {
    if (waited_ > seconds(60)) {
      FailInFile(path_, {"another save has not finished its renames in a minute. ",
                         "The old files are in ", utils::Printable(backup)});
    }
    const microseconds pause = std::clamp(waited_ / 4, microseconds(50), microseconds(20000));
    std::this_thread::sleep_for(pause);
    waited_ += pause;
  }
  microseconds waited() const { return waited_; }

 private:
  const std::string& path_;
  microseconds waited_{0};
};

// A lock may not show, as that of another machine or on a file system without locks. So a backup
// that has just changed is given a moment too.
bool IsInUse(const std::string& backup, const Patience& patience) {
  constexpr seconds kMoment(1);
  const std::chrono::nanoseconds changed(os::Stat(backup).modified_ns);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - changed;
  return os::IsLocked(backup) || (age < kMoment && patience.waited() < kMoment);
}

// The backups that have the file at `path`, as the main file of their save or as another.
std::vector<std::string> BackupsWith(const std::string& path) {
  const std::string folder = os::FolderOf(path);
  std::vector<std::string> backups;
  for (const std::string& name : os::ListFolder(folder)) {
    if (name.find(kBackupMark) == std::string::npos) continue;
    std::string backup = Concat({folder, "/", name});
    if (Exists(Concat({backup, "/", os::NameOf(path)}))) backups.push_back(std::move(backup));
  }
  return backups;
}

// A save may be replacing the file to which a link leads.
std::string EndOfLinks(std::string path) {
  constexpr int kMostLinks = 40;
  for (int i = 0; i < kMostLinks; ++i) {
    std::string next = os::FollowLink(path);
    if (next.empty()) break;
    path = std::move(next);
  }
  return path;
}

}  // namespace

Backup::Backup(const std::string& main_file) {
  const std::string folder = os::FolderOf(main_file);
  const std::string name = BackupPrefix(main_file) + os::UniqueSuffix();
  path_ = Concat({folder, "/", name});
  try {
    MakeFoldersTo(folder, name + "/", os::Stat(main_file), folders_);
    folder_ = os::File::OpenToRead(path_);
    AwaitTurn(main_file);
  } catch (...) {
    RemoveFolders(folders_);
    throw;
  }
}

Backup::~Backup() {
  Unlock();
  folder_ = {};
  RemoveFolders(folders_);
}

// Each save locks its backup and then looks for others, so of two at least one sees the other. The
// one with the later name gives way, so they never wait for each other.
void Backup::AwaitTurn(const std::string& main_file) {
  const std::string folder = os::FolderOf(main_file);
  const std::string prefix = BackupPrefix(main_file);
  Patience patience(main_file);
  while (true) {
    if (!lock_) lock_.emplace(folder_);
    std::string rival;
    for (const std::string& name : os::ListFolder(folder)) {
      if (os::CompareNames(name.substr(0, prefix.size()), prefix) != 0) continue;
      const std::string other = Concat({folder, "/", name});
      if (other != path_ && os::IsLocked(other) && (rival.empty() || other < rival)) rival = other;
    }
    if (rival.empty()) return;
    if (rival < path_) Unlock();
    patience.WaitFor(rival);
  }
}

std::string Backup::PlaceFor(const std::string& location) {
  // Private, since the folder that the file comes from may be.
  os::FileInfo like = folder_.Info();
  like.kind = os::FileInfo::kRegular;
  like.permissions = 0;
  MakeFoldersTo(path_, location, like, folders_);
  return Concat({path_, "/", location});
}

void Backup::Sync() const {
  for (const std::string& folder : folders_) os::SyncFolder(folder);
}

void Backup::Unlock() noexcept { lock_.reset(); }

bool AwaitFile(const std::string& path) {
  // Between two of our looks, one save may end and the next begin; but not time after time.
  constexpr int kLooks = 5;
  Patience patience(path);
  std::vector<std::string> backups;
  for (int quiet_looks = 0; quiet_looks < kLooks; ++quiet_looks) {
    if (os::Stat(path).kind != os::FileInfo::kMissing) return true;
    backups = BackupsWith(EndOfLinks(path));
    for (const std::string& backup : backups) {
      if (!IsInUse(backup, patience)) continue;
      patience.WaitFor(backup);
      quiet_looks = 0;
    }
  }
  if (os::Stat(path).kind != os::FileInfo::kMissing) return true;
  if (backups.empty()) return false;
  const auto changed = [](const std::string& backup) { return os::Stat(backup).modified_ns; };
  FailInFile(path, {"missing, because a save was interrupted. The old files are in ",
                    utils::Printable(*std::ranges::max_element(backups, {}, changed)),
                    "; to restore them, move them all back"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
