// Tensors with strides. Attention reads through them, so that the slices, transposes and repeats
// which exporters put before it move nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxlight/core/deferred_tensor.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace core::runtime;

// An axis is one of these, or several, the outermost first, where a Reshape has merged axes.
struct SubAxis {
  int axis;
  int64_t size;    // At least 2.
  int64_t stride;  // In elements. 0 repeats.
};

// The place of number `index` in a walk over them.
inline int64_t OffsetAlong(const std::vector<SubAxis>& axes, int64_t index) {
  int64_t offset = 0;
  for (auto axis = axes.rbegin(); index != 0 && axis != axes.rend(); ++axis) {
    offset += index % axis->size * axis->stride;
    index /= axis->size;
  }
  return offset;
}

// The matrices in the last two axes of a view, numbered through the other axes.
struct Matrices {
  bool exists() const { return storage.type() != kUndefined; }
  int64_t OffsetOf(int64_t matrix) const { return offset + OffsetAlong(batch, matrix); }
  template <class T>
  const T* At(int64_t matrix) const {
    return storage.Data<T>() + OffsetOf(matrix);
  }

  Tensor storage;
  int64_t offset = 0;
  std::vector<SubAxis> batch;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// It is never empty. Members that take a context copy the elements if strides cannot do.
class View {
 public:
  explicit View(const Tensor& tensor);
  // Does not compact a ViewedTensor.
  static View Of(const Value& value);

  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }

  // These three throw for an argument that does not fit. An empty `perm` changes nothing.
  View Transposed(const Shape& perm) const;
  View Expanded(const Shape& shape) const;
  View Reshaped(RuntimeContext& rt, const Shape& shape) const;
  // The range lies within the axis.
  View Sliced(RuntimeContext& rt, int axis, int64_t first, int64_t count) const;
  // With each entry of the axis so many times in a row.
  View Repeated(int axis, int64_t times) const;
  // Of type float, whether its storage has that or float16.
  View Widened() const;
  View Compacted(RuntimeContext& rt) const;

  // The column stride is 1. These allow one of 0, or floats with a row stride of 1 instead.
  enum Columns : uint8_t { kCompact, kMayRepeat, kMayTranspose };
  Matrices AsMatrices(RuntimeContext& rt, Columns columns = kCompact) const;

  // `to` has as many elements of this type, and writable storage. Without a context, on this
  // thread.
  void CopyTo(RuntimeContext* rt, const View& to) const;
  // A tensor if it is compact, and else a ViewedTensor.
  Value ToValue(RuntimeContext& rt) const;

 private:
  // The same walk in the fewest parts.
  std::vector<SubAxis> Merged() const;
  // How many elements in a row lie side by side.
  int64_t CompactLength() const;
  bool is_compact() const;
  int64_t PartsOf(int axis) const;

  Tensor storage_;
  DataType type_;
  int64_t offset_ = 0;
  Shape shape_;
  std::vector<SubAxis> parts_;
};

// A view that passes from node to node.
class ViewedTensor : public DeferredTensor {
 public:
  ViewedTensor(RuntimeContext& rt, View view);

  const View& view() const { return view_; }

 protected:
  Tensor MakeCompact() override;

 private:
  View view_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
