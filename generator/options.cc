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

// Options of protoc's --cpp_out that tune its own code, and change nothing that a program sees.
bool OnlyTunesProtoc(const std::string& key) {
  static const std::set<std::string> kKeys = {"annotate_accessor",
                                              "annotation_guard_name",
                                              "annotation_pragma_name",
                                              "descriptor_implicit_weak_messages",
                                              "experimental_cpp_micro_string",
                                              "experimental_strip_nonfunctional_codegen",
                                              "experimental_tail_call_table_mode",
                                              "forbidden_field_listener_events",
                                              "force_eagerly_verified_lazy",
                                              "message_owned_arena_trial",
                                              "safe_boundary_check",
                                              "unverified_lazy_message_sets"};
  return kKeys.contains(key);
}

absl::Status ParseProtocOption(const std::string& key, const std::string& value, Options& options) {
  if (key == "dllexport_decl") {
    options.dll_mark = value;  // protoc takes an attribute as well as a macro.
  } else if (key == "lite" || key == "lite_implicit_weak_fields") {
    options.lite = true;
  } else if (key == "speed" || key == "code_size") {
    options.lite = false;
  } else if (!OnlyTunesProtoc(key)) {
    return absl::InvalidArgumentError(
        absl::StrCat("onnxlight stands in for --cpp_out, and does not have its option \"", key,
                     "\"; it has lite, speed, code_size and dllexport_decl=MACRO"));
  }
  return absl::OkStatus();
}

absl::Status ParseOption(const std::string& key, const std::string& value, Options& options) {
  if (key == "namespace") {
    options.cpp_namespace = std::string(absl::StripPrefix(value, "::"));
    const std::vector<std::string> names = absl::StrSplit(options.cpp_namespace, "::");
    if (!std::all_of(names.begin(), names.end(), IsIdentifier)) {
      return absl::InvalidArgumentError(absl::StrCat("\"", value, "\" is not a C++ namespace"));
    }
  } else if (key == "blob") {
    options.blobs.emplace(absl::StripPrefix(value, "."));
  } else if (options.cpp_out) {
    return ParseProtocOption(key, value, options);
  } else if (key == "dllexport_decl") {
    if (!IsIdentifier(value)) {
      return absl::InvalidArgumentError(absl::StrCat("\"", value, "\" is not a macro's name"));
    }
    options.dll_mark = value;
  } else {
    return absl::InvalidArgumentError(
        absl::StrCat("unknown option \"", key,
                     "\"; the options are cpp_out, namespace=NAME, blob=pkg.Message.field and "
                     "dllexport_decl=MACRO"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Options> Options::Parse(const std::string& parameter) {
  Options options;
  std::vector<std::string> words = absl::StrSplit(parameter, ',', absl::SkipEmpty());
  options.cpp_out = std::erase(words, "cpp_out") != 0;
  for (const std::string& word : words) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    const absl::Status status = ParseOption(parts.first, parts.second, options);
    if (!status.ok()) return status;
  }
  return options;
}

}  // namespace onnxlight::generator
