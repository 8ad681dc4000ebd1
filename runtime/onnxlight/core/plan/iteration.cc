#include "onnxlight/core/plan/iteration.h"

#include <algorithm>

#include "onnxlight/core/element_copy.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

Shape WithAxis(Shape shape, int64_t axis, int64_t length) {
  shape.insert(axis, length);
  return shape;
}

}  // namespace

const Block& BodyOf(const Step& step, Attributes& attrs, std::string_view name, int64_t inputs,
                    int64_t outputs) {
  const GraphProto& graph = attrs.Graph(name);
  for (const auto& block : step.blocks) {
    if (block->graph != &graph) continue;
    if (std::ssize(block->inputs) != inputs || std::ssize(block->outputs) < outputs) {
      wire::Fail({"its ", name, " has ", block->inputs.size(), " inputs and ",
                  block->outputs.size(), " outputs, and needs ", inputs, " and ", outputs});
    }
    return *block;
  }
  wire::Fail({"its ", name, " is missing"});
}

int CheckedAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    wire::Fail({"axis ", axis, " is outside [", -rank, ", ", rank - 1, "]"});
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Tensor EntryAt(RuntimeContext& rt, const Tensor& x, int axis, int64_t position) {
  Shape shape = x.shape();
  shape.erase(axis);
  const int64_t outer = shape.Product(0, axis);
  const int64_t inner = shape.Product(axis, shape.rank());
  if (outer == 1 && BitsOf(x.type()) % 8 == 0) return x.Part(position * inner, shape);
  Tensor entry = rt.Zeros(x.type(), shape);
  for (int64_t row = 0; row < outer && inner != 0; ++row) {
    CopyElements(x, (row * x.dim(axis) + position) * inner, entry, row * inner, inner);
  }
  return entry;
}

void Stack::Put(RuntimeContext& rt, int64_t position, const Tensor& entry) {
  length_ = std::max(length_, position + 1);
  if (!entry_shape_) {
    axis_ = CheckedAxis(axis_, entry.rank() + 1);
    entry_shape_ = entry.shape();
    elements_ = rt.Zeros(entry.type(), WithAxis(entry.shape(), axis_, length_));
  } else if (entry.type() != elements_.type() || entry.shape() != *entry_shape_) {
    wire::Fail({"a scan output changes from ", tensors::NameOf(elements_.type()),
                entry_shape_->ToString(), " to ", entry.Describe()});
  }
  if (entry.empty()) return;
  if (length_ > elements_.dim(axis_)) {
    Tensor grown = rt.Zeros(entry.type(), WithAxis(entry.shape(), 0, length_ + length_ / 2));
    CopyElements(elements_, 0, grown, 0, elements_.size());
    elements_ = std::move(grown);
  }
  const int64_t inner = entry.shape().Product(axis_, entry.rank());
  for (int64_t row = 0; row < entry.size() / inner; ++row) {
    CopyElements(entry, row * inner, elements_, (row * length_ + position) * inner, inner);
  }
}

bool Stack::is_declared() const {
  return declared_->tensor_type().elem_type() != kUndefined && declared_->tensor_type().has_shape();
}

void Stack::SetFound(DataType type, std::optional<Shape> shape) {
  found_type_ = type;
  if (!declared_->tensor_type().has_shape()) found_shape_ = std::move(shape);
}

Tensor Stack::Finish(RuntimeContext& rt) const {
  if (entry_shape_) return elements_.Part(0, WithAxis(*entry_shape_, axis_, length_));
  const TypeProto::Tensor& declared = declared_->tensor_type();
  Shape shape = found_shape_.value_or(Shape());
  for (const auto& dim : declared.shape().dim()) {
    shape.push_back(std::max<int64_t>(dim.dim_value(), 0));
  }
  const int axis = declared.has_shape() || found_shape_ ? CheckedAxis(axis_, shape.rank() + 1) : 0;
  const auto type = static_cast<DataType>(declared.elem_type());
  return rt.Zeros(type == kUndefined ? found_type_ : type, WithAxis(shape, axis, 0));
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
