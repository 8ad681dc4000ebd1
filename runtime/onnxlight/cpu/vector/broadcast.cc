#include "onnxlight/cpu/vector/broadcast.h"

#include <algorithm>

#include "onnxlight/kernels/toolkit/strided.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace onnx_kernels;

Broadcast::Broadcast(const Shape& a, const Shape& b)
    : shape_(BroadcastShapes(a, b)), size_(shape_.ElementCount()) {
  int64_t a_size = 1;
  int64_t b_size = 1;
  for (int back = 1; back <= shape_.rank() && size_ != 0; ++back) {
    const int64_t size = shape_.end()[-back];
    if (size == 1) continue;
    const bool a_moves = back <= a.rank() && a.end()[-back] != 1;
    const bool b_moves = back <= b.rank() && b.end()[-back] != 1;
    Axis* inner = axis_count_ != 0 ? &axes_[axis_count_ - 1] : nullptr;
    if (inner != nullptr && (inner->a_stride != 0) == a_moves &&
        (inner->b_stride != 0) == b_moves) {
      inner->size *= size;
    } else {
      axes_[axis_count_++] = {size, a_moves ? a_size : 0, b_moves ? b_size : 0};
    }
    if (a_moves) a_size *= size;
    if (b_moves) b_size *= size;
  }
  while (axis_count_ < 2) axes_[axis_count_++] = {1, 1, 1};
}

void Broadcast::Run(RuntimeContext& rt, utils::FunctionRef<void(const Block&)> work) const {
  const Axis& along = axes_[0];
  const Axis& down = axes_[1];
  const auto visit = [&](int64_t begin, int64_t end) {
    while (begin < end) {
      Block block{{0, down.a_stride, along.a_stride != 0},
                  {0, down.b_stride, along.b_stride != 0},
                  begin,
                  1,
                  along.size};
      int64_t position[2] = {};
      int64_t rest = begin;
      for (int i = 0; rest != 0; rest /= axes_[i++].size) {
        const int64_t index = rest % axes_[i].size;
        block.a.first += index * axes_[i].a_stride;
        block.b.first += index * axes_[i].b_stride;
        if (i < 2) position[i] = index;
      }
      if (position[0] != 0 || end - begin <= along.size) {
        block.length = std::min(along.size - position[0], end - begin);
      } else {
        block.rows = std::min(down.size - position[1], (end - begin) / along.size);
      }
      work(block);
      begin += block.rows * block.length;
    }
  };
  if (size_ < 1 << 15) return visit(0, size_);
  rt.ParallelFor(size_, 0.4, visit);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
