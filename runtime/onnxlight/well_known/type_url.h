// The URLs by which a google.protobuf.Any names the type of its message.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::well_known {

// The prefix that Any::PackFrom uses unless it is given another.
inline constexpr std::string_view kTypeUrlPrefix = "type.googleapis.com/";

// Returns the URL for a type's full name. It adds a slash after the prefix if that has none.
inline std::string TypeUrlOf(std::string_view prefix, std::string_view type_name) {
  std::string url(prefix);
  if (url.empty() || url.back() != '/') url += '/';
  return url.append(type_name);
}

// Returns what follows the last slash, as a view into `url`. It is empty if there is no slash.
inline std::string_view TypeNameIn(std::string_view url) {
  const size_t slash = url.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : url.substr(slash + 1);
}

}  // namespace ONNX_LIGHT_NAMESPACE::well_known
