// Open files on Windows. A File has a descriptor of the C library, as its users expect, but all
// goes through the handle behind that, which has no text mode.
#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/win32.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// Network drives and pipes refuse much longer ones.
constexpr size_t kLongestTransfer = size_t{16} << 20;

// Gives the handle to a new descriptor. Throws if it is null.
int DescriptorFor(Handle handle, const char* action, const std::string& path) {
  if (!handle) FailWithLastError(action, path);
  const int descriptor = _open_osfhandle(reinterpret_cast<intptr_t>(handle.get()), _O_NOINHERIT);
  if (descriptor < 0) FailWithErrno(action, path);
  static_cast<void>(handle.release());  // NOLINT(bugprone-unused-return-value)
  return descriptor;
}

int Open(const std::string& path, DWORD access, const char* action) {
  if (path.find('\0') != std::string::npos) Fail({utils::Quoted(path), ": a path has no NUL"});
  return DescriptorFor(OpenPath(path, access), action, path);
}

Handle CreateNew(const std::string& path, DWORD sharing, DWORD flags) {
  const std::wstring native = NativePath(path);
  if (native.empty()) return nullptr;
  return Own(CreateFileW(native.c_str(), GENERIC_READ | GENERIC_WRITE, sharing, nullptr, CREATE_NEW,
                         flags, nullptr));
}

File Regular(File file) {
  if (file.Info().kind != FileInfo::kRegular) FailInFile(file.path(), {"not a regular file"});
  return file;
}

