#include "onnxlight/cpu/fusion/quantized.h"

#include <cmath>

#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

std::vector<float> ForChannels(const ir::Value* value, int32_t type, int64_t count) {
  const TensorProto* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->data_type() != type || tensor->dims_size() > 1) return {};
  std::vector<float> values = tensors::ReadValues<float>(*tensor);
  if (values.size() == 1) values.resize(count, float{values[0]});
  return std::ssize(values) == count ? values : std::vector<float>();
}

Quantized::Quantized(const ir::Node* node, size_t first) {
  if (node == nullptr) return;
  codes = node->input(first);
  scale = node->input(first + 1);
  zero = node->input(first + 2);
}

bool Quantized::has_one_scale() const {
  const auto scales = ForChannels(scale, kFloat, 1);
  return !scales.empty() && std::isnormal(scales[0]) &&
         (!ForChannels(zero, kUint8, 1).empty() || !ForChannels(zero, kInt8, 1).empty());
}

ir::Value* Quantized::DequantizedBefore(ir::Node& node,
                                        std::vector<ir::Attribute> attributes) const {
  ir::Node& added = *node.graph().InsertNode(&node, "DequantizeLinear", {codes, scale, zero},
                                             std::move(attributes));
  added.set_name(node.name());
  return added.output();
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
