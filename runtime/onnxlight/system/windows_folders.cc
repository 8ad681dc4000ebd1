// Folders and their entries on Windows.
//
// A file that is open or mapped can be renamed there, if all who opened it allowed so. Only some
// file systems let it be replaced or removed, and so neither is counted on.
#include <atomic>
#include <chrono>
#include <cstring>
#include <new>

#include "onnxlight/system/error.h"
#include "onnxlight/system/win32.h"
// It needs windows.h first.
#include <winioctl.h>

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// These two ask for the ways of POSIX, which NTFS has from Windows 10 on. Some SDKs lack them.
constexpr int kDispositionInfoEx = 21;
constexpr int kRenameInfoEx = 22;
constexpr DWORD kDeleteOrReplace = 1;
constexpr DWORD kPosixSemantics = 2;

bool SetInformation(HANDLE file, int kind, void* data, size_t size) {
  return SetFileInformationByHandle(file, static_cast<FILE_INFO_BY_HANDLE_CLASS>(kind), data,
                                    static_cast<DWORD>(size)) != 0;
}

// Opens the entry itself, and not what it may lead to.
Handle OpenEntry(const std::string& path, DWORD flags = 0) {
  return OpenPath(path, DELETE, flags | FILE_FLAG_OPEN_REPARSE_POINT);
}

// Virus scanners and indexers hold new files for a moment.
template <class Call>
bool Insist(Call call) {
  constexpr DWORD kLongestPauseMs = 1024;
  for (DWORD pause = 1; !call(); pause *= 2) {
    if (GetLastError() != ERROR_SHARING_VIOLATION || pause > kLongestPauseMs) return false;
    Sleep(pause);
  }
  return true;
}

bool Move(const std::string& from, const std::string& to, DWORD flags) {
  const std::wstring source = NativePath(from);
  const std::wstring target = NativePath(to);
  return !source.empty() && !target.empty() &&
         Insist([&] { return MoveFileExW(source.c_str(), target.c_str(), flags) != 0; });
}

bool ReplaceAsPosix(const std::string& from, const std::string& to) {
  const std::wstring target = NativePath(to);
  const size_t name_size = target.size() * sizeof(wchar_t);
  std::vector<char> request(sizeof(FILE_RENAME_INFO) + name_size);
  const DWORD flags = kDeleteOrReplace | kPosixSemantics;
  const auto length = static_cast<DWORD>(name_size);
  std::memcpy(request.data(), &flags, sizeof flags);
  std::memcpy(&request[offsetof(FILE_RENAME_INFO, FileNameLength)], &length, sizeof length);
  std::memcpy(&request[offsetof(FILE_RENAME_INFO, FileName)], target.data(), name_size);
  const Handle file = OpenEntry(from);
  return file && SetInformation(file.get(), kRenameInfoEx, request.data(), request.size());
}

bool RemoveAsPosix(const std::string& path) {
  constexpr DWORD kEvenIfReadOnly = 0x10;
  DWORD flags = kDeleteOrReplace | kPosixSemantics | kEvenIfReadOnly;
  const Handle file = OpenEntry(path);
  return file && SetInformation(file.get(), kDispositionInfoEx, &flags, sizeof flags);
}

// Unlike DeleteFile, this takes a file that is mapped. It goes when its last handle is closed.
void RemoveWhenClosed(const std::string& path) {
  const auto mark = [&] { return OpenEntry(path, FILE_FLAG_DELETE_ON_CLOSE) != nullptr; };
  if (Insist(mark) || GetLastError() != ERROR_ACCESS_DENIED) return;
  if (SetFileAttributesW(NativePath(path).c_str(), FILE_ATTRIBUTE_NORMAL) != 0) mark();
}

// Folders have no locks, so an event stands for one. Its name is that of a backup, which is unique.
std::wstring EventName(const std::string& folder) {
  return L"Global\\onnxlight-" + Widen(NameOf(folder));
}

}  // namespace

std::string TemporaryFolder() {
  return Narrow(WideResult([](wchar_t* buffer, DWORD size) { return GetTempPathW(size, buffer); }));
}

