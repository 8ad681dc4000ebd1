// What the files for Windows share.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00  // NOLINT(bugprone-reserved-identifier): Windows 10.
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Lets others read, write, rename and remove a file that we have open, as POSIX does.
inline constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

struct HandleCloser {
  // Keeps the error of the call that came before.
  void operator()(HANDLE handle) const noexcept;
};
using Handle = std::unique_ptr<void, HandleCloser>;
// Null for either value by which Windows reports a failure.
inline Handle Own(HANDLE handle) {
  return Handle(handle != INVALID_HANDLE_VALUE ? handle : nullptr);  // NOLINT(*-no-int-to-ptr)
}
HANDLE HandleOf(const File& file);

// FailWithErrno, for a call that sets GetLastError.
[[noreturn]] void FailWithLastError(const char* action, const std::string& path);

// Between UTF-8 and UTF-16. Widen is empty for what is not UTF-8.
std::wstring Widen(std::string_view text);
std::string Narrow(std::wstring_view text);

// The text of a call that fills a buffer, or else tells the size that it needs. Empty on failure.
template <class Call>
std::wstring WideResult(Call call) {
  std::wstring text(MAX_PATH, L'\0');
  for (bool fits = false; !fits;) {
    const DWORD length = call(text.data(), static_cast<DWORD>(text.size()));
    fits = length < text.size();
    text.resize(fits ? length : length + 1);
  }
  return text;
}

// The absolute form, behind the prefix that lifts the limit of 260 characters. Empty, with the last
// error set, if `path` can name nothing.
std::wstring NativePath(const std::string& path);
// Whether a NativePath is that of a device or a named pipe.
inline bool IsDevice(std::wstring_view native) { return native.starts_with(L"\\\\.\\"); }
inline bool IsStandardStream(std::string_view path) {
  return path == "/dev/stdin" || path == "/dev/stdout";
}
std::string TemporaryFolder();
// Opens a file or folder that exists. Null on failure.
Handle OpenPath(const std::string& path, DWORD access, DWORD flags = 0);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
