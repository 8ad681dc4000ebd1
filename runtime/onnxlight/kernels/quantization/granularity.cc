#include "onnxlight/kernels/quantization/granularity.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

Granularity::Granularity(const Tensor& x, const Tensor& scale, const Tensor* zero, int64_t axis,
                         int64_t block_size)
    : Granularity(x) {
  Require(block_size >= 0, {"block_size is ", block_size, ", and must not be negative"});
  if (scale.size() == 1 && (block_size == 0 || scale.rank() == 0)) {
    if (zero != nullptr) RequireSize(*zero, 1, "the zero point");
    return;
  }
  const int along = Axis(axis, x.rank());
  const AroundAxis around(x.shape(), along);
  length_ = around.length;
  inner_ = around.inner;
  block_size_ = block_size;
  Shape shape{length_};
  if (block_size > 0) {
    shape = x.shape();
    shape[along] = CeilDiv(length_, block_size);
  }
  RequireShape(scale, shape, "the scale");
  if (zero != nullptr) RequireShape(*zero, shape, "the zero point");
}

void Granularity::ForEachRun(RuntimeContext& rt, Body body) const {
  if (size_ == 0) return;
  const int64_t blocks = block_size_ > 0 ? CeilDiv(length_, block_size_) : 0;
  const bool shared = (block_size_ > 0) == (inner_ == 1);
  rt.ParallelFor(size_, 4, [&](int64_t begin, int64_t end) {
    for (int64_t element = begin; element < end;) {
      const int64_t inner = element % inner_;
      const int64_t index = element / inner_ % length_;
      int64_t parameter = index;
      int64_t count = inner_ == 1 ? length_ - index : inner_ - inner;
      if (block_size_ > 0) {
        parameter = (element / inner_ / length_ * blocks + index / block_size_) * inner_ + inner;
        if (inner_ == 1) count = std::min(count, block_size_ - index % block_size_);
      }
      count = std::min(count, end - element);
      body(element, parameter, count, shared);
      element += count;
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