std::string FollowLink(const std::string& path) {
  // The start of a REPARSE_DATA_BUFFER, which only the headers for drivers have.
  struct Link {
    DWORD tag;
    WORD size, reserved, target_offset, target_size, shown_offset, shown_size;
    DWORD is_relative;
    wchar_t text[MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t)];
  } link;
  const Handle file = OpenPath(path, 0, FILE_FLAG_OPEN_REPARSE_POINT);
  DWORD size = 0;
  if (!file ||
      DeviceIoControl(file.get(), FSCTL_GET_REPARSE_POINT, nullptr, 0, &link, sizeof link, &size,
                      nullptr) == 0 ||
      link.tag != IO_REPARSE_TAG_SYMLINK ||
      offsetof(Link, text) + link.target_offset + link.target_size > size) {
    return "";
  }
  std::string target = Narrow(
      {link.text + link.target_offset / sizeof(wchar_t), link.target_size / sizeof(wchar_t)});
  if (target.starts_with("\\??\\")) return target.replace(0, 3, "\\\\?");
  return target.starts_with('\\') ? target : Join(FolderOf(path), target);
}

std::vector<std::string> ListFolder(const std::string& path) {
  std::wstring pattern = NativePath(path);
  if (pattern.empty()) return {};
  pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
  WIN32_FIND_DATAW entry;
  HANDLE first = FindFirstFileW(pattern.c_str(), &entry);
  if (first == INVALID_HANDLE_VALUE) return {};  // NOLINT(*-no-int-to-ptr)
  const std::unique_ptr<void, decltype(&FindClose)> search(first, FindClose);
  std::vector<std::string> names = {Narrow(entry.cFileName)};
  while (FindNextFileW(search.get(), &entry) != 0) names.push_back(Narrow(entry.cFileName));
  return names;
}

void Rename(const std::string& from, const std::string& to) {
  const std::string both = from + " to " + to;
  if (!Move(from, to, MOVEFILE_REPLACE_EXISTING)) FailWithLastError("rename", both);
}

bool TryReplace(const std::string& from, const std::string& to) {
  if (ReplaceAsPosix(from, to)) return true;
  try {
    Rename(from, to);
  } catch (const Error&) {
    if (StatLink(to).kind == FileInfo::kMissing) throw;
    return false;
  }
  return true;
}

void Discard(const std::string& path, const std::string& folder) noexcept try {
  if (RemoveAsPosix(path)) return;
  const std::string name = Concat({"/.onnxlight-", UniqueSuffix(), ".old"});
  // The first fails at once for a file on another volume.
  for (const std::string& place : {TemporaryFolder(), folder}) {
    if (!place.empty() && Move(path, place + name, 0)) return RemoveWhenClosed(place + name);
  }
} catch (const std::bad_alloc&) {
  // It stays, as one does that cannot be removed.
}

void Remove(const std::string& path) noexcept try {
  if (RemoveAsPosix(path)) return;
  if (RemoveDirectoryW(NativePath(path).c_str()) == 0 && Stat(path).kind != FileInfo::kFolder) {
    RemoveWhenClosed(path);
  }
} catch (const std::bad_alloc&) {
  // As above.
}

void MakeFolder(const std::string& path) {
  const std::wstring native = NativePath(path);
  if (native.empty() || CreateDirectoryW(native.c_str(), nullptr) == 0) {
    FailWithLastError("create the folder", path);
  }
}

void SyncFolder(const std::string& path) {
  // A folder that takes new files need not be open to this, and network drives sync only files.
  const Handle folder = OpenPath(path, FILE_ADD_FILE);
  if (!folder || FlushFileBuffers(folder.get()) != 0) return;
  const DWORD code = GetLastError();
  if (code != ERROR_ACCESS_DENIED && code != ERROR_INVALID_FUNCTION &&
      code != ERROR_INVALID_PARAMETER && code != ERROR_NOT_SUPPORTED) {
    FailWithLastError("sync", path);
  }
}

std::string UniqueSuffix() {
  static std::atomic<uint32_t> calls{0};
  const auto now = std::chrono::system_clock::now().time_since_epoch() % std::chrono::seconds(1);
  return Concat({GetCurrentProcessId(), "-", now.count(), "-", calls++});
}

FolderLock::FolderLock(const File& folder)
    : folder_(folder),
      token_(CreateEventW(nullptr, TRUE, FALSE, EventName(folder_.path()).c_str())) {}

FolderLock::~FolderLock() {
  if (token_ != nullptr) CloseHandle(token_);
}

bool IsLocked(const std::string& path) noexcept try {
  const std::wstring name = EventName(path);
  // That of another user is there, but may not be opened.
  return Own(OpenEventW(SYNCHRONIZE, FALSE, name.c_str())) || GetLastError() == ERROR_ACCESS_DENIED;
} catch (const std::bad_alloc&) {
  return true;  // The caller waits, and asks again.
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
