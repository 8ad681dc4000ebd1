#pragma once

#include <cstdint>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Walks two compact operands and their result in blocks of rows, so that short rows cost no call.
class Broadcast {
 public:
  struct Operand {
    int64_t first;
    int64_t row_stride;
    bool moves;  // Along a row. At least one of the two does.
  };
  struct Block {
    Operand a;
    Operand b;
    int64_t first;  // In the result, where the block is compact.
    int64_t rows;
    int64_t length;
  };

  // Throws if the shapes do not broadcast.
  Broadcast(const core::runtime::Shape& a, const core::runtime::Shape& b);

  const core::runtime::Shape& shape() const { return shape_; }
  // The result must not be empty.
  void Run(core::runtime::RuntimeContext& rt, utils::FunctionRef<void(const Block&)> work) const;

 private:
  struct Axis {
    int64_t size;
    int64_t a_stride;
    int64_t b_stride;
  };
  // Each has at least two entries, so the limit on a shape allows no more.
  static constexpr int kMostAxes = 60;

  core::runtime::Shape shape_;
  int64_t size_;
  // From the innermost outward, with neighbours merged where both operands allow. At least two.
  Axis axes_[kMostAxes];
  int axis_count_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
