#include "onnxlight/kernels/indexing/indices.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

Tensor AsInt64(RuntimeContext& rt, const Tensor& indices) {
  if (indices.type() != kInt32) RequireType(indices, kInt64, "indices");
  return Convert(rt, indices, kInt64);
}

int64_t Position(int64_t index, int64_t length) {
  if (index < -length || index >= length) {
    Fail({"index ", index, " is outside [", -length, ", ", length - 1, "]"});
  }
  return index < 0 ? index + length : index;
}

}  // namespace

Tensor AxisPositions(RuntimeContext& rt, const Tensor& indices, int64_t length) {
  Tensor wide = AsInt64(rt, indices);
  const auto given = wide.Values<int64_t>();
  if (std::all_of(given.begin(), given.end(), [&](int64_t i) { return i >= 0 && i < length; })) {
    return wide;
  }
  Tensor positions = rt.Allocate(kInt64, wide.shape());
  std::transform(given.begin(), given.end(), positions.MutableData<int64_t>(),
                 [&](int64_t index) { return Position(index, length); });
  return positions;
}

Tensor ElementPositions(RuntimeContext& rt, const Shape& data, const Tensor& indices, int axis) {
  RequireRank(indices, data.rank(), "indices");
  for (int i = 0; i < data.rank(); ++i) {
    Require(i == axis || indices.dim(i) <= data[i], {"indices is longer than data on axis ", i});
  }
  const Tensor along = AxisPositions(rt, indices, data[axis]);
  Tensor positions = rt.Allocate(kInt64, indices.shape());
  if (positions.empty()) return positions;
  Shape strides = StridesOf(data);
  const int64_t axis_stride = std::exchange(strides[axis], 0);
  const auto* in = along.Data<int64_t>();
  auto* out = positions.MutableData<int64_t>();
  const StridedLoop loop(indices.shape(), {StridesOf(indices.shape()), strides});
  loop.Run(rt, 2, [&, step = loop.step(1)](const StridedLoop::Offsets& at, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      out[at[0] + i] = at[1] + i * step + in[at[0] + i] * axis_stride;
    }
  });
  return positions;
}

AddressedSlices TuplePositions(RuntimeContext& rt, const Shape& data, const Tensor& indices,
                               int64_t batch_dims) {
  Require(indices.rank() > 0 && data.rank() > 0, {"neither data nor indices may be a scalar"});
  Require(batch_dims >= 0 && batch_dims < std::min(indices.rank(), data.rank()),
          {"batch_dims is ", batch_dims, ", but must be from 0 to below the rank of both inputs"});
  Require(data.Slice(0, batch_dims) == indices.shape().Slice(0, batch_dims),
          {"data and indices differ in their batch dimensions"});
  const int64_t depth = indices.dim(-1);
  Require(depth <= data.rank() - batch_dims,
          {"a tuple of ", depth, " indices is too long for ", data.rank() - batch_dims, " axes"});
  const Tensor wide = AsInt64(rt, indices);
  Shape shape = indices.shape().Slice(0, indices.rank() - 1);
  const int64_t count = shape.Product(0, shape.rank());
  const int64_t per_batch = shape.Product(batch_dims, shape.rank());
  shape.append(data.Slice(batch_dims + depth, data.rank()));
  // Empty tuples may be countless, with nothing to check or move.
  if (depth == 0 && shape.ElementCount() == 0) return {rt.Allocate(kInt64, {0}), shape};

  Tensor rows = rt.Allocate(kInt64, {count});
  const auto* in = wide.Data<int64_t>();
  const int64_t* lengths = data.data() + batch_dims;
  auto* out = rows.MutableData<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    int64_t row = batch_dims == 0 ? 0 : i / per_batch;
    for (int64_t k = 0; k < depth; ++k) row = row * lengths[k] + Position(*in++, lengths[k]);
    out[i] = row;
  }
  return {rows, shape};
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
