// What the table of operators says of a node, for the rewrites that cover whole families.
#pragma once

#include <algorithm>

#include "onnxlight/ir/node.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Null also if the node has an attribute that its operator lacks.
inline const ops::Operator* KnownOperatorOf(const ir::Node& node) {
  // A model may leave out the import of another domain.
  const ops::Operator* op =
      ops::FindOperator(node.domain(), node.op_type(), std::max<int64_t>(node.opset(), 1));
  if (op == nullptr) return nullptr;
  const auto is_known = [&](const ir::Attribute& attribute) {
    return op->Attribute(attribute.name()) != nullptr;
  };
  return std::ranges::all_of(node.attributes(), is_known) ? op : nullptr;
}

inline bool IsElementwise(const ir::Node& node) {
  const ops::Operator* op = KnownOperatorOf(node);
  return op != nullptr && op->Is(ops::kUnary | ops::kBroadcast);
}

// Besides the table's movements, any that takes text as well as numbers: it does no arithmetic to
// speak of, but selects, measures or converts.
inline bool OnlyMovesElements(const ir::Node& node) {
  const ops::Operator* op = KnownOperatorOf(node);
  if (op == nullptr) return false;
  return op->Is(ops::kMovement) ||
         std::ranges::any_of(op->constraints, [](const ops::TypeConstraint& each) {
           return each.types.Has(TensorProto::STRING) && each.types.Has(TensorProto::FLOAT);
         });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
