// What differs between systems in a C interface, and in loading a library that has one.
#pragma once

#include <string>

#include "onnxlight/system/config.h"

// The calling convention of the system's own interfaces.
#ifdef _WIN32
#define ONNX_LIGHT_SYSTEM_CALL __stdcall
#else
#define ONNX_LIGHT_SYSTEM_CALL
#endif

// Only onnxlight::c_api has the code of these functions, so that no other part links the loader.
namespace ONNX_LIGHT_NAMESPACE::wire::os {

#ifdef _WIN32
using PathChar = wchar_t;
#else
using PathChar = char;
#endif

// Returns the system's own handle. A bare name is looked for as the system does. Throws the cause.
void* OpenLibrary(const std::string& path);
void CloseLibrary(void* library) noexcept;
// Null if it is missing. With a null library, it looks in all that the process has loaded.
void* FindSymbol(void* library, const char* name);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
