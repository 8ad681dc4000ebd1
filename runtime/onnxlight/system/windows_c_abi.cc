#include "onnxlight/system/win32.h"
// After windows.h.
#include <psapi.h>

#include <filesystem>
#include <vector>

#include "onnxlight/system/c_abi.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

void* OpenLibrary(const std::string& path) {
  std::filesystem::path wide(std::u8string(path.begin(), path.end()));
  // With a folder, the libraries that it needs may lie beside it.
  const DWORD flags = wide.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0;
  const HMODULE library = LoadLibraryExW(wide.make_preferred().c_str(), nullptr, flags);
  if (library != nullptr) return library;
  const DWORD error = GetLastError();
  Fail({"cannot load ", utils::Quoted(path), ": error ", error});
}

void CloseLibrary(void* library) noexcept { FreeLibrary(static_cast<HMODULE>(library)); }

void* FindSymbol(void* library, const char* name) {
  if (library != nullptr)
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
  DWORD bytes = 0;
  K32EnumProcessModules(GetCurrentProcess(), nullptr, 0, &bytes);
  std::vector<HMODULE> modules(bytes / sizeof(void*));
  K32EnumProcessModules(GetCurrentProcess(), modules.data(), bytes, &bytes);
  for (const HMODULE module : modules) {
    if (void* address = module != nullptr ? FindSymbol(module, name) : nullptr) return address;
  }
  return nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
