// Which rule a node has. Internal.
#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <deque>
#include <string>
#include <tuple>

#include "onnxlight/analysis/shapes/rule.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Spares one inference the locks and searches of the process's tables.
class RuleCache {
 public:
  struct Entry {
    const ops::Operator* schema;  // Null if the table of operators lacks it.
    ShapeRule rule;               // Null if there is none.
  };

  // The reference lasts as long as the cache.
  const Entry& Find(const ir::Node& node, int64_t opset);

 private:
  // By domain, type and opset. The keys are views of `names_`, since a node can be edited.
  absl::node_hash_map<std::tuple<absl::string_view, absl::string_view, int64_t>, Entry> entries_;
  std::deque<std::string> names_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
