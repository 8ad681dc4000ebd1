#include <dlfcn.h>

#include "onnxlight/system/c_abi.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

void* OpenLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    Fail({"cannot load ", utils::Quoted(path), ": ", utils::Printable(dlerror())});
  return library;
}

void CloseLibrary(void* library) noexcept { dlclose(library); }

void* FindSymbol(void* library, const char* name) {
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, name);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
