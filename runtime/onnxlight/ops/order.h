// A topological sort that works on any representation of a graph.
#pragma once

#include <vector>

#include "onnxlight/wire/config.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// The result of OrderNodes. Nodes are identified by numbers from 0.
struct Ordering {
  // All nodes, each after those that it reads from, and otherwise in the order of their numbers. It
  // is empty if there is a cycle.
  std::vector<int> nodes;
  // If there is a cycle, these are two nodes on it, of which the first reads from the second.
  int reader = -1;
  int producer = -1;

  // Returns whether the nodes could not be sorted.
  bool has_cycle() const { return reader >= 0; }
};

// Sorts the nodes from 0 to count - 1. A cycle is reported in the result, and not thrown.
// `list_producers` is called once for each node. It appends the numbers of the nodes which that one
// reads from, and must leave the rest of the list alone.
ONNX_LIGHT_OPS_API Ordering
OrderNodes(int count, utils::FunctionRef<void(int node, std::vector<int>& list)> list_producers);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
