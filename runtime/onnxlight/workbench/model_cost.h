// How large a model is, and how much arithmetic one run of it takes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/analysis/input_sizes.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The counts of one model.
struct ModelCost {
  // The elements of all initializers and Constant tensors, but for scalar constants and for the
  // types int64 and bool, which hold shapes, indices and masks. Packed weights count one by one.
  uint64_t parameters = 0;
  // Of the convolutions, matrix products, recurrent layers and attention of one run. An If counts
  // as its costlier branch, and a Loop as if it never ended early. It is not set if the count of
  // any such node is open.
  std::optional<int64_t> multiply_adds;
  // The sum for the nodes whose count is a number, in all and by operator.
  int64_t known_multiply_adds = 0;
  std::map<std::string, int64_t> by_operator;
  // Where the count is open: for how many nodes, and which dimensions of the inputs it needs. If
  // those settle it, `formula` gives it in their terms, unless that is very long. Names are not
  // escaped.
  uint64_t open_nodes = 0;
  std::vector<std::string> open_dims;
  std::string formula;
};

// Infers shapes and runs nothing, so the model may come from skip_raw_data, without its external
// data. A graph that is too broken for that has an open count. It throws only as
// analysis::SetInputSizes does. Moving the model in spares a copy of its graph.
ONNX_LIGHT_WORKBENCH_API ModelCost CountCost(ModelProto model,
                                             const analysis::InputSizes& sizes = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
