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

std::vector<int> StopSignals() { return {SIGINT, SIGTERM, SIGHUP}; }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
