#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "onnxlight/system/program.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

std::vector<std::string> StartProgram(int argc, char** argv) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return {argv + std::min(argc, 1), argv + argc};
}

bool ErrorsGoToTerminal() { return isatty(STDERR_FILENO) != 0; }

bool MatchesPattern(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<int> StopSignals() { return {SIGINT, SIGTERM, SIGHUP}; }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
