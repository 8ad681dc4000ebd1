// What macOS does in a way of its own.
#include <copyfile.h>
#include <crt_externs.h>
#include <fcntl.h>
#include <malloc/malloc.h>
#include <sys/acl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "onnxlight/system/posix.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

bool File::Reserve(uint64_t size) {
  const uint64_t present = Info().size;
  if (size <= present) return true;
  fstore_t store{};
  store.fst_flags = F_ALLOCATEALL;
  store.fst_posmode = F_PEOFPOSMODE;
  store.fst_length = static_cast<off_t>(size - present);
  if (Retry([&] { return fcntl(descriptor_, F_PREALLOCATE, &store); }) < 0) {
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) FailWithErrno("write", path_);
    return false;
  }
  Truncate(size);  // The space is not yet a part of the file.
  return true;
}

// Only ASCII's case: the file system's own rules for other letters are not to be had from libc.
int CompareNames(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte + 32 : byte;
  };
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (lower(a[i]) != lower(b[i])) return lower(a[i]) - lower(b[i]);
  }
  return static_cast<int>(a.size() > b.size()) - static_cast<int>(a.size() < b.size());
}

timespec ModificationTime(const struct stat& status) { return status.st_mtimespec; }

// fsync leaves the data in the drive's cache, but is all that some file systems have.
int SyncToDisk(int descriptor) {
  return fcntl(descriptor, F_FULLFSYNC) == 0 ? 0 : fsync(descriptor);
}

// A shared library cannot name `environ`.
char** Environment() { return *_NSGetEnviron(); }

int OpenScratch() { return OpenAndUnlinkTemporary(); }

void CopyExtendedAttributes(const std::string& from, const File& to) {
  const int source = open(from.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (source < 0) return;
  fcopyfile(source, to.descriptor(), nullptr, COPYFILE_XATTR);
  close(source);
}

// The list stands beside the mode here: it has no entry for the owning group, and masks no bits.
AccessList CopyAccessList(const std::string& from, const File& to, bool /*same_group*/,
                          uint32_t /*others*/) {
  acl_t list = acl_get_file(from.c_str(), ACL_TYPE_EXTENDED);
  const bool has_list = list != nullptr;
  if (!has_list) list = acl_init(0);
  const bool is_set = acl_set_fd_np(to.descriptor(), list, ACL_TYPE_EXTENDED) == 0;
  acl_free(list);
  return has_list && !is_set ? AccessList::kLost : AccessList::kNone;
}

void AdviseWillFill(void* /*data*/, size_t /*size*/) noexcept {}
void ProvidePages(char* /*start*/, bool /*may_write*/) noexcept {}

void ReturnFreeMemory() noexcept { malloc_zone_pressure_relief(nullptr, 0); }

uint64_t MemoryLimit() { return PhysicalMemory(); }

uint64_t PeakResidentMemory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<uint64_t>(usage.ru_maxrss);  // In bytes, unlike on Linux.
}

int AvailableCpus() { return static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L)); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
