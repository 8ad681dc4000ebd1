#include "onnxlight/kernels/toolkit/strided.h"

#include <algorithm>
#include <cstring>

#include "onnxlight/kernels/toolkit/arguments.h"
#include "onnxlight/kernels/toolkit/convert.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Has no alignment, and its chars may alias elements of any type.
template <size_t kSize>
struct Bytes {
  char bytes[kSize];
};

template <class T>
void CopyRuns(RuntimeContext& rt, const StridedLoop& loop, const Tensor& from, int64_t from_offset,
              Tensor& to, int64_t to_offset) {
  const T* source = static_cast<const T*>(from.bytes()) + from_offset;
  T* target = static_cast<T*>(to.mutable_bytes()) + to_offset;
  const int64_t in_step = loop.step(0);
  const int64_t out_step = loop.step(1);
  loop.Run(rt, in_step == 1 ? 0.25 : 1, [&](const StridedLoop::Offsets& at, int64_t count) {
    const T* in = source + at[0];
    T* out = target + at[1];
    if (in_step == 1 && out_step == 1) {
      std::copy_n(in, count, out);
    } else if (in_step == 0 && out_step == 1) {
      std::fill_n(out, count, T(*in));
    } else {
      for (int64_t index = 0; index < count; ++index) out[index * out_step] = in[index * in_step];
    }
  });
}

bool IsCompact(const Shape& shape, const Shape& strides) {
  int64_t expected = 1;
  for (int axis = shape.rank(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
  }
  return true;
}

}  // namespace

Shape StridesOf(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank(); axis-- > 0;) {
    strides[axis] = stride;
    stride = CheckedMul(stride, shape[axis]);
  }
  return strides;
}

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  const Shape& shorter = a.rank() >= b.rank() ? b : a;
  int64_t* dim = result.end() - shorter.rank();
  for (const int64_t other : shorter) {
    if (*dim != other && *dim != 1 && other != 1) {
      Fail({"the shapes ", a.ToString(), " and ", b.ToString(), " do not broadcast"});
    }
    if (*dim == 1) *dim = other;
    ++dim;
  }
  return result;
}

Shape BroadcastStrides(const Shape& from, const Shape& to) {
  Shape strides = Shape::Filled(to.rank(), 0);
  int64_t stride = 1;
  for (int axis = from.rank(), place = to.rank(); axis-- > 0; stride *= from[axis]) {
    if (place-- == 0 || (from[axis] != 1 && from[axis] != to[place])) {
      Fail({"the shape ", from.ToString(), " does not broadcast to ", to.ToString()});
    }
    if (from[axis] != 1) strides[place] = stride;
  }
  return strides;
}

StridedLoop::StridedLoop(const Shape& shape, std::initializer_list<Shape> strides)
    : operands_(static_cast<int>(strides.size())), size_(shape.ElementCount()) {
  const Shape* given = strides.begin();
  for (int axis = 0; axis < shape.rank() && size_ != 0; ++axis) {
    if (shape[axis] == 1) continue;
    const int last = shape_.rank() - 1;
    bool merges = last >= 0;
    for (int k = 0; k < operands_ && merges; ++k) {
      merges = strides_[k][last] == given[k][axis] * shape[axis];
    }
    if (merges) {
      shape_[last] *= shape[axis];
      for (int k = 0; k < operands_; ++k) strides_[k][last] = given[k][axis];
    } else {
      shape_.push_back(shape[axis]);
      for (int k = 0; k < operands_; ++k) strides_[k].push_back(given[k][axis]);
    }
  }
  if (!shape_.empty()) return;
  shape_.push_back(size_);
  for (int k = 0; k < operands_; ++k) strides_[k].push_back(1);
}

void StridedLoop::Run(int64_t begin, int64_t end, Body body) const {
  if (begin >= end) return;
  // Each axis that is left has at least two entries, so a shape's limit allows no more than these.
  constexpr int kMostAxes = 60;
  const int last = shape_.rank() - 1;
  const int64_t* dims = shape_.data();
  int64_t position[kMostAxes];
  Offsets strides[kMostAxes];
  Offsets at{};
  const auto move = [&](int axis, int64_t steps) {
    position[axis] += steps;
    for (size_t k = 0; k < at.size(); ++k) at[k] += steps * strides[axis][k];
  };
  int64_t rest = begin;
  for (int axis = last; axis >= 0; --axis) {
    strides[axis] = {};
    for (int k = 0; k < operands_; ++k) strides[axis][k] = strides_[k][axis];
    position[axis] = 0;
    if (rest == 0) continue;
    move(axis, rest % dims[axis]);
    rest /= dims[axis];
  }
  while (true) {
    const int64_t count = std::min(end - begin, dims[last] - position[last]);
    body(at, count);
    if ((begin += count) == end) return;
    if (position[last] != 0) move(last, -position[last]);
    int axis = last - 1;
    for (; position[axis] + 1 == dims[axis]; --axis) move(axis, -position[axis]);
    move(axis, 1);
  }
}

void StridedLoop::Run(RuntimeContext& rt, double cost, Body body) const {
  rt.ParallelFor(size_, cost, [&](int64_t begin, int64_t end) { Run(begin, end, body); });
}

void CopyStrided(RuntimeContext& rt, const Shape& shape, const Tensor& from,
                 const Layout& from_layout, Tensor& to, const Layout& to_layout) {
  RequireType(from, to.type(), "an input");
  const StridedLoop loop(shape, {from_layout.strides, to_layout.strides});
  if (loop.size() == 0) return;
  const auto copy = [&] {
    if (from.type() == kString) return CopyRuns<std::string>;
    switch (BitsOf(from.type())) {
      case 8:
        return CopyRuns<Bytes<1>>;
      case 16:
        return CopyRuns<Bytes<2>>;
      case 32:
        return CopyRuns<Bytes<4>>;
      case 64:
        return CopyRuns<Bytes<8>>;
      case 128:
        return CopyRuns<Bytes<16>>;
      default:
        FailType(from.type());
    }
  }();
  copy(rt, loop, from, from_layout.offset, to, to_layout.offset);
}

Tensor Compacted(RuntimeContext& rt, const Tensor& x, const Shape& shape, const Layout& layout) {
  const int64_t size = shape.ElementCount();
  if (size == 0) return rt.Allocate(x.type(), shape);
  // A small part is copied, or it would keep a large buffer alive.
  if (size >= x.size() / 4 && (size == x.size() || BitsOf(x.type()) >= 8) &&
      IsCompact(shape, layout.strides)) {
    return x.Part(layout.offset, shape);
  }
  const Tensor source = Unpacked(rt, x);
  Tensor result = rt.Allocate(source.type(), shape);
  CopyStrided(rt, shape, source, layout, result, {StridesOf(shape)});
  return Packed(rt, result, x.type());
}

Tensor Transposed(RuntimeContext& rt, const Tensor& x, const Shape& perm) {
  if (perm.rank() != x.rank()) Fail({"perm ", perm.ToString(), " does not have rank ", x.rank()});
  const Shape strides = StridesOf(x.shape());
  Shape shape;
  Layout layout;
  for (const int64_t axis : Axes(perm, x.rank())) {
    shape.push_back(x.dim(axis));
    layout.strides.push_back(strides[axis]);
  }
  return Compacted(rt, x, shape, layout);
}

Tensor Expanded(RuntimeContext& rt, const Tensor& x, const Shape& shape) {
  return Compacted(rt, x, shape, {BroadcastStrides(x.shape(), shape)});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
