// How paths are spelled on POSIX systems.
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}

std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

const char* WhyNotAName(std::string_view /*name*/) { return nullptr; }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
