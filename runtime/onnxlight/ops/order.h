// The one topological sort, for any representation of a graph.
#pragma once

#include <vector>

#include "onnxlight/wire/config.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// Nodes are numbers from 0.
struct Ordering {
  // Each node after those that it reads from, and otherwise as numbered. Whole unless has_cycle().
  std::vector<int> nodes;
  // Two neighbours on a cycle.
  int reader = -1;
  int producer = -1;

  bool has_cycle() const { return reader >= 0; }
};

// `list_producers` appends the nodes that a node reads from, and is called once for each.
ONNX_LIGHT_OPS_API Ordering
OrderNodes(int count, utils::FunctionRef<void(int node, std::vector<int>& list)> list_producers);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
