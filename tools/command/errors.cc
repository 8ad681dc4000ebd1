#include "tools/command/errors.h"

#include <iostream>
#include <new>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::command {

std::string WithFlagHint(const std::string& message) {
  constexpr std::pair<const char*, const char*> kFlags[] = {{"max_recursion_depth", "--max-depth"},
                                                            {"(max_depth)", "--max-depth"},
                                                            {"max_memory_bytes", "--max-memory"}};
  for (const auto& [option, flag] : kFlags) {
    if (message.find(option) != std::string::npos) return message + "; raise it with " + flag;
  }
  constexpr std::string_view kOnlyInCpp = ", or use kOrtFlatbuffers";
  if (const size_t at = message.find(kOnlyInCpp); at != message.npos) {
    return std::string(message).erase(at, kOnlyInCpp.size());
  }
  if (message.find("not an ONNX model, but a text file") != message.npos) {
    return message +
           "; a model in protobuf's text format, as from `dump --full`, must be named *.textproto, "
           "and only the onnx package reads the format onnxtxt";
  }
  if (message.ends_with("or give real inputs")) {
    return message + ": use --dim NAME=N, --shape INPUT=1x3x224x224 or --input INPUT=FILE";
  }
  if (message.ends_with("give real inputs")) return message + " with --input INPUT=FILE";
  return message;
}

std::ostream& TextStreamBeside(const std::string& written_file) {
  return written_file == "/dev/stdout" ? std::cerr : std::cout;
}

void PrintError(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    std::cerr << "onnxlight: out of memory\n";
  } else {
    std::cerr << "onnxlight: " << WithFlagHint(error.what()) << '\n';
  }
}

void PrintWarnings(const std::string& path, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    std::cerr << "onnxlight: warning: " << utils::Printable(path) << ": " << warning << '\n';
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
