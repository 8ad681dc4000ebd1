// Errors and text on Windows.
#include "onnxlight/system/win32.h"

#include <cerrno>
#include <climits>
#include <iterator>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// 0 for an error that has no like.
int ErrnoOf(DWORD code) {
  switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_DELETE_PENDING:
      return ENOENT;
    case ERROR_DIRECTORY:
      return ENOTDIR;
    case ERROR_ACCESS_DENIED:
      return EACCES;
    case ERROR_WRITE_PROTECT:
      return EROFS;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
      return ENOMEM;
    case ERROR_INVALID_HANDLE:
      return EBADF;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
      return EPIPE;
    case ERROR_NOT_SAME_DEVICE:
      return EXDEV;
    default:
      return 0;
  }
}

std::string CauseOf(DWORD code) {
  if (code == ERROR_NO_UNICODE_TRANSLATION) return "the path is not UTF-8";
  if (code == ERROR_SHARING_VIOLATION) return "another program has it open, and does not share it";
  if (code == ERROR_USER_MAPPED_FILE) {
    return "it is mapped, and Windows lets a save replace such a file, but not overwrite it";
  }
  wchar_t buffer[512];
  constexpr DWORD kOneLine =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  const DWORD length = FormatMessageW(kOneLine, nullptr, code, 0, buffer,
                                      static_cast<DWORD>(std::size(buffer)), nullptr);
  std::string text = Narrow({buffer, length});
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return Concat({text, " (Windows error ", code, ")"});
}

}  // namespace

void HandleCloser::operator()(HANDLE handle) const noexcept {
  const DWORD code = GetLastError();
  CloseHandle(handle);
  SetLastError(code);
}

void FailWithLastError(const char* action, const std::string& path) {
  const DWORD code = GetLastError();
  errno = ErrnoOf(code);
  if (errno != 0) FailWithErrno(action, path);
  throw Error(Concat({utils::Printable(path), ": cannot ", action, ": ", CauseOf(code)}), EIO);
}

std::wstring Widen(std::string_view text) {
  if (text.size() > INT_MAX) return {};
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), size, wide.data(), size));
  return wide;
}

std::string Narrow(std::wstring_view text) {
  constexpr int kMostBytesPerUnit = 3;
  std::string narrow(text.size() * kMostBytesPerUnit, '\0');
  narrow.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                    narrow.data(), static_cast<int>(narrow.size()), nullptr,
                                    nullptr));
  return narrow;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
