#include "onnxlight/wire/os.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "onnxlight/wire/error.h"
#include "onnxlight/wire/memory.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

static_assert(sizeof(off_t) == 8, "build with _FILE_OFFSET_BITS=64");
constexpr size_t kLongestTransfer = size_t{1} << 30;

[[noreturn]] void FailWithErrno(const char* action, const std::string& path) {
  const int number = errno;
  throw Error(Concat({utils::Printable(path), ": cannot ", action, ": ", std::strerror(number)}),
              number);
}

template <class Call>
auto Retry(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

int Open(const std::string& path, int flags) {
  if (path.find('\0') != std::string::npos) Fail({utils::Quoted(path), ": a path has no NUL"});
  return Retry([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); });
}

FileInfo InfoOf(const struct stat& status) {
  FileInfo info;
  info.kind = S_ISREG(status.st_mode)   ? FileInfo::kRegular
              : S_ISDIR(status.st_mode) ? FileInfo::kFolder
              : S_ISLNK(status.st_mode) ? FileInfo::kLink
                                        : FileInfo::kSpecial;
  info.permissions = status.st_mode & 0777;
  info.size = static_cast<uint64_t>(status.st_size);
  info.device = status.st_dev;
  info.inode = status.st_ino;
  info.modified_ns = int64_t{status.st_mtim.tv_sec} * 1000000000 + status.st_mtim.tv_nsec;
  return info;
}

}  // namespace

File::File(int descriptor, std::string path, const char* action)
    : descriptor_(descriptor), path_(std::move(path)) {
  if (descriptor < 0) FailWithErrno(action, path_);
}

File File::OpenToRead(const std::string& path) { return {Open(path, O_RDONLY), path, "open"}; }

File File::OpenRegular(const std::string& path) {
  File file(Open(path, O_RDONLY | O_NONBLOCK), path, "open");
  if (file.Info().kind != FileInfo::kRegular)
    Fail({utils::Printable(path), ": not a regular file"});
  return file;
}

File File::Create(const std::string& path, const std::string& shown_path) {
  return {Open(path, O_RDWR | O_CREAT | O_EXCL), shown_path, "create"};
}

File File::OpenToWrite(const std::string& path) {
  return {Open(path, O_WRONLY | O_APPEND), path, "write"};
}

File File::Borrow(int descriptor) {
  File file;
  file.descriptor_ = descriptor;
  file.owned_ = false;
  file.path_ = Concat({"descriptor ", descriptor});
  return file;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(owned_, other.owned_);
  path_.swap(other.path_);
  return *this;
}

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
      Fail({utils::Printable(path_), ": truncated at byte ", offset + done, " while it was read"});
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

void File::WriteAt(uint64_t offset, const void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = Retry([&] {
      return pwrite(descriptor_, static_cast<const char*>(data) + done,
                    std::min(size - done, kLongestTransfer), static_cast<off_t>(offset + done));
    });
    if (count <= 0) FailWithErrno("write", path_);
    done += static_cast<size_t>(count);
  }
}

bool File::Reserve(uint64_t size) {
  if (Retry([&] { return fallocate(descriptor_, 0, 0, static_cast<off_t>(size)); }) == 0) {
    return true;
  }
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) FailWithErrno("write", path_);
  return false;
}

void File::Truncate(uint64_t size) {
  if (Retry([&] { return ftruncate(descriptor_, static_cast<off_t>(size)); }) != 0) {
    FailWithErrno("write", path_);
  }
}

// Some file systems have no permissions, which is no reason to lose a save.
void File::SetPermissions(uint32_t permissions) { fchmod(descriptor_, permissions); }

void File::Sync() {
  if (Retry([&] { return fsync(descriptor_); }) != 0) FailWithErrno("sync", path_);
}

void File::Close() {
  const int descriptor = std::exchange(descriptor_, -1);
  if (descriptor >= 0 && close(descriptor) != 0) FailWithErrno("close", path_);
}

namespace {

struct Unmap {
  void operator()(char* start) const { munmap(start, length); }

  size_t length;
  bool writable;
};

}  // namespace

std::shared_ptr<char> File::Map(uint64_t size, bool writable) const {
  if (size > kLargestBuffer) {
    Fail({utils::Printable(path_), ": ", size, " bytes are too large for this address space"});
  }
  const auto length = static_cast<size_t>(size);
  void* data = mmap(nullptr, length, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                    writable ? MAP_SHARED : MAP_PRIVATE, descriptor_, 0);
  if (data == MAP_FAILED) FailWithErrno("map", path_);  // NOLINT(performance-no-int-to-ptr)
  return {static_cast<char*>(data), Unmap{length, writable}};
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

bool NamesDescriptor(const std::string& path) {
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

void MakeFolder(const std::string& path) {
  if (mkdir(path.c_str(), 0777) != 0) FailWithErrno("create the folder", path);
}

void SyncFolder(const std::string& path) { File::OpenToRead(path).Sync(); }

void Remove(const std::string& path) noexcept { static_cast<void>(std::remove(path.c_str())); }

std::string UniqueSuffix() {
  static std::atomic<uint32_t> calls{0};
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return Concat({getpid(), "-", now.tv_nsec, "-", calls++});
}

void AdviseWillFill(void* data, size_t size) noexcept {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t lead = (0 - reinterpret_cast<uintptr_t>(data)) & (page - 1);
  if (size < lead + page) return;
  char* start = static_cast<char*>(data) + lead;
  const size_t length = (size - lead) & ~(page - 1);
  // Below a huge page, one call that maps every page beats a fault for each. Older kernels
  // refuse either advice, which costs only speed.
  constexpr int kPopulateWrite = 23;
  madvise(start, length, length >= kHugePage ? MADV_HUGEPAGE : kPopulateWrite);
}

void ReleasePages(const std::shared_ptr<const void>& owner, const void* data,
                  size_t size) noexcept {
  const Unmap* mapping = std::get_deleter<Unmap>(owner);
  if (mapping == nullptr || mapping->writable) return;
  const auto address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(owner.get());
  const auto page = static_cast<size_t>(getpagesize());
  const size_t lead = (0 - address) & (page - 1);
  if (offset > mapping->length || size > mapping->length - offset || size < lead + page) return;
  madvise(const_cast<char*>(static_cast<const char*>(data)) + lead, (size - lead) & ~(page - 1),
          MADV_DONTNEED);
}

uint64_t PhysicalMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(getpagesize());
}

// getrusage would count what the process had before it was replaced by exec.
uint64_t PeakResidentMemory() {
  char status[4096] = {};
  File::OpenToRead("/proc/self/status").Read(status, sizeof status - 1);
  const char* line = std::strstr(status, "VmHWM:");
  return line != nullptr ? std::strtoull(line + std::strlen("VmHWM:"), nullptr, 10) << 10 : 0;
}

void YieldCpu() noexcept { sched_yield(); }

void WaitWhile(const std::atomic<uint32_t>& word, uint32_t value) noexcept {
  while (word == value) syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
}

void WakeAll(std::atomic<uint32_t>& word) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

int AvailableCpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return static_cast<int>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
