#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "onnxlight/wire/error.h"
#include "tools/command/dot_graph.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

// The nodes within `radius` steps of the node or value of this name. Weights connect nothing.
std::vector<bool> NodesAround(const GraphProto& graph, const std::string& name, int radius) {
  std::unordered_map<std::string_view, int> producers;
  for (int i = 0; i < graph.node_size(); ++i) {
    if (IsFoldedConstant(graph.node(i))) continue;
    for (const std::string& output : graph.node(i).output()) producers[output] = i;
  }
  producers.erase("");
  std::vector<std::vector<int>> neighbours(static_cast<size_t>(graph.node_size()));
  std::vector<int> frontier;
  for (int i = 0; i < graph.node_size(); ++i) {
    const NodeProto& node = graph.node(i);
    if (node.name() == name ||
        std::ranges::count(node.input(), name) + std::ranges::count(node.output(), name) != 0) {
      frontier.push_back(i);
    }
    for (const std::string& input : node.input()) {
      if (const auto producer = producers.find(input); producer != producers.end()) {
        neighbours[i].push_back(producer->second);
        neighbours[producer->second].push_back(i);
      }
    }
  }
  std::vector<bool> near(neighbours.size());
  for (int step = 0; step <= radius && !frontier.empty(); ++step) {
    for (const int node : std::exchange(frontier, {})) {
      if (near[node]) continue;
      near[node] = true;
      frontier.insert(frontier.end(), neighbours[node].begin(), neighbours[node].end());
    }
  }
  return near;
}

std::vector<bool> ChooseNodes(const GraphProto& graph, const DrawSettings& settings) {
  std::vector<bool> chosen = settings.around.empty()
                                 ? std::vector<bool>(graph.node_size(), true)
                                 : NodesAround(graph, settings.around, settings.radius);
  const auto matches = [&](const std::string& name) {
    return name.find(settings.match) != std::string::npos;
  };
  int taken = 0;
  for (int i = 0; i < graph.node_size(); ++i) {
    const NodeProto& node = graph.node(i);
    chosen[i] = chosen[i] && i >= settings.first &&
                (settings.count == 0 || taken < settings.count) &&
                (matches(node.name()) || std::ranges::any_of(node.output(), matches));
    if (chosen[i] && !IsFoldedConstant(node)) ++taken;
  }
  return chosen;
}

// Graphviz runs as a program of its own, so that the other verbs neither need nor load it.
// The descriptors last until the command ends, which is right after.
std::string Render(const std::string& source, const std::string& format) {
  const int input = memfd_create("graph", MFD_CLOEXEC);
  const int output = memfd_create("picture", MFD_CLOEXEC);
  wire::os::File::Borrow(input).WriteAt(0, source.data(), source.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  std::string program = "dot";
  std::string option = "-T" + format;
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

}  // namespace

ExitStatus Draw(const Input& input, const DrawSettings& settings) {
  const ModelProto model = ReadModel(input, Payloads::kSmall);
  const std::vector<bool> chosen = ChooseNodes(model.graph(), settings);
  if (!chosen.empty() && std::ranges::count(chosen, true) == 0) {
    wire::Fail({utils::Printable(input.path), ": no node of the main graph matches the selection"});
  }
  const DotGraph dot = ToDot(model.graph(), chosen);
  const std::string format = ExtensionOf(settings.output).substr(1);
  if (format != "dot" && std::cmp_greater(dot.boxes, settings.max_nodes)) {
    wire::Fail({utils::Printable(input.path), ": ", dot.boxes,
                " nodes are too many to read; choose a "
                "part with --match, --around or --first and --count, or raise --max-nodes"});
  }
  const std::string content = format == "dot" ? dot.source : Render(dot.source, format);
  utils::FileWriteStream file(settings.output);
  file.Write(content.data(), content.size());
  file.Close();
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
