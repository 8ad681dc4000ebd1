#include "onnxlight/system/path_ref.h"

#include <filesystem>

namespace ONNX_LIGHT_NAMESPACE::utils {

std::string PathRef::Narrow(std::wstring_view text) {
  // Unlike wchar_t, these are converted whatever the locale.
  using Unit = std::conditional_t<sizeof(wchar_t) == 2, char16_t, char32_t>;
  const std::basic_string<Unit> units(text.begin(), text.end());
  const std::u8string bytes = std::filesystem::path(units).u8string();
  return {bytes.begin(), bytes.end()};
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
