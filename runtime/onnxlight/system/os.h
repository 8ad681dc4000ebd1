// Files, memory and processors, alike on every operating system. Failures throw a
// std::runtime_error with the path and the cause. On Windows paths are UTF-8, with either slash.
//
// The namespace is not `system`: under `using namespace onnx`, that would clash with the function.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

class ONNX_LIGHT_PROTO_API Error : public std::runtime_error {
 public:
  Error(const std::string& what, int number) : std::runtime_error(what), number_(number) {}
  int number() const { return number_; }  // The errno.

 private:
  int number_;
};

struct FileInfo {
  enum Kind : uint8_t { kMissing, kRegular, kFolder, kLink, kSpecial };
  Kind kind = kMissing;
  uint32_t permissions = 0;
  uint32_t owner = 0;
  uint32_t group = 0;
  uint64_t size = 0;
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t modified_ns = 0;

  bool IsSameFile(const FileInfo& other) const {
    return kind != kMissing && kind == other.kind && device == other.device && inode == other.inode;
  }
  bool IsSameVersion(const FileInfo& other) const {
    return IsSameFile(other) && size == other.size && modified_ns == other.modified_ns;
  }
};

class ONNX_LIGHT_PROTO_API File {
 public:
  static File OpenToRead(const std::string& path);
  // Refuses all but a regular file, without waiting for the writer of a pipe.
  static File OpenRegular(const std::string& path);
  // Creates `path`, which must not exist. Errors name `shown_path`. Only its owner may open a
  // private file; any other gets what the folder and the process give to new files.
  static File Create(const std::string& path, const std::string& shown_path,
                     bool is_private = false);
  // Opens a pipe or device that exists.
  static File OpenToWrite(const std::string& path);
  // Opens a regular file that exists, to read and write it.
  static File OpenToUpdate(const std::string& path);
  // A new private file without a name, in the folder for temporaries or else in memory.
  static File CreateScratch();
  // Uses the caller's descriptor and leaves it open.
  static File Borrow(int descriptor);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  // The same open file, for as long as this object lives.
  File Borrow() const;

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  FileInfo Info() const;

  // Returns 0 only at the end.
  size_t Read(void* buffer, size_t size);
  // Reads all of the range, or throws. Threads may call it at once.
  void ReadAt(uint64_t offset, void* buffer, size_t size) const;
  void Write(const void* data, size_t size);
  void WriteAt(uint64_t offset, const void* data, size_t size) const;
  // Claims the disk space now. Returns false where the file system cannot.
  bool Reserve(uint64_t size);
  void Truncate(uint64_t size);
  void Sync();
  void Close();

  // Maps the first `size` bytes, which is not 0. The mapping outlives the file. Returns null where
  // the file system has no mappings.
  std::shared_ptr<char> TryMap(uint64_t size, bool writable = false) const;
  // The same bytes for reading: mapped, or else read.
  std::shared_ptr<char> Map(uint64_t size) const;

 private:
  File(int descriptor, const std::string& path, const char* action);

  int descriptor_ = -1;
  bool owned_ = true;
  std::string path_;
};

// What cannot be reached counts as missing.
ONNX_LIGHT_PROTO_API FileInfo Stat(const std::string& path);
ONNX_LIGHT_PROTO_API FileInfo StatLink(const std::string& path);
// The absolute path with links resolved, and '/' between its parts; empty if it does not exist.
ONNX_LIGHT_PROTO_API std::string RealPath(const std::string& path);
// True for /dev/stdout and the like, which are links to whatever a descriptor is.
bool NamesDescriptor(const std::string& path);
ONNX_LIGHT_PROTO_API std::vector<std::string> ListFolder(const std::string& path);
void Rename(const std::string& from, const std::string& to);
ONNX_LIGHT_PROTO_API void MakeFolder(const std::string& path);
// Waits until the folder's entries are on the disk, where the file system can tell.
ONNX_LIGHT_PROTO_API void SyncFolder(const std::string& path);
// Removes a file, a link or an empty folder, if it can.
ONNX_LIGHT_PROTO_API void Remove(const std::string& path) noexcept;
// Letters that no other call, in any process, is likely to return.
ONNX_LIGHT_PROTO_API std::string UniqueSuffix();

// Whether a save in place may overwrite a file that this process has mapped.
ONNX_LIGHT_PROTO_API bool CanOverwriteMappedFiles();

// Announces that all of this fresh memory will be written soon.
void AdviseWillFill(void* data, size_t size) noexcept;
// If `owner` is a read-only mapping of a file, drops the whole pages in the range from the
// process's resident memory. They are read again when needed.
ONNX_LIGHT_PROTO_API void ReleasePages(const std::shared_ptr<const void>& owner, const void* data,
                                       size_t size) noexcept;
// Asks the heap to give its free pages back to the system.
ONNX_LIGHT_PROTO_API void ReturnFreeMemory() noexcept;
// The machine's memory in bytes.
ONNX_LIGHT_PROTO_API uint64_t PhysicalMemory();
// What this process may use of it: less in a container with a limit.
ONNX_LIGHT_PROTO_API uint64_t MemoryLimit();
// The most that this process has had resident, in bytes.
ONNX_LIGHT_PROTO_API uint64_t PeakResidentMemory();
// How many threads can work at once, within the process's affinity and its container's quota.
ONNX_LIGHT_PROTO_API int AvailableCpus();
// Is higher in a forked child than in its parent. It costs no system call.
ONNX_LIGHT_PROTO_API uint32_t ForkCount() noexcept;

ONNX_LIGHT_PROTO_API std::string FolderOf(const std::string& path);
ONNX_LIGHT_PROTO_API std::string NameOf(const std::string& path);
inline std::string Join(const std::string& folder, const std::string& name) {
  return folder.empty() || NameOf(folder).empty() ? folder + name : folder + "/" + name;
}
// Why no file can have this name here, as in "has a colon"; null if one can.
ONNX_LIGHT_PROTO_API const char* WhyNotAName(std::string_view name);
// Orders names and paths. Gives 0 for those that the system's usual file system takes for one.
ONNX_LIGHT_PROTO_API int CompareNames(std::string_view a, std::string_view b);
struct NameOrder {
  bool operator()(std::string_view a, std::string_view b) const { return CompareNames(a, b) < 0; }
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
