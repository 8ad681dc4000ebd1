// Files and folders on POSIX systems.
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/page_choice.h"
#include "onnxlight/system/posix.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

static_assert(sizeof(off_t) == 8, "build with _FILE_OFFSET_BITS=64");
constexpr size_t kLongestTransfer = size_t{1} << 30;

int Open(const std::string& path, int flags, mode_t mode = 0) {
  if (path.find('\0') != std::string::npos) Fail({utils::Quoted(path), ": a path has no NUL"});
  return Retry([&] { return open(path.c_str(), flags | O_CLOEXEC, mode); });
}

FileInfo::Kind KindOf(mode_t mode) {
  if (S_ISREG(mode)) return FileInfo::kRegular;
  if (S_ISDIR(mode)) return FileInfo::kFolder;
  return S_ISLNK(mode) ? FileInfo::kLink : FileInfo::kSpecial;
}

FileInfo InfoOf(const struct stat& status) {
  FileInfo info;
  info.kind = KindOf(status.st_mode);
  info.permissions = status.st_mode & 07777;
  info.owner = status.st_uid;
  info.group = status.st_gid;
  info.size = static_cast<uint64_t>(status.st_size);
  info.device = status.st_dev;
  info.inode = status.st_ino;
  const timespec modified = ModificationTime(status);
  info.modified_ns = int64_t{modified.tv_sec} * 1000000000 + modified.tv_nsec;
  return info;
}

File Regular(File file) {
  if (file.Info().kind != FileInfo::kRegular) {
    FailInFile(file.path(), {"not a regular file"});
  }
  return file;
}

}  // namespace

File File::OpenToRead(const std::string& path) { return {Open(path, O_RDONLY), path, "open"}; }

File File::OpenRegular(const std::string& path) {
  return Regular({Open(path, O_RDONLY | O_NONBLOCK), path, "open"});
}

File File::Create(const std::string& path, const std::string& shown_path, bool is_private) {
  return {Open(path, O_RDWR | O_CREAT | O_EXCL, is_private ? 0600 : 0666), shown_path, "create"};
}

File File::OpenToWrite(const std::string& path) { return {Open(path, O_WRONLY), path, "write"}; }

File File::OpenToUpdate(const std::string& path) {
  return Regular({Open(path, O_RDWR), path, "write"});
}

int OpenAndUnlinkTemporary() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = Concat({folder != nullptr ? folder : "/tmp", "/onnxlight-XXXXXX"});
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

File File::CreateScratch() { return {OpenScratch(), "a scratch file", "create"}; }

File::~File() {
  if (owned_ && descriptor_ >= 0) close(descriptor_);
}

FileInfo File::Info() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) FailWithErrno("examine", path_);
  return InfoOf(status);
}

size_t File::Read(void* buffer, size_t size) {
  const ssize_t count =
      Retry([&] { return read(descriptor_, buffer, std::min(size, kLongestTransfer)); });
  if (count < 0) FailWithErrno("read", path_);
  return static_cast<size_t>(count);
}

void File::ReadAt(uint64_t offset, void* buffer, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = Retry([&] {
      return pread(descriptor_, static_cast<char*>(buffer) + done,
                   std::min(size - done, kLongestTransfer), static_cast<off_t>(offset + done));
    });
    if (count < 0) FailWithErrno("read", path_);
    if (count == 0) {
      FailInFile(path_, {"truncated at byte ", offset + done, " while it was read"});
    }
    done += static_cast<size_t>(count);
  }
}

void File::Write(const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = Retry([&] {
      return write(descriptor_, static_cast<const char*>(data) + done,
                   std::min(size - done, kLongestTransfer));
    });
    if (count <= 0) FailWithErrno("write", path_);
    done += static_cast<size_t>(count);
  }
}

