#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// A path argument: takes a std::filesystem::path, a directory_entry or any string, narrow or wide.
// On Windows a narrow one is UTF-8. It spares every user of a generated header <filesystem>, which
// would double the time to compile it.
class PathRef {
 public:
  PathRef() = default;
  template <class T, std::enable_if_t<std::is_convertible_v<const T&, std::string_view>, int> = 0>
  PathRef(const T& text) : text_(std::string_view(text)) {}
  template <class T, std::enable_if_t<std::is_convertible_v<const T&, std::wstring_view>, int> = 0>
  PathRef(const T& text, long = 0) : text_(Narrow(std::wstring_view(text))) {}
  template <class T, class = decltype(std::declval<const T&>().native())>
  PathRef(const T& path, int = 0) : text_(Narrow(path.native())) {}
  template <class T, class = decltype(std::declval<const T&>().path().native())>
  PathRef(const T& entry, char = 0) : text_(Narrow(entry.path().native())) {}

  // The path as a narrow string. The object holds its own copy.
  const std::string& str() const { return text_; }
  bool empty() const { return text_.empty(); }

 private:
  static std::string Narrow(std::string_view text) { return std::string(text); }
  // To UTF-8. Throws for text that is not Unicode.
  ONNX_LIGHT_PROTO_API static std::string Narrow(std::wstring_view text);

  std::string text_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
