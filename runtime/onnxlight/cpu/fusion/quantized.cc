#include "onnxlight/cpu/fusion/quantized.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool HasByteElements(const ir::Value& value) {
  return value.data_type() == TensorProto::UINT8 || value.data_type() == TensorProto::INT8;
}

// For QuantizeLinear and DequantizeLinear: whether it has no blocks, works in float, and has a
// result of that type.
bool IsPlainConversion(const ir::Node& node, int32_t result) {
  const int64_t type = node.Int("output_dtype", 0);
  return KnownOperatorOf(node) != nullptr && node.inputs().size() == 3 &&
         node.input(0) != nullptr && node.outputs().size() == 1 && node.output() != nullptr &&
         node.Int("block_size", 0) == 0 && node.Int("precision", 0) == 0 &&
         (type == 0 || type == result);
}

}  // namespace

Pattern OneScale() {
  return Scalar().If([](const ir::Value& scale) {
    const auto number = static_cast<float>(ir::pattern::NumberIn(&scale).value_or(0));
    return scale.data_type() == TensorProto::FLOAT && std::isnormal(number);
  });
}

Pattern OneZero() { return Scalar().If(HasByteElements); }

Pattern Bytes() { return Constant().If(HasByteElements); }

Pattern Dequantized(const Pattern& codes, const Pattern& scale, const Pattern& zero) {
  const auto is_plain = [](const ir::Node& node) {
    const int64_t type = node.Int("output_dtype", 0);
    return node.Int("block_size", 0) == 0 && (type == 0 || type == TensorProto::FLOAT);
  };
  return Op("DequantizeLinear", codes, scale, zero)
      .Knowing({"axis", "block_size", "output_dtype"})
      .If(is_plain)
      .Shared();
}

Pattern Quantization(const Pattern& real) {
  return Op("QuantizeLinear", real, Any("y scale"), Any("y zero"))
      .Knowing({"axis", "block_size", "output_dtype", "precision", "saturate"})
      .If([](const ir::Node& node) { return SchemeOfQuantization(&node).has_value(); });
}

std::optional<ByteScheme> SchemeOf(const ir::Value* scale, const ir::Value* zero) {
  constexpr double kLargestScale = 1e30;
  const std::optional<double> step = ir::pattern::NumberIn(scale);
  const std::optional<double> origin = ir::pattern::NumberIn(zero);
  if (!step || !origin || scale->data_type() != TensorProto::FLOAT || !HasByteElements(*zero) ||
      !(*step >= std::numeric_limits<float>::min() && *step <= kLargestScale)) {
    return std::nullopt;
  }
  const uint8_t flip = FlipOf(static_cast<core::runtime::DataType>(zero->data_type()));
  return ByteScheme{static_cast<float>(*step), static_cast<int>(*origin) + flip, flip};
}

std::optional<ByteScheme> SchemeAt(const ir::Node& node, size_t scale) {
  return SchemeOf(node.input(scale), node.input(scale + 1));
}

std::optional<ByteScheme> SchemeOfQuantization(const ir::Node* node) {
  if (node == nullptr || !node->Is("QuantizeLinear")) return std::nullopt;
  const std::optional<ByteScheme> scheme = SchemeAt(*node, 1);
  return scheme && IsPlainConversion(*node, scheme->type()) ? scheme : std::nullopt;
}

std::optional<ByteScheme> SchemeOfDequantized(const ir::Value* real) {
  const ir::Node* node = real != nullptr ? real->producer("DequantizeLinear") : nullptr;
  if (node == nullptr || !IsPlainConversion(*node, TensorProto::FLOAT)) return std::nullopt;
  return SchemeAt(*node, 1);
}

bool SumsFitInt32(const ir::Value& weights, const ir::Value* zero, Outputs outputs) {
  constexpr int64_t kWidestStep = 255;  // Between a byte and its zero point.
  constexpr int64_t kMostWeight = INT32_MAX / kWidestStep;
  const TensorProto& tensor = *weights.constant();
  const int64_t size = DimsOf(tensor).ElementCount();
  if (size == 0) return true;
  const int64_t count = tensor.dims(outputs == Outputs::kRows ? 0 : 1);
  const int64_t depth = size / count;
  if (depth <= kMostWeight / kWidestStep) return true;

  const utils::ByteSpan bytes = tensors::RawBytes(tensor);
  const std::vector<float> zeros =
      zero != nullptr ? ForChannels(zero, tensor.data_type(), count) : std::vector<float>(count);
  if (zeros.empty()) return false;
  const bool is_signed = tensor.data_type() == TensorProto::INT8;
  const auto* codes = reinterpret_cast<const uint8_t*>(bytes.data());
  std::vector<int64_t> totals(count);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t output = outputs == Outputs::kRows ? i / depth : i % count;
    const int code = is_signed ? static_cast<int8_t>(codes[i]) : int{codes[i]};
    totals[output] += std::abs(code - static_cast<int>(zeros[output]));
  }
  return std::ranges::max(totals) <= kMostWeight;
}

Quantized::Quantized(const ir::Node* node, size_t first) {
  if (node == nullptr) return;
  codes = node->input(first);
  scale = node->input(first + 1);
  zero = node->input(first + 2);
}

ir::Value* Quantized::DequantizedBefore(ir::Node& node, int axis) const {
  ir::Node& added = *node.graph().InsertNode(&node, "DequantizeLinear", {codes, scale, zero});
  if (!ir::pattern::NumberIn(scale)) added.SetAttribute({"axis", axis});
  added.set_name(node.name());
  return added.output();
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
