// The calls of the operating system that only this layer makes. A port implements these and os.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Throws the Error "PATH: cannot ACTION: CAUSE" for the call that has just failed.
[[noreturn]] void FailWithErrno(const char* action, const std::string& path);

// Null on failure.
void* AllocateAligned(size_t size, size_t alignment) noexcept;
void FreeAligned(void* buffer) noexcept;
// Has the system provide kHugePage aligned bytes that are about to be written, in the cheapest way.
// With `may_write`, it may change them.
void ProvidePages(char* start, bool may_write) noexcept;

// The path to which a link leads, which need not exist; empty if `path` is no link.
std::string FollowLink(const std::string& path);

// Renames `from` over `to` in one step. Returns false and changes nothing if `to` must first be
// moved away, as on Windows one must that is in use.
bool TryReplace(const std::string& from, const std::string& to);
// Removes a file that may be in use. Where such a file needs a name until its last user is gone,
// it gets a hidden one, among the temporaries or else in `folder`.
void Discard(const std::string& path, const std::string& folder) noexcept;

// An advisory lock on an open folder, which ends with this object or the process. Where the file
// system has no locks, it does nothing and IsLocked is false.
class FolderLock {
 public:
  explicit FolderLock(const File& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  const File& folder_;
  [[maybe_unused]] void* token_ = nullptr;  // Where the lock is not the folder's own.
};
bool IsLocked(const std::string& path) noexcept;

// Gives `file` the owner, group, mode and access list of the regular file at `model`, as far as the
// caller may, and opens it to nobody who may not use that. A file that `replaces` its model also
// gets the other extended attributes.
void CopyAccess(const std::string& model, const File& file, bool replaces);
// Makes a folder for files like `model`: their owner can reach them, and it is private if they are.
void MakeFolderFor(const std::string& path, const FileInfo& model);

// Makes this process's mappings of `file` show `copy` from `offset` on, which is a multiple of
// kMappingGranule. The file can then be overwritten. Needs CanOverwriteMappedFiles.
void MoveMappings(const FileInfo& file, const File& copy, uint64_t offset);
inline constexpr uint64_t kMappingGranule = 64 << 10;

// What posix_*.cc leave to the file of each system.

// Returns a descriptor, or -1 and sets errno.
int OpenScratch();
// All but the access list, and those that describe the old content.
void CopyExtendedAttributes(const std::string& from, const File& to);
enum class AccessList : uint8_t { kNone, kCopied, kLost };
// Replaces the access list that `to` may have inherited. Without `same_group`, the owning group
// gets no more than `others`.
AccessList CopyAccessList(const std::string& from, const File& to, bool same_group,
                          uint32_t others);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
