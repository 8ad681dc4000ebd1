// How an Any names the type of its message.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::well_known {

inline constexpr std::string_view kTypeUrlPrefix = "type.googleapis.com/";

inline std::string TypeUrlOf(std::string_view prefix, std::string_view type_name) {
  std::string url(prefix);
  if (url.empty() || url.back() != '/') url += '/';
  return url.append(type_name);
}

// What follows the last slash; empty if there is none.
inline std::string_view TypeNameIn(std::string_view url) {
  const size_t slash = url.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : url.substr(slash + 1);
}

}  // namespace ONNX_LIGHT_NAMESPACE::well_known
