// The functions of two floats.
#pragma once

#include <optional>
#include <string_view>

#include "onnxlight/cpu/vector/broadcast.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

enum class Operation : uint8_t { kAdd, kSub, kMul, kDiv, kPRelu, kMax, kMin };

// That of a standard operator, where it has two inputs.
std::optional<Operation> OperationNamed(std::string_view op_type);

// `out` may be an operand that is as compact.
using OperationLoop = void (*)(const Broadcast::Block& block, const float* a, const float* b,
                               float* out);
OperationLoop LoopOf(Operation operation);

// Of float tensors, with broadcasting.
core::runtime::Tensor Combined(core::runtime::RuntimeContext& rt, Operation operation,
                               const core::runtime::Tensor& a, const core::runtime::Tensor& b);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
