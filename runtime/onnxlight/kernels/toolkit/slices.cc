#include "onnxlight/kernels/toolkit/slices.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/kernels/toolkit/strided.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <class T>
void CopyRows(const T* block, const int64_t* rows, int64_t count, int64_t width, T* out) {
  if (width == 1) {
    for (int64_t i = 0; i < count; ++i) out[i] = block[rows[i]];
  } else {
    for (int64_t i = 0; i < count; ++i)
      std::copy_n(block + rows[i] * width, width, out + i * width);
  }
}

bool AgreeOutside(const Shape& a, const Shape& b, int axis) {
  if (a.rank() != b.rank()) return false;
  for (int i = 0; i < a.rank(); ++i) {
    if (i != axis && a[i] != b[i]) return false;
  }
  return true;
}

Shape JoinedShape(int64_t count, utils::FunctionRef<const Tensor&(int64_t)> part,
                  const Tensor& model, int axis, bool stack) {
  int64_t length = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Tensor& x = part(i);
    const bool fits = AgreeOutside(x.shape(), model.shape(), stack ? -1 : axis);
    // PyTorch concatenates an empty tensor of any shape, and exports that as it is.
    const bool is_void = !stack && x.empty() && !model.empty();
    if (x.type() != model.type() || !(fits || is_void)) {
      Fail({"cannot join ", x.Describe(), " to ", model.Describe(), " along axis ", axis});
    }
    if (fits) length = CheckedAdd(length, stack ? 1 : x.dim(axis));
  }
  Shape shape = model.shape();
  if (stack) shape.insert(axis, 0);
  shape[axis] = length;
  return shape;
}

// A band of rows at a time, so that each line of the result is fetched once. Returns false, having
// done nothing, where parts are too narrow for that to pay.
bool JoinInBands(RuntimeContext& rt, int64_t count, utils::FunctionRef<const Tensor&(int64_t)> part,
                 int64_t rows, Tensor& y) {
  constexpr int64_t kLeastWidth = 32;
  constexpr int64_t kBandBytes = 8192;
  const auto row_bytes = static_cast<int64_t>(y.byte_size()) / rows;
  if (rows == 1 || y.type() == kString || BitsOf(part(0).type()) < 8 ||
      row_bytes < kLeastWidth * count) {
    return false;
  }
  std::vector<std::span<const char>> first_rows;
  for (int64_t i = 0; i < count; ++i) {
    const Tensor& x = part(i);
    if (!x.empty())
      first_rows.emplace_back(static_cast<const char*>(x.bytes()), x.byte_size() / rows);
  }
  const int64_t band = std::max<int64_t>(kBandBytes / row_bytes, 1);
  char* const result = static_cast<char*>(y.mutable_bytes());
  rt.ParallelFor(rows, static_cast<double>(row_bytes) / 16, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += band) {
      char* column = result;
      for (const std::span<const char> first : first_rows) {
        for (int64_t row = begin; row < std::min(end, begin + band); ++row) {
          std::copy_n(first.data() + row * std::ssize(first), first.size(),
                      column + row * row_bytes);
        }
        column += first.size();
      }
    }
  });
  return true;
}

}  // namespace

Tensor ComplexAsPairs(const Tensor& x) {
  if (!IsComplex(x.type())) return x;
  Shape shape = x.shape();
  shape.push_back(2);
  return Tensor::Borrow(x.type() == kComplex64 ? kFloat : kDouble, shape, x.bytes());
}

Shape FirstAxes(int64_t count) {
  Shape axes = Shape::Filled(count, 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Tensor Filled(RuntimeContext& rt, const Shape& shape, const Tensor& value) {
  const Tensor from = Unpacked(rt, value);
  Tensor y = rt.Allocate(from.type(), shape);
  DispatchWidth(y.type(), [&]<class T>() {
    const T element = *static_cast<const T*>(from.bytes());
    std::fill_n(static_cast<T*>(y.mutable_bytes()), y.size(), element);
  });
  return Packed(rt, y, value.type());
}

Tensor SliceAlong(RuntimeContext& rt, const Tensor& x, int axis, int64_t start, int64_t length) {
  Shape shape = x.shape();
  shape[axis] = length;
  if (x.empty() || length == 0) return rt.Allocate(x.type(), shape);
  const Shape strides = StridesOf(x.shape());
  return Compacted(rt, x, shape, {strides, start * strides[axis]});
}

Tensor TakeAlong(RuntimeContext& rt, const Tensor& x, int axis, std::span<const int64_t> picks) {
  Shape shape = x.shape();
  shape[axis] = std::ssize(picks);
  return TakeRows(rt, x, shape.Product(0, axis), picks, shape);
}

Tensor TakeRows(RuntimeContext& rt, const Tensor& x, int64_t blocks, std::span<const int64_t> rows,
                const Shape& shape) {
  if (BitsOf(x.type()) < 8) {
    return Packed(rt, TakeRows(rt, Unpacked(rt, x), blocks, rows, shape), x.type());
  }
  Tensor y = rt.Allocate(x.type(), shape);
  if (y.empty()) return y;
  const int64_t count = std::ssize(rows);
  const int64_t width = y.size() / (blocks * count);
  const int64_t block_size = x.size() / blocks;
  DispatchWidth(x.type(), [&]<class T>() {
    const T* in = static_cast<const T*>(x.bytes());
    T* out = static_cast<T*>(y.mutable_bytes());
    rt.ParallelFor(blocks * count, static_cast<double>(width), [&](int64_t begin, int64_t end) {
      int64_t first = begin % count;
      for (int64_t block = begin / count; begin < end; ++block, first = 0) {
        const int64_t run = std::min(count - first, end - begin);
        CopyRows(in + block * block_size, rows.data() + first, run, width, out + begin * width);
        begin += run;
      }
    });
  });
  return y;
}

void RequirePartition(const Shape& lengths, int64_t total) {
  int64_t sum = 0;
  for (const int64_t length : lengths) {
    Require(length >= 0, {"split holds the negative length ", length});
    sum = CheckedAdd(sum, length);
  }
  Require(sum == total, {"split adds up to ", sum, ", but the axis has length ", total});
}

Tensor Joined(RuntimeContext& rt, int64_t count, utils::FunctionRef<const Tensor&(int64_t)> part,
              int64_t axis, bool stack) {
  Require(count > 0, {"there is no tensor to join"});
  const Tensor* model = &part(0);
  for (int64_t i = 1; i < count && model->empty(); ++i) {
    if (!part(i).empty()) model = &part(i);
  }
  const int along = Axis(axis, model->rank() + (stack ? 1 : 0));
  const Shape shape = JoinedShape(count, part, *model, along, stack);
  if (shape.ElementCount() == model->size()) return model->Reshaped(shape);

  Tensor y = rt.Allocate(BitsOf(model->type()) < 8 ? kUint8 : model->type(), shape);
  const int64_t rows = shape.Product(0, along);
  if (JoinInBands(rt, count, part, rows, y)) return y;
  const int64_t row_size = y.size() / rows;
  int64_t column = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (part(i).empty()) continue;
    const Tensor x = Unpacked(rt, part(i));
    const int64_t width = x.size() / rows;
    if (rows == 1) {
      CopyElements(x, 0, y, column, width);
    } else {
      CopyStrided(rt, {rows, width}, x, {{width, 1}}, y, {{row_size, 1}, column});
    }
    column += width;
  }
  return Packed(rt, y, model->type());
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
