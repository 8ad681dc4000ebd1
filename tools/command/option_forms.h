// The forms that options take, such as sizes, shapes and pairs. All is inline, since each file that
// includes CLI11 takes long to compile.
#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <utility>

#include "tools/command/model_file.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Turns a size such as 2GB or 1.5GB into its number of bytes. Returns what is wrong with it.
inline std::string ExpandUnit(std::string& text) {
  // Made only for an option that is given: all of them would take a tenth of a short run.
  const CLI::AsSizeValue expand(false);
  const size_t end = text.find_first_not_of("0123456789.");
  if (text.find('.') == text.npos) return expand(text);
  double count = 0;
  if (end == text.npos || !absl::SimpleAtod(text.substr(0, end), &count)) {
    return "must be a whole number of bytes, or a number with a unit such as 1.5GB";
  }
  std::string unit = "1" + text.substr(end);
  if (std::string error = expand(unit); !error.empty()) return error;
  text = absl::StrFormat("%.0f", count * std::stod(unit));
  return "";
}

inline CLI::Option* AddSize(CLI::App* verb, const char* name, int64_t& value, const char* help) {
  return verb->add_option(name, value, help)
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->transform(CLI::Validator(ExpandUnit, ""))
      ->type_name("BYTES");
}

inline CLI::Option* AddAlignment(CLI::App* verb, const char* name, int64_t& value,
                                 const char* help) {
  return AddSize(verb, name, value, help)->check([](const std::string& text) {
    const uint64_t number = std::stoull(text);
    return (number & (number - 1)) == 0 && number <= 1U << 30
               ? ""
               : "must be a power of two up to 1 GiB";
  });
}

inline CLI::Validator AtLeast(int least) { return CLI::Range(least, INT32_MAX).description(""); }

// A lone "-" stands for this stream, as it does in other commands.
inline CLI::Validator DashIs(const char* stream) {
  const auto replace = [stream](std::string& path) {
    if (path == "-") path = stream;
    return std::string();
  };
  return {replace, ""};
}

// A model under the name of another format would only fail later, in another program.
inline std::string RefuseForeignName(const std::string& path) {
  const std::string extension = workbench::ExtensionOf(path);
  if (extension == ".safetensors") return R"(for safetensors files, use "onnxlight externalize")";
  constexpr std::string_view kForeign[] = {".engine",    ".gguf", ".h5",     ".keras",   ".mlmodel",
                                           ".mlpackage", ".npy",  ".npz",    ".onnxtxt", ".pt",
                                           ".pte",       ".pth",  ".tflite", ".trt"};
  if (std::ranges::count(kForeign, extension) == 0) return "";
  return "cannot write " + extension + "; the formats are .onnx, .ort, .json and .textproto";
}

inline void AddOutputModel(CLI::App* verb, std::string& path) {
  verb->add_option("OUT", path, "Where to write: a .onnx, .ort, .json or .textproto file, or -")
      ->required()
      ->transform(DashIs("/dev/stdout"))
      ->check(RefuseForeignName);
}

// Each use of such an option takes one word, so that MODEL may follow it.
inline CLI::Option* AddRepeated(CLI::App* verb, const char* name, std::vector<std::string>& values,
                                const char* help) {
  return verb->add_option(name, values, help)->allow_extra_args(false);
}

inline void AddDim(const std::string& text, analysis::InputSizes& sizes) {
  const size_t split = text.rfind('=');
  int64_t& size = sizes.dims[text.substr(0, split)];
  if (split == text.npos || !absl::SimpleAtoi(text.substr(split + 1), &size) || size < 0) {
    throw CLI::ValidationError("--dim", "must be NAME=N");
  }
}

// Commas and brackets are taken too, since `info` and `bench` print shapes with them.
inline void AddShape(const std::string& text, analysis::InputSizes& sizes) {
  const size_t split = text.rfind('=');
  bool is_valid = split != text.npos;
  std::string list = text.substr(split + 1);
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  std::vector<int64_t> shape;
  for (const auto part : absl::StrSplit(list, absl::ByAnyChar("xX,"))) {
    if (list.empty()) break;  // A scalar.
    int64_t& size = shape.emplace_back(-1);
    is_valid = is_valid && (part == "?" || (absl::SimpleAtoi(part, &size) && size >= -1));
  }
  if (!is_valid)
    throw CLI::ValidationError("--shape", "must be INPUT=SIZES, such as x=1x3x224x224");
  sizes.shapes[text.substr(0, split)] = std::move(shape);
}

inline void AddSizeOptions(CLI::App* verb, analysis::InputSizes& sizes) {
  const auto add = [&](const char* name, auto parse, const char* help) {
    const auto parse_all = [parse, &sizes](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) parse(text, sizes);
    };
    return verb->add_option_function<std::vector<std::string>>(name, parse_all, help)
        ->allow_extra_args(false);
  };
  add("--dim", AddDim, "The size of a named dimension")->type_name("NAME=N");
  add("--shape", AddShape, "The shape of an input")->type_name("INPUT=1x3x224x224");
}

inline CLI::Option* AddValueOption(CLI::App* verb, const char* name,
                                   std::vector<std::string>& values, const char* help) {
  const auto check = [](const std::string& text) {
    const bool is_archive = text == "-" || workbench::ExtensionOf(text) == ".npz";
    return is_archive || text.find('=') != text.npos
               ? ""
               : "must be NAME=FILE, NAME=VALUE, a .npz file or -";
  };
  return AddRepeated(verb, name, values, help)->type_name("NAME=FILE")->check(check);
}

inline CLI::Option* AddInputOption(CLI::App* verb, InputSettings& settings) {
  return AddValueOption(verb, "--input", settings.inputs,
                        "An input: a .npy, .npz or .pb file, - or a value such as sr=16000 or "
                        "ids=1,2,3. A .npz file needs no NAME");
}

inline std::array<CLI::Option*, 2> AddClosenessOptions(CLI::App* verb,
                                                       workbench::Closeness& closeness) {
  const auto not_negative = [](const std::string& text) {
    double number = 0;
    return absl::SimpleAtod(text, &number) && number >= 0 ? "" : "must be a number of 0 or more";
  };
  CLI::Option* rtol =
      verb->add_option("--rtol", closeness.rtol, "A real may be off by atol + rtol * |expected|")
          ->capture_default_str();
  CLI::Option* atol = verb->add_option_function<double>(
      "--atol", [&closeness](const double& value) { closeness.atol = value; },
      "By default rtol times the median size of the tensor's elements");
  return {rtol->check(not_negative), atol->check(not_negative)};
}

// An option that may be repeated, whose words have a "=". `take` gets what is before and behind it.
inline void AddPairs(CLI::App* verb, const char* name, const char* form, const char* help,
                     std::function<void(std::string, std::string)> take) {
  const auto split = [name, form, take = std::move(take)](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const size_t sign = word.find('=');
      if (sign == 0 || sign == std::string::npos) {
        throw CLI::ValidationError(name, std::string("must be ") + form);
      }
      take(word.substr(0, sign), word.substr(sign + 1));
    }
  };
  verb->add_option_function<std::vector<std::string>>(name, split, help)
      ->allow_extra_args(false)
      ->type_name(form);
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
