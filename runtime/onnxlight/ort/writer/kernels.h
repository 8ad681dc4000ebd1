// What onnxruntime knows of a node, and whether its CPU provider can run it.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxlight/ir/model.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Those of the main graph and its subgraphs, the outer ones first.
std::vector<ir::Node*> AllNodes(ir::Model& model);

// Throws if the table has no such operator, or the node has too many inputs or outputs for it.
const ops::Operator& OperatorOf(const ir::Node& node);
void AddDefaults(ir::Node& node, const ops::Operator& op);

enum class Support : uint8_t {
  kAsItIs,  // It has a kernel. Or nothing would give it one, and it is left to other providers.
  kWiden,   // It has one once its 16-bit floats are floats.
  kExpand,  // onnxruntime would replace it by other nodes, but only in an ONNX file.
};

// The values of the node have their types. Throws for an operator that onnxruntime lacks.
Support SupportOf(const ir::Node& node);

inline bool IsHalf(int64_t data_type) {
  return data_type == tensors::kFloat16 || data_type == tensors::kBfloat16;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
