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

// Its steps count bytes.
struct CopyAxis {
  int64_t size;
  int64_t from;
  int64_t to;
};

template <class T>
void CopyMatrix(const char* from, char* to, CopyAxis rows, CopyAxis columns) {
  // A loop over fewer elements costs more than they do.
  constexpr int64_t kShort = 8;
  // The lines of a tile stay in the cache from one row to the next.
  constexpr int64_t kTile = 64;
  constexpr auto kSize = static_cast<int64_t>(sizeof(T));
  if (columns.size < kShort && rows.size > columns.size) std::swap(rows, columns);
  if (columns.to == kSize && (columns.from == kSize || columns.from == 0)) {
    for (int64_t row = 0; row < rows.size; ++row) {
      const T* in = reinterpret_cast<const T*>(from + row * rows.from);
      T* out = reinterpret_cast<T*>(to + row * rows.to);
      if (columns.from == 0) {
        std::fill_n(out, columns.size, T(*in));
      } else {
        std::copy_n(in, columns.size, out);
      }
    }
    return;
  }
  for (int64_t first = 0; first < columns.size; first += kTile) {
    const int64_t count = std::min(kTile, columns.size - first);
    for (int64_t row = 0; row < rows.size; ++row) {
      const char* in = from + row * rows.from + first * columns.from;
      char* out = to + row * rows.to + first * columns.to;
      ONNX_LIGHT_UNROLL(4)
      for (int64_t i = 0; i < count; ++i) {
        *reinterpret_cast<T*>(out + i * columns.to) =
            *reinterpret_cast<const T*>(in + i * columns.from);
      }
    }
  }
}

using MatrixCopier = void (*)(const char*, char*, CopyAxis, CopyAxis);

// Null if no type has that size.
MatrixCopier CopierOfBytes(int64_t size) {
  switch (size) {
    case 1:
      return CopyMatrix<Bytes<1>>;
    case 2:
      return CopyMatrix<Bytes<2>>;
    case 4:
      return CopyMatrix<Bytes<4>>;
    case 8:
      return CopyMatrix<Bytes<8>>;
    case 16:
      return CopyMatrix<Bytes<16>>;
    default:
      return nullptr;
  }
}

// The axes of a copy that is not empty, outermost first, with neighbours merged where both sides
// allow.
struct CopyAxes {
  CopyAxes(const Shape& shape, const Shape& from, const Shape& to, int64_t element_size) {
    for (int i = 0; i < shape.rank(); ++i) {
      if (shape[i] == 1) continue;
      CopyAxis axis{shape[i], from[i] * element_size, to[i] * element_size};
      if (count != 0 && last().from == axis.from * axis.size && last().to == axis.to * axis.size) {
        axis.size *= list[--count].size;
      }
      list[count++] = axis;
    }
  }

  CopyAxis& last() { return list[count - 1]; }
  CopyAxis TakeLast() { return count != 0 ? list[--count] : CopyAxis{1, 0, 0}; }

  CopyAxis list[60];  // Each has at least two entries, so the limit on a shape allows no more.
  int count = 0;
};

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
  if (shape.ElementCount() == 0) return;
  if (BitsOf(from.type()) < 8) FailType(from.type());
  int64_t size = BitsOf(from.type()) / 8;
  const char* source = static_cast<const char*>(from.bytes()) + from_layout.offset * size;
  char* target = static_cast<char*>(to.mutable_bytes()) + to_layout.offset * size;
  CopyAxes axes(shape, from_layout.strides, to_layout.strides, size);
  const bool is_text = from.type() == kString;
  // A short run moves as one element.
  if (!is_text && axes.count != 0 && axes.last().from == size && axes.last().to == size &&
      CopierOfBytes(axes.last().size * size) != nullptr) {
    size *= axes.TakeLast().size;
  }
  const MatrixCopier copy = is_text ? CopyMatrix<std::string> : CopierOfBytes(size);
  if (copy == nullptr) FailType(from.type());
  // A single axis is left to the threads.
  const CopyAxis columns = axes.count > 1 ? axes.TakeLast() : CopyAxis{1, 0, 0};
  // The rows of a matrix are those that lie side by side in the input, if any do.
  CopyAxis* const end = axes.list + axes.count;
  CopyAxis* const compact = std::ranges::find(axes.list, end, size, &CopyAxis::from);
  if (compact != end && columns.from > size) std::rotate(compact, compact + 1, end);

  Shape sizes;
  Shape from_steps;
  Shape to_steps;
  for (const CopyAxis& axis : std::span(axes.list, end)) {
    sizes.push_back(axis.size);
    from_steps.push_back(axis.from);
    to_steps.push_back(axis.to);
  }
  const StridedLoop rows(sizes, {from_steps, to_steps});
  const bool moves_runs = (columns.size > 1 ? columns.from : rows.step(0)) == size;
  const double cost = static_cast<double>(columns.size) * (moves_runs ? 0.25 : 1);
  rows.Run(rt, cost, [&](const StridedLoop::Offsets& at, int64_t count) {
    copy(source + at[0], target + at[1], {count, rows.step(0), rows.step(1)}, columns);
  });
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
