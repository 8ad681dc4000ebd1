// Broadcasting, and walks over tensors with strides. Strides and offsets count elements.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "onnxlight/core/element_copy.h"
#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Returns the strides of a row-major tensor without gaps. Throws if they overflow.
ONNX_LIGHT_KERNELS_API Shape StridesOf(const Shape& shape);
// Returns the shape to which both broadcast, by numpy's rule. Throws if there is none.
ONNX_LIGHT_KERNELS_API Shape BroadcastShapes(const Shape& a, const Shape& b);
// Returns the strides that show a tensor of shape `from` as one of shape `to`; they are 0 where it
// repeats. Throws if it does not broadcast to that shape.
ONNX_LIGHT_KERNELS_API Shape BroadcastStrides(const Shape& from, const Shape& to);

// Walks a shape in row-major order for up to four operands. It hands out runs of elements that are
// as long as the operands' strides allow, so only the loop over one run needs to know the element
// type.
class ONNX_LIGHT_KERNELS_API StridedLoop {
 public:
  // For each operand, the offset of the first element of a run.
  using Offsets = std::array<int64_t, 4>;
  // Handles one run of `count` elements, which lie step(operand) apart.
  using Body = utils::FunctionRef<void(const Offsets& offsets, int64_t count)>;

  // `strides` has a list for each operand, with one stride for each axis. There must be at most
  // four lists, and that is not checked.
  StridedLoop(const Shape& shape, std::initializer_list<Shape> strides);

  // Returns the stride of an operand within a run.
  int64_t step(int operand) const { return strides_[operand].back(); }
  // Returns the number of elements of the shape.
  int64_t size() const { return size_; }
  // Visits the elements from number `begin` up to, but without, `end`, on the calling thread.
  void Run(int64_t begin, int64_t end, Body body) const;
  // Visits all elements, on several threads if there are enough. `cost` is that of one element, as
  // in RuntimeContext::ParallelFor.
  void Run(RuntimeContext& rt, double cost, Body body) const;

 private:
  int operands_;
  int64_t size_;
  Shape shape_;
  std::array<Shape, 4> strides_;
};

// Says where the elements of a view lie within a tensor: the stride of each axis, and the offset of
// the first element.
struct Layout {
  Shape strides;
  int64_t offset = 0;
};

// Copies a view of that shape from one tensor to another. The caller must have checked the bounds.
// Throws if the types differ or are packed, or if `to` is read-only.
ONNX_LIGHT_KERNELS_API void CopyStrided(RuntimeContext& rt, const Shape& shape, const Tensor& from,
                                        const Layout& from_layout, Tensor& to,
                                        const Layout& to_layout);

// Returns a view of `x` as a tensor without gaps. The caller must have checked the bounds. This
// function and the next two take every element type, and the result may share the elements of `x`
// if none has to move.
ONNX_LIGHT_KERNELS_API Tensor Compacted(RuntimeContext& rt, const Tensor& x, const Shape& shape,
                                        const Layout& layout);
// Returns `x` with its axes permuted, as Transpose does. Throws unless `perm` is a permutation of
// the axes.
ONNX_LIGHT_KERNELS_API Tensor Transposed(RuntimeContext& rt, const Tensor& x, const Shape& perm);
// Returns `x` broadcast to the shape. Throws if it does not broadcast.
ONNX_LIGHT_KERNELS_API Tensor Expanded(RuntimeContext& rt, const Tensor& x, const Shape& shape);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
