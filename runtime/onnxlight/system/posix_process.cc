#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "onnxlight/system/posix.h"
#include "onnxlight/system/process.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

std::optional<std::string> RunFilter(std::vector<std::string> command, std::string_view input) {
  // Files and not pipes, so that neither side can wait for the other.
  const File source = File::CreateScratch();
  const File sink = File::CreateScratch();
  source.WriteAt(0, input.data(), input.size());
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, source.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, sink.descriptor(), STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), Environment());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    FailWithErrno("run", command[0]);
  }
  int status = 0;
  if (Retry([&] { return waitpid(child, &status, 0); }) != child || status != 0)
    return std::nullopt;
  std::string output(static_cast<size_t>(sink.Info().size), '\0');
  sink.ReadAt(0, output.data(), output.size());
  return output;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
