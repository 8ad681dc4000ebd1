// The constants that fusions read, and the forms in which they hand them to kernels.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxlight/core/tensor.h"
#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The most that a fusion takes, since dimensions are not yet checked against the data.
inline constexpr int64_t kMostChannels = 1 << 20;

// Takes null.
const TensorProto* ConstantOf(const ir::Value* value);
core::runtime::Shape DimsOf(const TensorProto& tensor);
TensorProto AsFloat(const TensorProto& tensor);
// The elements of a constant of that type for each of `count` channels, if it has one or as many.
std::vector<float> ForChannels(const ir::Value* value, int32_t type, int64_t count);
// Only the operator's name and the attributes.
NodeProto WithAttributes(const ir::Node& node);
// Runs a standard node of one output, whose inputs are constant.
TensorProto ResultOf(const ir::Node& node);

// A Cast to float. Exporters also leave such casts in float models.
NodePattern CastToFloat(const Pattern& x);
// The float or float16 constant "weights". A Cast to float of it is named "widened".
Pattern Weights();
// Whether it is a Transpose that would swap the axes of a matrix.
bool SwapsTwoAxes(const ir::Node& node);
// Whether it transposes a constant matrix that a fused product will read as it is.
bool IsTransposedWeight(const ir::Node& node);

// If a DequantizeLinear of constants makes the value, or what is cast to it, that becomes a
// constant itself. Takes null.
void FoldDequantization(ir::Value* value);
// Likewise if it is a Cast to float of a float16 constant.
void FoldWidening(ir::Value* value);

// Whether it is a large constant that a session would copy, to align it.
bool IsMisaligned(const ir::Value& value);
// If so, gives a fused node the bytes of that input instead. Its kernel must read them as
// StoredWeights, release the input, and restore it with its own type.
void ReadAsBytes(Rewriter& rewriter, ir::Node& fused, size_t input);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
