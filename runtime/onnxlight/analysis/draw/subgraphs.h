#pragma once

#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

struct NamedSubgraph {
  const std::string* attribute;
  const GraphProto* graph;
};

// The graphs in the node's attributes, but not those inside them.
inline std::vector<NamedSubgraph> NamedSubgraphsOf(const NodeProto& node) {
  std::vector<NamedSubgraph> graphs;
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) graphs.push_back({&attribute.name(), &attribute.g()});
    for (const GraphProto& graph : attribute.graphs())
      graphs.push_back({&attribute.name(), &graph});
  }
  return graphs;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
