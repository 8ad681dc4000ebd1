// Internal, as it brings Abseil.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

struct Graph::Names {
  Value* Find(std::string_view name) const {
    const auto found = values.find(name);
    return found != values.end() ? found->second : nullptr;
  }

  // The keys are views of the values' own names. Abseil's default hash for them would need its own
  // string_view, which in some builds is another type.
  absl::flat_hash_map<std::string_view, Value*, std::hash<std::string_view>, std::equal_to<>>
      values;
  // Names that the file mentions and no value has. A new value must not inherit their meaning.
  std::set<std::string, std::less<>> reserved;

  // The rest keeps edits quick where a graph has very many outputs, or a node has.
  struct OutputPlace {
    Graph* graph;
    size_t index;
  };
  // Where a value of this graph has been made an output. An entry may be out of date.
  absl::flat_hash_map<const Value*, std::vector<OutputPlace>> output_places;
  // For a node of several outputs, the one that was last found to be in use.
  absl::flat_hash_map<const Node*, size_t> used_output;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
