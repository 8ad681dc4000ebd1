// Keeps the weights that a pass makes out of memory, whatever the size of the model. Internal.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "onnxlight/ir/ir.h"
#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// The data goes to temporary files without a name, which are mapped and end with their last tensor.
class ScratchWeights {
 public:
  // Takes note of a new initializer. Whenever those come to 32 MiB, they all move to one file.
  void Add(ir::Value& initializer);

  // Returns `size` bytes, which `fill` writes a part at a time. The parts start at multiples of 64.
  static utils::ByteSpan Make(size_t size,
                              utils::FunctionRef<void(size_t start, std::span<char> part)> fill);

 private:
  void MoveToFile();

  std::vector<ir::Value*> in_memory_;
  size_t bytes_in_memory_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::passes
