#include "generator/options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "generator/names.h"

namespace onnxlight::generator {
namespace {

bool IsIdentifier(const std::string& text) {
  const auto is_allowed = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !text.empty() && !absl::ascii_isdigit(static_cast<unsigned char>(text[0])) &&
         std::all_of(text.begin(), text.end(), is_allowed) && SafeName(text) == text;
}

}  // namespace

absl::StatusOr<Options> Options::Parse(const std::string& parameter) {
  Options options;
  for (const absl::string_view option : absl::StrSplit(parameter, ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(option, absl::MaxSplits('=', 1));
    const auto& [key, value] = parts;
    if (key == "namespace") {
      options.cpp_namespace = std::string(absl::StripPrefix(value, "::"));
      const std::vector<std::string> names = absl::StrSplit(options.cpp_namespace, "::");
      if (!std::all_of(names.begin(), names.end(), IsIdentifier)) {
        return absl::InvalidArgumentError(absl::StrCat("\"", value, "\" is not a C++ namespace"));
      }
    } else if (key == "dllexport_decl") {
      if (!IsIdentifier(value)) {
        return absl::InvalidArgumentError(absl::StrCat("\"", value, "\" is not a macro's name"));
      }
      options.dll_mark = value;
    } else if (key == "blob") {
      options.blobs.emplace(absl::StripPrefix(value, "."));
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("unknown option \"", option,
                       "\"; the options are namespace=NAME, blob=pkg.Message.field and "
                       "dllexport_decl=MACRO"));
    }
  }
  return options;
}

}  // namespace onnxlight::generator