// Linux caches a write in pages as large as its size and place allow, so the size of a call is a
// choice between huge pages and smaller ones.
void File::WriteAt(uint64_t offset, const void* data, size_t size) const {
  // Free memory that is cheap lies in fragments of all sizes. This fits three quarters of it, and
  // takes under twice as long as a whole huge page.
  constexpr size_t kSmallWrite = 32 << 10;
  static constinit PageChoice choice;
  for (size_t done = 0; done < size;) {
    const size_t piece =
        std::min(size - done, kHugePage - static_cast<size_t>((offset + done) % kHugePage));
    const bool is_whole = piece == kHugePage;
    const PageKind kind = is_whole ? choice.Next() : choice.Preferred();
    const size_t longest = kind == PageKind::kHuge ? kHugePage : kSmallWrite;
    const uint32_t before = is_whole ? ThreadMicroseconds() : 0;
    for (const size_t end = done + piece; done < end;) {
      const ssize_t count = Retry([&] {
        return pwrite(descriptor_, static_cast<const char*>(data) + done,
                      std::min(end - done, longest), static_cast<off_t>(offset + done));
      });
      if (count <= 0) FailWithErrno("write", path_);
      done += static_cast<size_t>(count);
    }
    if (is_whole) choice.Record(kind, ThreadMicroseconds() - before);
  }
}

void File::Truncate(uint64_t size) {
  if (Retry([&] { return ftruncate(descriptor_, static_cast<off_t>(size)); }) != 0) {
    FailWithErrno("write", path_);
  }
}

void File::Sync() {
  if (Retry([&] { return SyncToDisk(descriptor_); }) != 0) FailWithErrno("sync", path_);
}

void File::Close() {
  const int descriptor = std::exchange(descriptor_, -1);
  if (owned_ && descriptor >= 0 && close(descriptor) != 0) FailWithErrno("close", path_);
}

FileInfo Stat(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? InfoOf(status) : FileInfo{};
}

FileInfo StatLink(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? InfoOf(status) : FileInfo{};
}

std::string RealPath(const std::string& path) {
  const std::unique_ptr<char, FreeBuffer> real(realpath(path.c_str(), nullptr));
  if (!real && errno != ENOENT && errno != ENOTDIR) FailWithErrno("resolve", path);
  return real ? real.get() : "";
}

std::string FollowLink(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t length = readlink(path.c_str(), target, sizeof target);
  if (length <= 0) return "";
  const std::string_view text(target, static_cast<size_t>(length));
  return text[0] == '/' ? std::string(text) : Concat({FolderOf(path), "/", text});
}

bool NamesDescriptor(const std::string& path) {
  if (FolderOf(path) == "/dev/fd") return true;  // On macOS these are no links.
  if (StatLink(path).kind != FileInfo::kLink) return false;
  const std::string folder = RealPath(FolderOf(path));
  return folder == "/dev" || folder.starts_with("/proc/");
}

std::vector<std::string> ListFolder(const std::string& path) {
  const auto closer = [](DIR* open_folder) { closedir(open_folder); };
  const std::unique_ptr<DIR, decltype(closer)> folder(opendir(path.c_str()), closer);
  std::vector<std::string> names;
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    names.push_back(entry->d_name);
  }
  return names;
}

void Rename(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) FailWithErrno("rename", from + " to " + to);
}

bool TryReplace(const std::string& from, const std::string& to) {
  Rename(from, to);
  return true;
}

void Discard(const std::string& path, const std::string& /*folder*/) noexcept { Remove(path); }

void MakeFolder(const std::string& path) {
  if (mkdir(path.c_str(), 0777) != 0) FailWithErrno("create the folder", path);
}

void SyncFolder(const std::string& path) {
  try {
    File::OpenToRead(path).Sync();
  } catch (const Error& error) {
    // A folder that may be written need not be readable, and many network and FUSE file systems
    // sync only files.
    for (const int harmless : {EACCES, EBADF, EINVAL, ENOSYS, ENOTSUP, EPERM, EROFS}) {
      if (error.number() == harmless) return;
    }
    throw;
  }
}

void Remove(const std::string& path) noexcept { static_cast<void>(std::remove(path.c_str())); }

std::string UniqueSuffix() {
  static std::atomic<uint32_t> calls{0};
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return Concat({getpid(), "-", now.tv_nsec, "-", calls++});
}

FolderLock::FolderLock(const File& folder) : folder_(folder) {
  // IsLocked holds the lock for a moment. Whoever holds it for longer is not waited for.
  constexpr int kTries = 1000;
  for (int i = 0; i < kTries; ++i) {
    if (flock(folder.descriptor(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    usleep(1000);
  }
}

FolderLock::~FolderLock() { flock(folder_.descriptor(), LOCK_UN); }

bool IsLocked(const std::string& path) noexcept {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // Closing would not do, should another thread have forked meanwhile.
  flock(descriptor, LOCK_UN);
  close(descriptor);
  return is_locked;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