// Returns false on failure.
bool Examine(HANDLE file, const std::string& path, FileInfo& info) {
  const DWORD type = GetFileType(file);
  if (type == FILE_TYPE_UNKNOWN && GetLastError() != NO_ERROR) return false;
  // A standard stream cannot be opened anew, and its file may be one to append to.
  if (type != FILE_TYPE_DISK || IsStandardStream(path)) {
    info.kind = FileInfo::kSpecial;
    return true;
  }
  BY_HANDLE_FILE_INFORMATION facts;
  if (GetFileInformationByHandle(file, &facts) == 0) return false;
  const auto joined = [](DWORD high, DWORD low) { return uint64_t{high} << 32 | low; };
  const bool is_folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  info.kind = is_folder ? FileInfo::kFolder : FileInfo::kRegular;
  info.permissions = (facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0 ? 0444 : 0666;
  info.size = joined(facts.nFileSizeHigh, facts.nFileSizeLow);
  info.device = facts.dwVolumeSerialNumber;
  info.inode = joined(facts.nFileIndexHigh, facts.nFileIndexLow);
  // Windows counts steps of 100 ns from the year 1601.
  constexpr uint64_t kStepsTo1970 = 116'444'736'000'000'000;
  const FILETIME written = facts.ftLastWriteTime;
  const uint64_t steps = joined(written.dwHighDateTime, written.dwLowDateTime);
  info.modified_ns = static_cast<int64_t>((steps - kStepsTo1970) * 100);
  return true;
}

// A symbolic link or a junction. Other reparse points, such as OneDrive's, are the files
// themselves.
bool IsLink(HANDLE file) {
  FILE_ATTRIBUTE_TAG_INFO tag;
  return GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) != 0 &&
         (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
         IsReparseTagNameSurrogate(tag.ReparseTag) != 0;
}

FileInfo StatPath(const std::string& path, bool follows_links) {
  // Opening a named pipe would use it up.
  if (IsDevice(NativePath(path))) return {.kind = FileInfo::kSpecial};
  const Handle file = OpenPath(path, 0, follows_links ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
  FileInfo info;
  if (!file || !Examine(file.get(), path, info)) return {};
  if (!follows_links && IsLink(file.get())) info.kind = FileInfo::kLink;
  return info;
}

DWORD PieceOf(size_t size) { return static_cast<DWORD>(std::min(size, kLongestTransfer)); }

OVERLAPPED At(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

// These two use the file's own position where `place` is null.
size_t ReadSome(const File& file, void* buffer, size_t size, OVERLAPPED* place) {
  DWORD count = 0;
  if (ReadFile(HandleOf(file), buffer, PieceOf(size), &count, place) != 0) return count;
  const DWORD code = GetLastError();
  if (code == ERROR_MORE_DATA) return count;  // The start of a message in a pipe.
  if (code == ERROR_HANDLE_EOF || code == ERROR_BROKEN_PIPE) return 0;
  if (file.Info().kind == FileInfo::kFolder) {
    errno = EISDIR;
    FailWithErrno("read", file.path());
  }
  SetLastError(code);
  FailWithLastError("read", file.path());
}

size_t WriteSome(const File& file, const void* data, size_t size, OVERLAPPED* place) {
  DWORD count = 0;
  SetLastError(ERROR_WRITE_FAULT);
  if (WriteFile(HandleOf(file), data, PieceOf(size), &count, place) == 0 || count == 0) {
    FailWithLastError("write", file.path());
  }
  return count;
}

}  // namespace

HANDLE HandleOf(const File& file) {
  // The C library would end the process for a negative one.
  const intptr_t handle = file.descriptor() >= 0 ? _get_osfhandle(file.descriptor()) : -1;
  return handle != -1 ? reinterpret_cast<HANDLE>(handle) : nullptr;  // NOLINT(*-no-int-to-ptr)
}

Handle OpenPath(const std::string& path, DWORD access, DWORD flags) {
  if (IsStandardStream(path)) {
    HANDLE stream = GetStdHandle(path == "/dev/stdin" ? STD_INPUT_HANDLE : STD_OUTPUT_HANDLE);
    HANDLE self = GetCurrentProcess();
    HANDLE copy = nullptr;
    DuplicateHandle(self, stream, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    return Own(copy);
  }
  const std::wstring native = NativePath(path);
  if (native.empty()) return nullptr;
  return Own(CreateFileW(native.c_str(), access, kShareAll, nullptr, OPEN_EXISTING,
                         flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

File File::OpenToRead(const std::string& path) {
  return {Open(path, GENERIC_READ, "open"), path, "open"};
}

File File::OpenRegular(const std::string& path) {
  if (IsDevice(NativePath(path))) FailInFile(path, {"not a regular file"});
  return Regular(OpenToRead(path));
}

File File::Create(const std::string& path, const std::string& shown_path, bool is_private) {
  // Nobody else can open a private one until it is closed, by when it has its own access list.
  Handle file = CreateNew(path, is_private ? FILE_SHARE_DELETE : kShareAll, FILE_ATTRIBUTE_NORMAL);
  return {DescriptorFor(std::move(file), "create", shown_path), shown_path, "create"};
}

File File::OpenToWrite(const std::string& path) {
  return {Open(path, GENERIC_WRITE, "write"), path, "write"};
}

File File::OpenToUpdate(const std::string& path) {
  return Regular({Open(path, GENERIC_READ | GENERIC_WRITE, "write"), path, "write"});
}

File File::CreateScratch() {
  const std::string name = "a scratch file";
  Handle file = CreateNew(Concat({TemporaryFolder(), "/.onnxlight-", UniqueSuffix(), ".tmp"}), 0,
                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  return {DescriptorFor(std::move(file), "create", name), name, "create"};
}

File::~File() {
  if (owned_ && descriptor_ >= 0) _close(descriptor_);
}

FileInfo File::Info() const {
  FileInfo info;
  if (!Examine(HandleOf(*this), path_, info)) FailWithLastError("examine", path_);
  return info;
}

size_t File::Read(void* buffer, size_t size) { return ReadSome(*this, buffer, size, nullptr); }

void File::ReadAt(uint64_t offset, void* buffer, size_t size) const {
  for (size_t done = 0; done < size;) {
    OVERLAPPED place = At(offset + done);
    const size_t count = ReadSome(*this, static_cast<char*>(buffer) + done, size - done, &place);
    if (count == 0) FailInFile(path_, {"truncated at byte ", offset + done, " while it was read"});
    done += count;
  }
}

void File::Write(const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    done += WriteSome(*this, static_cast<const char*>(data) + done, size - done, nullptr);
  }
}

void File::WriteAt(uint64_t offset, const void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    OVERLAPPED place = At(offset + done);
    done += WriteSome(*this, static_cast<const char*>(data) + done, size - done, &place);
  }
}

// A file that is not sparse gets its space with its size.
bool File::Reserve(uint64_t size) {
  if (Info().size < size) Truncate(size);
  return true;
}

void File::Truncate(uint64_t size) {
  FILE_END_OF_FILE_INFO end;
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  if (SetFileInformationByHandle(HandleOf(*this), FileEndOfFileInfo, &end, sizeof end) == 0) {
    FailWithLastError("write", path_);
  }
}

void File::Sync() {
  if (FlushFileBuffers(HandleOf(*this)) == 0) FailWithLastError("sync", path_);
}

void File::Close() {
  const int descriptor = std::exchange(descriptor_, -1);
  if (owned_ && descriptor >= 0 && _close(descriptor) != 0) FailWithErrno("close", path_);
}

FileInfo Stat(const std::string& path) { return StatPath(path, true); }

FileInfo StatLink(const std::string& path) { return StatPath(path, false); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
