// The calls of the operating system that only this layer makes. A port implements these and os.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Throws the Error "PATH: cannot ACTION: CAUSE" for the call that has just failed.
[[noreturn]] void FailWithErrno(const char* action, const std::string& path);

// Null on failure. The memory goes to std::free.
void* AllocateAligned(size_t size, size_t alignment) noexcept;

// The path to which a link leads, which need not exist; empty if `path` is no link.
std::string FollowLink(const std::string& path);

// An advisory lock on an open file or folder, which ends with the descriptor or the process.
// Where the file system has no locks, Lock does nothing and IsLocked is false.
void Lock(const File& file) noexcept;
void Unlock(const File& file) noexcept;
bool IsLocked(const std::string& path) noexcept;

// Gives `file` the owner, group, mode and access list of the regular file at `model`, as far as the
// caller may, and opens it to nobody who may not use that. A file that `replaces` its model also
// gets the other extended attributes.
void CopyAccess(const std::string& model, const File& file, bool replaces);
// Makes a folder for files like `model`: their owner can reach them, and it is private if they are.
void MakeFolderFor(const std::string& path, const FileInfo& model);

// Makes this process's mappings of `file` show `copy` from `offset` on, which is a multiple of
// kMappingGranule. The file can then be overwritten.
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
