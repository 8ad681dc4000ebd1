#include "onnxlight/kernels/normalization/rows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

RowOrder::RowOrder(const Shape& shape, const Shape& axes) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!std::binary_search(axes.begin(), axes.end(), axis)) to_rows.push_back(axis);
  }
  to_rows.append(axes);
  for (const int64_t axis : axes) length *= shape[axis];
  from_rows = to_rows;
  for (int axis = 0; axis < shape.rank(); ++axis) from_rows[to_rows[axis]] = axis;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
