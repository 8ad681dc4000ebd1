#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "tools/protoc/host.h"

namespace onnxlight::protoc {

Arguments CommandLine(int argc, char** argv) { return {argv, argv + argc}; }

std::vector<std::filesystem::path> ProgramFolders() {
  const char* variable = std::getenv("PATH");
  std::istringstream list(variable != nullptr ? variable : "");
  std::vector<std::filesystem::path> folders;
  for (std::string folder; std::getline(list, folder, ':');) folders.emplace_back(folder);
  return folders;
}

int RunProtoc(const std::filesystem::path& protoc, const Arguments& arguments) {
  std::string program = protoc.string();
  std::vector<char*> words = {program.data()};
  for (const std::string& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot run " + program);
}

}  // namespace onnxlight::protoc
