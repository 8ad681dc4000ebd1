// What the control-flow kernels share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "onnxlight/core/attributes.h"
#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The block of a graph attribute. Throws unless it has these inputs, and at least these outputs.
const Block& BodyOf(const Step& step, Attributes& attrs, std::string_view name, int64_t inputs,
                    int64_t outputs);

// From [-rank, rank) to [0, rank).
int CheckedAxis(int64_t axis, int rank);
// The entry of `x` at one position of an axis, without that axis.
Tensor EntryAt(RuntimeContext& rt, const Tensor& x, int axis, int64_t position);

// Joins tensors of one type and shape along a new axis. Each is copied in as it comes: a list of
// them would grow past the memory limit where they are empty or share their elements.
class Stack {
 public:
  // Grows along axis 0, and takes its entries in order.
  explicit Stack(const TypeProto& declared) : declared_(&declared) {}
  // Holds zeros at the positions that get no entry.
  Stack(const TypeProto& declared, int64_t axis, int64_t length)
      : declared_(&declared), axis_(axis), length_(length) {}

  void Put(RuntimeContext& rt, int64_t position, const Tensor& entry);
  // Whether the model gives the element type and the rank of the entries.
  bool is_declared() const;
  // For a stack that gets no entry: these serve for what the model leaves out.
  void SetFound(DataType type, std::optional<Shape> shape);
  // Without any entry, the declared type serves.
  Tensor Finish(RuntimeContext& rt) const;

 private:
  const TypeProto* declared_;
  int64_t axis_ = 0;
  int64_t length_ = 0;
  DataType found_type_ = kFloat;
  std::optional<Shape> found_shape_;
  std::optional<Shape> entry_shape_;
  Tensor elements_;  // With room for length_ entries, or for more if it has grown.
};

std::unique_ptr<KernelBase> MakeScanKernel(const Step& step, Attributes& attrs);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
