#include "onnxlight/workbench/comparing/value_table.h"

#include <algorithm>
#include <numeric>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

// How many characters must be changed, added or dropped.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at <= b.size(); ++at) {
      const size_t changed = diagonal + (letter == b[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({changed, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

bool Makes(const NodeProto& node, const std::string& name) {
  return std::find(node.output().begin(), node.output().end(), name) != node.output().end();
}

}  // namespace

ValueTable::ValueTable(const GraphProto& graph)
    : graph_(graph), nodes_(ops::SortedNodes(graph.node())) {
  for (const ValueInfoProto& input : graph.input()) positions_[input.name()] = -1;
  for (const TensorProto& tensor : graph.initializer()) positions_[tensor.name()] = -1;
  for (const auto& sparse : graph.sparse_initializer()) positions_[sparse.values().name()] = -1;
  for (size_t position = 0; position < nodes_.size(); ++position) {
    for (const std::string& name : nodes_[position]->output()) {
      if (!name.empty()) positions_[name] = static_cast<int>(position);
    }
  }
}

void ValueTable::Require(const std::string& name) const {
  if (Has(name)) return;
  wire::Fail(wire::kBadInput, {"the model has no value ", utils::Quoted(name), AdviceFor(name)});
}

std::string ValueTable::AdviceFor(const std::string& name) const {
  for (const NodeProto* node : nodes_) {
    if (!name.empty() && node->name() == name && node->output_size() > 0) {
      return "; the node of that name makes " + utils::Quoted(node->output(0));
    }
    bool is_inside = false;
    ops::ForEachSubgraph(*node, [&](const GraphProto& inner) {
      ops::ForEachNode(inner.node(), [&](const NodeProto& each, int /*depth*/) {
        is_inside = is_inside || Makes(each, name);
      });
    });
    if (is_inside) {
      return " in its main graph; that is inside " + ops::Describe(*node) +
             ", which may run it never or many times";
    }
  }
  constexpr size_t kLongestCompared = 200;
  size_t fewest_edits = std::min<size_t>(name.size() / 2, 3) + 1;
  std::string_view nearest;
  for (const auto& [other, position] : positions_) {
    if (std::max(other.size(), name.size()) > kLongestCompared) continue;
    const size_t edits = EditDistance(name, other);
    if (edits >= fewest_edits) continue;
    fewest_edits = edits;
    nearest = other;
  }
  if (!nearest.empty()) return "; did you mean " + utils::Quoted(nearest) + "?";
  std::vector<std::string> outputs;
  for (const ValueInfoProto& output : graph_.output()) outputs.push_back(output.name());
  return "; its outputs are " + analysis::NameListText(std::move(outputs));
}

const NodeProto* ValueTable::ProducerOf(std::string_view name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() || found->second < 0 ? nullptr : nodes_[found->second];
}

std::string ValueTable::DescribeProducer(std::string_view name) const {
  const NodeProto* node = ProducerOf(name);
  return node != nullptr ? ops::Describe(*node) : "an input or initializer";
}

std::vector<bool> ValueTable::NodesBehind(
    const ValueNames& names, utils::FunctionRef<bool(const std::string&)> passes) const {
  std::vector<bool> is_needed(nodes_.size());
  const auto need = [&](const std::string& name) {
    if (ProducerOf(name) != nullptr) is_needed[PositionOf(name)] = true;
  };
  for (const std::string& name : names) need(name);
  for (size_t position = nodes_.size(); position-- > 0;) {
    if (!is_needed[position]) continue;
    ops::ForEachRead(*nodes_[position], [&](const std::string& name) {
      if (passes(name)) need(name);
    });
  }
  return is_needed;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
