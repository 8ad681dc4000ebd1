// Every call of the operating system. Failures throw a std::runtime_error with the path and cause.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "onnxlight/wire/config.h"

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
  // Creates `path`, which must not exist. Errors name `shown_path`.
  static File Create(const std::string& path, const std::string& shown_path);
  // Opens a pipe or device that exists.
  static File OpenToWrite(const std::string& path);
  // Uses the caller's descriptor and leaves it open.
  static File Borrow(int descriptor);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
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
  void SetPermissions(uint32_t permissions);
  void Sync();
  void Close();
  // The mapping outlives the file. `size` is not 0.
  std::shared_ptr<char> Map(uint64_t size, bool writable = false) const;

 private:
  File(int descriptor, std::string path, const char* action);

  int descriptor_ = -1;
  bool owned_ = true;
  std::string path_;
};

// What cannot be reached counts as missing.
ONNX_LIGHT_PROTO_API FileInfo Stat(const std::string& path);
FileInfo StatLink(const std::string& path);
// The absolute path with links resolved; empty if it does not exist.
std::string RealPath(const std::string& path);
// True for /dev/stdout and the like, which are links to whatever a descriptor is.
bool NamesDescriptor(const std::string& path);
std::vector<std::string> ListFolder(const std::string& path);
void Rename(const std::string& from, const std::string& to);
void MakeFolder(const std::string& path);
void SyncFolder(const std::string& path);
// Removes a file, a link or an empty folder, if it can.
void Remove(const std::string& path) noexcept;
// Letters that no other call, in any process, is likely to return.
std::string UniqueSuffix();

// Announces that all of this fresh memory will be written soon.
void AdviseWillFill(void* data, size_t size) noexcept;
// If `owner` is a read-only result of File::Map, drops the whole pages in the range from the
// process's resident memory. They are read again when needed.
ONNX_LIGHT_PROTO_API void ReleasePages(const std::shared_ptr<const void>& owner, const void* data,
                                       size_t size) noexcept;
ONNX_LIGHT_PROTO_API uint64_t PhysicalMemory();
// The most that this process has had resident, in bytes.
ONNX_LIGHT_PROTO_API uint64_t PeakResidentMemory();
int AvailableCpus();
void YieldCpu() noexcept;
// Sleeps until the word has another value and WakeAll is called on it.
void WaitWhile(const std::atomic<uint32_t>& word, uint32_t value) noexcept;
void WakeAll(std::atomic<uint32_t>& word) noexcept;

inline std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}
inline std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
