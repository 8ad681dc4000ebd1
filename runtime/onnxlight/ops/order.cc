#include "onnxlight/ops/order.h"

#include <algorithm>
#include <cstdint>

namespace ONNX_LIGHT_NAMESPACE::ops {

// Depth first, with a stack of its own, since a chain can be millions of nodes long.
Ordering OrderNodes(int count,
                    utils::FunctionRef<void(int node, std::vector<int>& list)> list_producers) {
  enum State : uint8_t { kUnseen, kOpen, kPlaced };
  std::vector<State> states(count, kUnseen);
  Ordering ordering;
  ordering.nodes.reserve(count);
  // A node is on the stack to be opened, and stays under its producers until they are placed.
  std::vector<int> stack;
  for (int root = 0; root < count; ++root) {
    for (stack.push_back(root); !stack.empty();) {
      const int node = stack.back();
      if (states[node] != kUnseen) {
        if (states[node] == kOpen) ordering.nodes.push_back(node);
        states[node] = kPlaced;
        stack.pop_back();
        continue;
      }
      states[node] = kOpen;
      const auto below = std::ssize(stack);
      list_producers(node, stack);
      const auto is_open = [&](int producer) { return states[producer] == kOpen; };
      const auto open = std::find_if(stack.begin() + below, stack.end(), is_open);
      if (open != stack.end()) return {{}, node, *open};
      // So that the producer of the first input comes first.
      std::reverse(stack.begin() + below, stack.end());
    }
  }
  return ordering;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
