// How paths are spelled on Windows.
#include <algorithm>

#include "onnxlight/system/utf8.h"
#include "onnxlight/system/win32.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

constexpr const char* kSlashes = "/\\";
constexpr std::wstring_view kLongPrefix = L"\\\\?\\";
constexpr std::wstring_view kLongUncPrefix = L"\\\\?\\UNC\\";

bool IsSlashAt(std::string_view path, size_t at) {
  return at < path.size() && (path[at] == '/' || path[at] == '\\');
}

// The length of what no ".." can leave: "C:", "//server/share", or either behind "//?/".
size_t VolumeLength(std::string_view path) {
  if (!IsSlashAt(path, 0) || !IsSlashAt(path, 1)) return path.size() > 1 && path[1] == ':' ? 2 : 0;
  const bool is_long_unc =
      IsSlashAt(path, 3) && IsSlashAt(path, 7) && CompareNames(path.substr(4, 3), "UNC") == 0;
  size_t end = 1;
  for (int parts = is_long_unc ? 4 : 2; parts > 0 && end < path.size(); --parts) {
    end = std::min(path.find_first_of(kSlashes, end + 1), path.size());
  }
  return end;
}

// Where the last part starts.
size_t NameStart(std::string_view path) {
  return std::max(path.find_last_of(kSlashes) + 1, VolumeLength(path));
}

// Windows opens a device for these in every folder, whatever extension follows.
bool IsDeviceName(std::string_view name) {
  name = name.substr(0, name.find('.'));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  for (const char* device : {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}) {
    if (CompareNames(name, device) == 0) return true;
  }
  const std::string_view port = name.substr(0, 3);
  if (CompareNames(port, "COM") != 0 && CompareNames(port, "LPT") != 0) return false;
  const std::string_view digit = name.substr(port.size());
  const bool is_superscript = digit == "\xC2\xB9" || digit == "\xC2\xB2" || digit == "\xC2\xB3";
  return is_superscript || (digit.size() == 1 && digit[0] >= '1' && digit[0] <= '9');
}

// The reverse of NativePath, with '/'.
std::string PlainPath(std::wstring native) {
  if (native.starts_with(kLongUncPrefix)) {
    native.replace(0, kLongUncPrefix.size(), L"//");
  } else if (native.starts_with(kLongPrefix) && native.find(L':') == kLongPrefix.size() + 1) {
    native.erase(0, kLongPrefix.size());
  }
  std::ranges::replace(native, L'\\', L'/');
  return Narrow(native);
}

}  // namespace

std::wstring NativePath(const std::string& path) {
  const std::wstring wide = Widen(path == "/dev/null" ? "NUL" : path);
  if (wide.empty() || wide.find(L'\0') != std::wstring::npos) {
    SetLastError(IsUtf8(path) ? ERROR_PATH_NOT_FOUND : ERROR_NO_UNICODE_TRANSLATION);
    return {};
  }
  // Behind the prefix, Windows would no longer resolve '/', "." and "..".
  std::wstring full = WideResult([&](wchar_t* buffer, DWORD size) {
    return GetFullPathNameW(wide.c_str(), size, buffer, nullptr);
  });
  if (full.empty() || full.starts_with(kLongPrefix)) return full;
  if (IsDevice(full)) {
    const bool is_on_drive = full.find(L":\\") == kLongPrefix.size() + 1;
    return is_on_drive ? full.replace(0, kLongPrefix.size(), kLongPrefix) : full;
  }
  return full.starts_with(L"\\\\") ? full.replace(0, 2, kLongUncPrefix)
                                   : full.insert(0, kLongPrefix);
}

std::string FolderOf(const std::string& path) {
  const size_t volume = VolumeLength(path);
  const size_t name = NameStart(path);
  // "C:name" is in the current folder of that drive.
  if (name == volume) return path.substr(0, volume) + (IsSlashAt(path, 0) ? "/" : ".");
  return path.substr(0, name == volume + 1 ? name : name - 1);
}

std::string NameOf(const std::string& path) { return path.substr(NameStart(path)); }

const char* WhyNotAName(std::string_view name) {
  if (!IsUtf8(name)) return "is not UTF-8";
  if (name.find(':') != std::string_view::npos) {
    return "has a colon, which on Windows names a drive or a stream";
  }
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    return "has a control character; in JSON and in code, a backslash is written as two";
  }
  if (name.find_first_of("<>\"|?*") != std::string_view::npos) {
    return "has a character that Windows does not allow in a name";
  }
  if (name.ends_with('.') || name.ends_with(' ')) {
    return "has a name that ends in a dot or a space, which Windows drops";
  }
  return IsDeviceName(name) ? "has a name that Windows reserves for a device" : nullptr;
}

int CompareNames(std::string_view a, std::string_view b) {
  const std::wstring first = Widen(a);
  const std::wstring second = Widen(b);
  // What is not UTF-8 comes first.
  if (first.empty() && second.empty()) return a.compare(b);
  // It folds case by the table that the file systems use, whatever the locale.
  return CompareStringOrdinal(first.c_str(), static_cast<int>(first.size()), second.c_str(),
                              static_cast<int>(second.size()), TRUE) -
         CSTR_EQUAL;
}

bool NamesDescriptor(const std::string& path) {
  return IsStandardStream(path) || IsDevice(NativePath(path));
}

std::string RealPath(const std::string& path) {
  // Opening a named pipe would use it up.
  if (NamesDescriptor(path)) return path;
  const Handle file = OpenPath(path, 0);
  if (!file) {
    const DWORD code = GetLastError();
    if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND) return "";
    FailWithLastError("resolve", path);
  }
  const std::wstring real = WideResult([&](wchar_t* buffer, DWORD size) {
    return GetFinalPathNameByHandleW(file.get(), buffer, size, VOLUME_NAME_DOS);
  });
  if (!real.empty()) return PlainPath(real);
  // That fails on some RAM disks, and for long paths under Wine. A path without links is real too.
  const DWORD code = GetLastError();
  std::string full = PlainPath(NativePath(path));
  if (full.ends_with('/') && NameStart(full) > VolumeLength(full) + 1) full.pop_back();
  if (NameOf(full).empty()) return full;
  if (StatLink(full).kind != FileInfo::kLink) return Join(RealPath(FolderOf(full)), NameOf(full));
  SetLastError(code);
  FailWithLastError("resolve", path);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
