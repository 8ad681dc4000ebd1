// What the fusions share. Shapes are not known yet, so a fused kernel checks them when it runs, and
// where they do not suit it runs the nodes that it stands for.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

inline constexpr char kMicrosoft[] = "com.microsoft";

// Replaces `last` by a node of kFusedDomain with the same outputs. It stands for all the nodes
// between `inputs` and `last`, of which those that nothing else needs go. What these read besides
// `inputs` must be constant, and should be small, as it is copied. An input may be null.
ir::Node* Fuse(ir::Node& last, std::string_view op_type, std::vector<ir::Value*> inputs,
               std::vector<ir::Attribute> attributes = {});

core::runtime::Shape DimsOf(const TensorProto& tensor);
// Without inputs and outputs.
NodeProto WithAttributes(const ir::Node& node);
// If a DequantizeLinear of constants makes the value, it becomes a constant itself. Takes null.
void FoldDequantization(ir::Value* value);

// Whether it is a large constant that a session would copy, to align it.
bool IsMisaligned(const ir::Value* value);
// If so, gives a fused node the bytes of that input instead. Its kernel must read them as
// StoredWeights, release the input, and restore it with its own type.
void ReadAsBytes(ir::Node& fused, size_t input);

// These take null, and give null or nothing where the value does not fit.

const TensorProto* ConstantOf(const ir::Value* value);
// Its only use, if that is a standard node of that type with one output.
ir::Node* SoleUser(const ir::Value* value, std::string_view op_type);
// Whether a QuantizeLinear or DequantizeLinear has no attribute but an axis.
bool HasOnlyAxis(const ir::Node* node);
// The other input of the binary node `node`.
ir::Value* OtherInput(const ir::Node* node, const ir::Value* value);
// The number in a float or float16 constant of one element and of at most that rank.
std::optional<float> ScalarOf(const ir::Value* value, int most_rank = 0);

// The elements of a short int64 constant of at most one axis.
std::vector<int64_t> IntsOf(const ir::Value* value);
// The input of the Cast to float that made it. Exporters leave such casts in float models.
ir::Value* BeforeFloatCast(const ir::Value* value);

struct FoundActivation {
  Activation activation;
  ir::Node* node;
};

// The activation that is the only use of `value`. Those that exporters spell out have been made one
// node by then.
std::optional<FoundActivation> ActivationAfter(const ir::Value* value);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
