#include "onnxlight/analysis/draw/selection.h"

#include <algorithm>
#include <unordered_map>

#include "onnxlight/analysis/draw/subgraphs.h"
#include "onnxlight/analysis/wording.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::drawing {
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

bool Matches(const NodeProto& node, const std::string& text) {
  const auto has_text = [&](const std::string& name) { return name.find(text) != name.npos; };
  return has_text(node.name()) || std::ranges::any_of(node.output(), has_text);
}

// A node that matches brings its whole subgraphs; any other, only the nodes in them that match.
// Returns whether the node is chosen.
bool ChooseMatching(const NodeProto& node, const std::string& text, Selection& chosen) {
  const bool matches = Matches(node, text);
  const std::string inner_text = matches ? "" : text;
  bool is_chosen = matches;
  for (const NamedSubgraph& inner : NamedSubgraphsOf(node)) {
    for (const NodeProto& inner_node : inner.graph->node()) {
      if (ChooseMatching(inner_node, inner_text, chosen)) is_chosen = true;
    }
  }
  if (is_chosen) chosen.insert(&node);
  return is_chosen;
}

}  // namespace

bool IsFoldedConstant(const NodeProto& node) {
  return OperatorText(node) == "Constant" && node.output_size() == 1 && node.attribute_size() == 1;
}

Selection ChooseNodes(const GraphProto& graph, const DrawOptions& options) {
  const std::vector<bool> is_near = options.around.empty()
                                        ? std::vector<bool>(graph.node_size(), true)
                                        : NodesAround(graph, options.around, options.radius);
  Selection chosen;
  int taken = 0;
  for (int i = std::max(options.first, 0); i < graph.node_size(); ++i) {
    const NodeProto& node = graph.node(i);
    if (!is_near[i] || !ChooseMatching(node, options.match, chosen)) continue;
    if (!IsFoldedConstant(node) && ++taken == options.count) break;
  }
  return chosen;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::drawing
