#include "onnxlight/cpu/attention/view.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include "onnxlight/cpu/support/halves.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using onnx_kernels::Require;

View::View(const Tensor& tensor) : storage_(tensor), type_(tensor.type()), shape_(tensor.shape()) {
  Require(!tensor.empty(), {"a tensor is empty"});
  parts_.reserve(shape_.size());
  int64_t stride = tensor.size();
  for (int axis = 0; axis < rank(); ++axis) {
    stride /= shape_[axis];
    if (shape_[axis] != 1) parts_.push_back({axis, shape_[axis], stride});
  }
}

View View::Of(const Value& value) {
  const auto* viewed = dynamic_cast<const ViewedTensor*>(value.deferred());
  return viewed != nullptr && !viewed->is_compacted() ? viewed->view() : View(value.tensor());
}

View View::Transposed(const Shape& perm) const {
  View result = *this;
  if (perm.empty()) return result;
  Require(perm.rank() == rank(), {"a permutation has another rank than its tensor"});
  const Shape axes = onnx_kernels::Axes(perm, rank());
  result.parts_.clear();
  for (int axis = 0; axis < rank(); ++axis) {
    result.shape_[axis] = shape_[axes[axis]];
    for (const SubAxis& part : parts_) {
      if (part.axis == axes[axis]) result.parts_.push_back({axis, part.size, part.stride});
    }
  }
  return result;
}

View View::Expanded(const Shape& shape) const {
  const int added = shape.rank() - rank();
  Require(added >= 0 && shape.ElementCount() > 0, {"a tensor does not broadcast"});
  View result = *this;
  result.shape_ = shape;
  result.parts_.clear();
  auto part = parts_.begin();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t own = axis < added ? 1 : shape_[axis - added];
    Require(own == 1 || own == shape[axis], {"a tensor does not broadcast"});
    if (own != shape[axis]) result.parts_.push_back({axis, shape[axis], 0});
    for (; part != parts_.end() && part->axis == axis - added; ++part) {
      result.parts_.push_back({axis, part->size, part->stride});
    }
  }
  return result;
}

View View::Reshaped(RuntimeContext& rt, const Shape& shape) const {
  Require(shape.ElementCount() == shape_.ElementCount(), {"a shape has another size"});
  View result = *this;
  result.shape_ = shape;
  result.parts_.clear();
  std::vector<SubAxis> walk = Merged();
  auto next = walk.begin();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (int64_t left = shape[axis]; left > 1;) {
      const int64_t size = std::min(left, next->size);
      if (std::max(left, next->size) % size != 0) return Compacted(rt).Reshaped(rt, shape);
      next->size /= size;
      result.parts_.push_back({axis, size, next->stride * next->size});
      left /= size;
      if (next->size == 1) ++next;
    }
  }
  return result;
}

View View::Sliced(RuntimeContext& rt, int axis, int64_t first, int64_t count) const {
  if (count == shape_[axis]) return *this;
  if (PartsOf(axis) > 1) return Compacted(rt).Sliced(rt, axis, first, count);
  View result = *this;
  const auto part = std::ranges::find(result.parts_, axis, &SubAxis::axis);
  result.offset_ += first * part->stride;
  result.shape_[axis] = part->size = count;
  if (count == 1) result.parts_.erase(part);
  return result;
}

View View::Repeated(int axis, int64_t times) const {
  View result = *this;
  if (times == 1) return result;
  const auto is_later = [&](const SubAxis& part) { return part.axis > axis; };
  result.parts_.insert(std::ranges::find_if(result.parts_, is_later), {axis, times, 0});
  result.shape_[axis] *= times;
  return result;
}

View View::Widened() const {
  View result = *this;
  result.type_ = kFloat;
  return result;
}

View View::Compacted(RuntimeContext& rt) const {
  View result(rt.Allocate(type_, shape_));
  CopyTo(&rt, result);
  return result;
}

Matrices View::AsMatrices(RuntimeContext& rt, Columns columns) const {
  Matrices matrices{storage_, offset_, {}};
  for (const SubAxis& part : parts_) {
    if (part.axis < rank() - 2) matrices.batch.push_back(part);
    if (part.axis == rank() - 2) matrices.row_stride = part.stride;
    if (part.axis == rank() - 1) matrices.column_stride = part.stride;
  }
  const bool has_fitting_columns =
      matrices.column_stride == 1 || (columns == kMayRepeat && matrices.column_stride == 0) ||
      (columns == kMayTranspose && matrices.row_stride == 1 && storage_.type() == kFloat);
  if (has_fitting_columns && PartsOf(rank() - 2) <= 1 && PartsOf(rank() - 1) <= 1) return matrices;
  return Compacted(rt).AsMatrices(rt);
}

void View::CopyTo(RuntimeContext* rt, const View& to) const {
  const int64_t length = std::gcd(CompactLength(), to.CompactLength());
  const int64_t count = shape_.ElementCount() / length;
  const int64_t from_bytes = BitsOf(storage_.type()) / 8;
  const int64_t to_bytes = BitsOf(to.storage_.type()) / 8;
  const char* source = static_cast<const char*>(storage_.bytes()) + offset_ * from_bytes;
  char* target = static_cast<char*>(Tensor(to.storage_).mutable_bytes()) + to.offset_ * to_bytes;
  const auto copy = [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * length; first < end * length; first += length) {
      const void* in = source + OffsetAlong(parts_, first) * from_bytes;
      void* out = target + OffsetAlong(to.parts_, first) * to_bytes;
      if (from_bytes == to_bytes) {
        std::memcpy(out, in, static_cast<size_t>(length * to_bytes));
      } else {
        WidenHalves(static_cast<const Float16*>(in), static_cast<float*>(out), length);
      }
    }
  };
  if (rt == nullptr) return copy(0, count);
  rt->ParallelFor(count, static_cast<double>(length) / 2 + 20, copy);
}

Value View::ToValue(RuntimeContext& rt) const {
  if (is_compact()) return storage_.Part(offset_, shape_);
  return Value::Deferred(std::make_shared<ViewedTensor>(rt, *this));
}

std::vector<SubAxis> View::Merged() const {
  std::vector<SubAxis> merged;
  merged.reserve(parts_.size());
  for (const SubAxis& part : parts_) {
    if (!merged.empty() && merged.back().stride == part.size * part.stride) {
      merged.back().size *= part.size;
      merged.back().stride = part.stride;
    } else {
      merged.push_back(part);
    }
  }
  return merged;
}

int64_t View::CompactLength() const {
  int64_t length = 1;
  for (auto part = parts_.rbegin(); part != parts_.rend() && part->stride == length; ++part) {
    length *= part->size;
  }
  return length;
}

bool View::is_compact() const {
  return type_ == storage_.type() && CompactLength() == shape_.ElementCount();
}

int64_t View::PartsOf(int axis) const { return std::ranges::count(parts_, axis, &SubAxis::axis); }

ViewedTensor::ViewedTensor(RuntimeContext& rt, View view)
    : DeferredTensor(rt, view.type(), view.shape()), view_(std::move(view)) {}

Tensor ViewedTensor::MakeCompact() {
  Tensor compact = Allocate();
  view_.CopyTo(nullptr, View(compact));
  return compact;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
