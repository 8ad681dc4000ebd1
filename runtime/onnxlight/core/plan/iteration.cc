#include "onnxlight/core/plan/iteration.h"

#include <algorithm>

#include "onnxlight/core/element_copy.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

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

Tensor Stack(RuntimeContext& rt, const Tensors& entries, int64_t axis, const TypeProto& declared) {
  auto type = static_cast<DataType>(declared.tensor_type().elem_type());
  Shape shape;
  if (entries.empty()) {
    for (const auto& dim : declared.tensor_type().shape().dim()) {
      shape.push_back(std::max<int64_t>(dim.dim_value(), 0));
    }
    if (!declared.tensor_type().has_shape()) axis = 0;
  } else {
    type = entries[0].type();
    shape = entries[0].shape();
  }
  const int at = CheckedAxis(axis, shape.rank() + 1);
  const int64_t count = std::ssize(entries);
  shape.insert(at, count);
  Tensor stacked = rt.Zeros(type == kUndefined ? kFloat : type, shape);
  const int64_t outer = shape.Product(0, at);
  const int64_t inner = shape.Product(at + 1, shape.rank());
  for (int64_t position = 0; position < count; ++position) {
    const Tensor& entry = entries[position];
    if (entry.type() != type || entry.shape() != entries[0].shape()) {
      wire::Fail({"a scan output changes from ", entries[0].Describe(), " to ", entry.Describe()});
    }
    for (int64_t row = 0; row < outer && inner != 0; ++row) {
      CopyElements(entry, row * inner, stacked, (row * count + position) * inner, inner);
    }
  }
  return stacked;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
