// What Linux does in a way of its own.
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "onnxlight/system/cgroup.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/page_choice.h"
#include "onnxlight/system/posix.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";
constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack.
constexpr int kCloseOnExec = 1;     // MFD_CLOEXEC, likewise.

// Reads an attribute or the list of them. Returns false if there is none to be had.
template <class Call>
bool ReadSized(std::string& text, Call call) {
  for (ssize_t size = call(nullptr, 0); size >= 0; size = call(nullptr, 0)) {
    text.resize(static_cast<size_t>(size));
    if (size == 0) return true;
    size = call(text.data(), text.size());
    if (size >= 0) {
      text.resize(static_cast<size_t>(size));
      return true;
    }
    if (errno != ERANGE) break;
  }
  return false;
}

bool ReadAttribute(const std::string& path, const char* name, std::string& value) {
  return ReadSized(
      value, [&](char* buffer, size_t size) { return getxattr(path.c_str(), name, buffer, size); });
}

// Returns false if the caller or the file system may not.
bool WriteAttribute(const File& file, const char* name, const std::string& value) {
  if (fsetxattr(file.descriptor(), name, value.data(), value.size(), 0) == 0) return true;
  if (errno == ENOSPC || errno == EDQUOT || errno == EIO) FailWithErrno("write", file.path());
  return false;
}

// Reading them takes longer than parsing a small model, and a container's limits may change.
CgroupLimits RecentLimits() {
  static std::atomic<int64_t> read_at{-1};
  static std::atomic<int> cpus;
  static std::atomic<uint64_t> memory;
  const int64_t second =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1);
  if (read_at != second) {
    const CgroupLimits limits = ReadCgroupLimits("/proc/self");
    cpus = limits.cpus;
    memory = limits.memory;
    read_at = second;
  }
  return {cpus, memory};
}

}  // namespace

bool File::Reserve(uint64_t size) {
  if (Retry([&] { return fallocate(descriptor_, 0, 0, static_cast<off_t>(size)); }) == 0) {
    return true;
  }
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) FailWithErrno("write", path_);
  return false;
}

int CompareNames(std::string_view a, std::string_view b) { return a.compare(b); }

timespec ModificationTime(const struct stat& status) { return status.st_mtim; }
int SyncToDisk(int descriptor) { return fsync(descriptor); }
char** Environment() { return environ; }

int OpenScratch() {
  const char* folder = std::getenv("TMPDIR");
  const int descriptor =
      open(folder != nullptr ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor >= 0) return descriptor;
  // A container often has no folder that it may write. A wheel's glibc 2.17 lacks this function.
  return static_cast<int>(syscall(SYS_memfd_create, "onnxlight", kCloseOnExec));
}

void CopyExtendedAttributes(const std::string& from, const File& to) {
  std::string names;
  const auto list = [&](char* buffer, size_t size) {
    return listxattr(from.c_str(), buffer, size);
  };
  if (!ReadSized(names, list)) return;
  for (size_t start = 0; start < names.size(); start += std::strlen(&names[start]) + 1) {
    const std::string_view name = &names[start];
    // The kernel itself drops or renews these three when a file is written.
    const bool is_of_content =
        name == "security.capability" || name == "security.ima" || name == "security.evm";
    std::string value;
    if (name != kAccessList && !is_of_content && ReadAttribute(from, name.data(), value)) {
      WriteAttribute(to, name.data(), value);
    }
  }
}

AccessList CopyAccessList(const std::string& from, const File& to, bool same_group,
                          uint32_t others) {
  std::string list;
  AccessList result = AccessList::kNone;
  if (ReadAttribute(from, kAccessList, list)) {
    // A version of 4 bytes, and then entries of 8: a tag of 2, rights of 2, and a user or group.
    constexpr char kOwningGroup = 4;
    for (size_t entry = 4; entry + 8 <= list.size() && !same_group; entry += 8) {
      char& rights = list[entry + 2];
      if (list[entry] == kOwningGroup)
        rights = static_cast<char>(rights & static_cast<int>(others));
    }
    if (WriteAttribute(to, kAccessList, list)) return AccessList::kCopied;
    result = AccessList::kLost;
  }
  fremovexattr(to.descriptor(), kAccessList);
  return result;
}

void AdviseWillFill(void* data, size_t size) noexcept {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t lead = (0 - reinterpret_cast<uintptr_t>(data)) & (page - 1);
  if (size < lead + page) return;
  char* start = static_cast<char*>(data) + lead;
  const size_t length = (size - lead) & ~(page - 1);
  // Below a huge page, one call that maps every page beats a fault for each. Older kernels
  // refuse either advice, which costs only speed.
  madvise(start, length, length >= kHugePage ? MADV_HUGEPAGE : kPopulateWrite);
}

void ProvidePages(char* start, bool may_write) noexcept {
  static constinit PageChoice choice;
  const PageKind kind = choice.Next();
  madvise(start, kHugePage, kind == PageKind::kHuge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  const uint32_t before = ThreadMicroseconds();
  // A fault locks only its own range, while the call below holds up other threads' mmap.
  if (may_write) *static_cast<volatile char*>(start) = 0;
  // This also serves where no huge page was to be had.
  if (madvise(start, kHugePage, kPopulateWrite) == 0) {
    choice.Record(kind, ThreadMicroseconds() - before);
  }
  // The kernel may then join the small pages at its leisure.
  if (kind == PageKind::kSmall) madvise(start, kHugePage, MADV_HUGEPAGE);
}

void ReturnFreeMemory() noexcept {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

uint64_t MemoryLimit() { return std::min(PhysicalMemory(), RecentLimits().memory); }

// getrusage would count what the process had before it was replaced by exec.
uint64_t PeakResidentMemory() {
  char status[4096] = {};
  File::OpenToRead("/proc/self/status").Read(status, sizeof status - 1);
  const char* line = std::strstr(status, "VmHWM:");
  return line != nullptr ? std::strtoull(line + std::strlen("VmHWM:"), nullptr, 10) << 10 : 0;
}

int AvailableCpus() {
  cpu_set_t cpus;
  const bool has_affinity = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
  const long count = has_affinity ? CPU_COUNT(&cpus) : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::clamp<long>(count, 1, RecentLimits().cpus));
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
