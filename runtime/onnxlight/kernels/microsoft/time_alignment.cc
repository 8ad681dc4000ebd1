// The two operators with which Whisper's word timestamps are exported.
#include <algorithm>
#include <cmath>
#include <vector>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The windows along an axis, with their elements on a new last axis.
class UnfoldTensor final : public KernelBase {
 public:
  explicit UnfoldTensor(Attributes& attrs)
      : axis_(attrs.Int("dim", -1)), size_(attrs.Int("size")), step_(attrs.Int("step", 1)) {
    Require(size_ > 0 && step_ > 0, {"size and step must be positive"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const int64_t length = x.dim(axis);
    Require(size_ <= length, {"size is ", size_, ", and the axis has length ", length});
    Shape shape = x.shape();
    Shape strides = StridesOf(shape);
    shape[axis] = (length - size_) / step_ + 1;
    shape.push_back(size_);
    strides.push_back(strides[axis]);
    strides[axis] *= std::min(step_, length);
    rt.SetOutput(0, Compacted(rt, x, shape, {strides}));
  }

 private:
  int64_t axis_;
  int64_t size_;
  int64_t step_;
};

enum class WarpStep : uint8_t { kDiagonal, kDown, kRight };

// For each cell, the step by which the cheapest path reaches it. As in Whisper, any tie for the
// cheapest is a step to the right.
Tensor CheapestSteps(RuntimeContext& rt, const float* costs, int64_t rows, int64_t columns) {
  Tensor steps = rt.Allocate(kUint8, {rows, columns});
  // The totals of one row, after a column that no path may use.
  Tensor scratch = rt.Allocate(kFloat, {columns + 1});
  const std::span<float> totals = scratch.MutableValues<float>();
  std::ranges::fill(totals, INFINITY);
  auto* out = steps.MutableData<uint8_t>();
  for (int64_t row = 0; row < rows; ++row) {
    float diagonal = row == 0 ? 0 : INFINITY;
    for (int64_t column = 0; column < columns; ++column) {
      const float above = totals[column + 1];
      const float left = totals[column];
      std::pair best(left, WarpStep::kRight);
      if (diagonal < above && diagonal < left) best = {diagonal, WarpStep::kDiagonal};
      if (above < diagonal && above < left) best = {above, WarpStep::kDown};
      totals[column + 1] = best.first + *costs++;
      *out++ = static_cast<uint8_t>(best.second);
      diagonal = above;
    }
  }
  return steps;
}

void DynamicTimeWarping(RuntimeContext& rt) {
  const Tensor& costs = rt.Input(0);
  RequireType(costs, kFloat, "the input");
  if (costs.rank() != 3 || costs.dim(0) != 1) RequireRank(costs, 2, "the input");
  Require(!costs.empty(), {"the input is empty"});
  const int64_t columns = costs.dim(-1);
  const Tensor steps = CheapestSteps(rt, costs.Data<float>(), costs.dim(-2), columns);
  std::vector<int32_t> path_rows;
  std::vector<int32_t> path_columns;
  for (int64_t row = costs.dim(-2) - 1, column = columns - 1; row >= 0 && column >= 0;) {
    path_rows.push_back(static_cast<int32_t>(row));
    path_columns.push_back(static_cast<int32_t>(column));
    const auto step = static_cast<WarpStep>(steps.Data<uint8_t>()[row * columns + column]);
    if (step != WarpStep::kRight) --row;
    if (step != WarpStep::kDown) --column;
  }
  auto* out = rt.Output<int32_t>(0, {2, std::ssize(path_rows)});
  out = std::reverse_copy(path_rows.begin(), path_rows.end(), out);
  std::reverse_copy(path_columns.begin(), path_columns.end(), out);
}

}  // namespace

void RegisterTimeAlignment() {
  Register("com.microsoft:DynamicTimeWarping", {1, 1}, DynamicTimeWarping);
  Register<UnfoldTensor>("com.microsoft:UnfoldTensor", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
