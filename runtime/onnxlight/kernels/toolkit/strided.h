// Broadcasting, and walks over tensors with strides. Strides and offsets count elements.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "onnxlight/core/element_copy.h"
#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

ONNX_LIGHT_KERNELS_API Shape StridesOf(const Shape& shape);
// By numpy's rule. Throws if the shapes do not fit together.
ONNX_LIGHT_KERNELS_API Shape BroadcastShapes(const Shape& a, const Shape& b);
// The strides that show a compact tensor of shape `from` as one of shape `to`. Throws if none do.
ONNX_LIGHT_KERNELS_API Shape BroadcastStrides(const Shape& from, const Shape& to);

// Walks a shape in row-major order for up to four operands, in runs that are as long as their
// strides allow. Only the loop over one run then needs to know the element type.
class ONNX_LIGHT_KERNELS_API StridedLoop {
 public:
  using Offsets = std::array<int64_t, 4>;
  using Body = utils::FunctionRef<void(const Offsets& offsets, int64_t count)>;

  StridedLoop(const Shape& shape, std::initializer_list<Shape> strides);

  // The stride of an operand within a run.
  int64_t step(int operand) const { return strides_[operand].back(); }
  int64_t size() const { return size_; }
  // Visits the elements from number `begin` up to `end`.
  void Run(int64_t begin, int64_t end, Body body) const;
  // Visits all, on several threads if it pays. `cost` is that of one element.
  void Run(RuntimeContext& rt, double cost, Body body) const;

 private:
  int operands_;
  int64_t size_;
  Shape shape_;
  std::array<Shape, 4> strides_;
};

struct Layout {
  Shape strides;
  int64_t offset = 0;
};

// Copies between tensors of one type whose elements are whole bytes, or strings. The caller has
// checked the bounds.
ONNX_LIGHT_KERNELS_API void CopyStrided(RuntimeContext& rt, const Shape& shape, const Tensor& from,
                                        const Layout& from_layout, Tensor& to,
                                        const Layout& to_layout);

// These three take every element type, and share the elements where none moves.
// The compact form of a view of `x`, whose bounds the caller has checked.
ONNX_LIGHT_KERNELS_API Tensor Compacted(RuntimeContext& rt, const Tensor& x, const Shape& shape,
                                        const Layout& layout);
ONNX_LIGHT_KERNELS_API Tensor Transposed(RuntimeContext& rt, const Tensor& x, const Shape& perm);
ONNX_LIGHT_KERNELS_API Tensor Expanded(RuntimeContext& rt, const Tensor& x, const Shape& shape);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
