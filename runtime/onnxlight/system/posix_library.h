// Loads shared libraries. It is inline so that only its users link the loader.
#pragma once

#include <dlfcn.h>

#include <string>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// The address of a symbol in a library, which stays loaded. Null, with the cause in `error`, if
// either is missing.
inline void* FindInLibrary(const char* library, const char* symbol, std::string& error) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) error = dlerror();
  return address;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
