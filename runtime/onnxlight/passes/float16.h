// Converts a model's weights and arithmetic from float to float16.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// What ConvertToFloat16 leaves in float, besides what it finds by itself.
struct Float16Options {
  // Each entry is an operator, such as "Softmax", or the name of a node or of one of its outputs.
  std::vector<std::string> keep = {};
};

// What ConvertToFloat16 has done.
struct ONNX_LIGHT_PASSES_API Float16Report {
  // The nodes that stay in float for one cause.
  struct Kept {
    std::string cause;                        // Such as "they have no float16 form".
    std::map<std::string, size_t> operators;  // How many there are of each.
  };

  // A few lines that are safe to print, each with its line break.
  std::string ToString() const;

  size_t nodes = 0;      // Those that now work on float16.
  size_t constants = 0;  // Those that are now stored as float16.
  uint64_t bytes_saved = 0;
  size_t casts = 0;  // The Cast nodes that were added.
  std::vector<Kept> kept;
};

// Converts the main graph and its subgraphs, after inlining the model's functions. The inputs and
// outputs keep their types. So does whatever would overflow or vanish in float16, as far as the
// constants and the operators show it, and whatever has no float16 form at the model's opset.
// Large new weights go to temporary files, which are mapped. A weight that was external stays so.
//
// Throws utils::BadInputError if external data is not loaded or an entry of `keep` names nothing,
// and utils::UnsupportedError before opset 6. The model then still gives its old results.
ONNX_LIGHT_PASSES_API Float16Report ConvertToFloat16(ir::Model& model,
                                                     const Float16Options& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::passes
