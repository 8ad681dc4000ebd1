#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "onnxlight/system/program.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

std::vector<std::string> StartProgram(int argc, char** argv) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return {argv + std::min(argc, 1), argv + argc};
}

bool ErrorsGoToTerminal() {
  // Under node, Emscripten's isatty takes a pipe or a file for a terminal too.
  struct stat status = {};
  return isatty(STDERR_FILENO) != 0 && fstat(STDERR_FILENO, &status) == 0 &&
         S_ISCHR(status.st_mode);
}

bool MatchesPattern(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<int> StopSignals() { return {SIGINT, SIGTERM, SIGHUP}; }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
