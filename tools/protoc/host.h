// What the protoc wrapper needs of the OS. It links no library of ours, so that a copy runs
// anywhere.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace onnxlight::protoc {

// In UTF-8, as protoc reads them.
using Arguments = std::vector<std::string>;

inline std::filesystem::path ToPath(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

inline std::string ToText(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// This program's name, and then its arguments.
Arguments CommandLine(int argc, char** argv);

// The folders of PATH.
std::vector<std::filesystem::path> ProgramFolders();

// Hands the standard streams to protoc. Where it returns, that is with protoc's exit status.
// Throws std::system_error if protoc cannot be started.
int RunProtoc(const std::filesystem::path& protoc, const Arguments& arguments);

}  // namespace onnxlight::protoc
