#include "onnxlight/analysis/draw.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "onnxlight/analysis/draw/dot_graph.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

Drawing DrawModel(const ModelProto& model, const DrawOptions& options) {
  const GraphProto& graph = model.graph();
  const drawing::Selection chosen = drawing::ChooseNodes(graph, options);
  if (chosen.empty() && !graph.node().empty()) {
    wire::Fail(wire::kBadInput, {"no node matches the selection"});
  }
  return drawing::ToDot(graph, chosen);
}

std::string Render(const Drawing& drawing, std::string_view format) {
  const int input = memfd_create("graph", MFD_CLOEXEC);
  const int output = memfd_create("picture", MFD_CLOEXEC);
  wire::os::File::Borrow(input).WriteAt(0, drawing.dot.data(), drawing.dot.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  std::string program = "dot";
  std::string option = wire::Concat({"-T", format});
  char* const arguments[] = {program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    wire::Fail({"cannot run Graphviz's dot: ", std::strerror(error),
                "; install graphviz, or write a .dot file"});
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    wire::Fail(
        {"Graphviz could not lay the graph out; choose a smaller part, or write a .dot file"});
  }
  const auto file = wire::os::File::Borrow(output);
  std::string picture(static_cast<size_t>(file.Info().size), '\0');
  file.ReadAt(0, picture.data(), picture.size());
  return picture;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
