#include "onnxlight/ir/opset_change.h"

#include <algorithm>

#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

// Skipped ones at the end do not count.
int UsedSlots(const std::vector<Value*>& values) {
  auto count = static_cast<int>(values.size());
  while (count > 0 && values[count - 1] == nullptr) --count;
  return count;
}

std::string SignatureConflict(const Node& node, const ops::Operator& from,
                              const ops::Operator& to) {
  const int inputs = UsedSlots(node.inputs());
  if (std::ssize(node.inputs()) < to.min_inputs || inputs > to.max_inputs) {
    return "it takes other inputs";
  }
  if (UsedSlots(node.outputs()) > to.max_outputs) return "it gives fewer outputs";
  for (int index = 0; index < inputs; ++index) {
    const Value* input = node.input(index);
    if (input == nullptr) {
      const ops::Parameter& parameter = *to.Input(index);
      if (parameter.is_optional || parameter.is_variadic) continue;
      return wire::Concat({"input ", index, " is required"});
    }
    const auto takes_input = [&](const ops::Operator& op) {
      const ops::Parameter* parameter = op.Input(index);
      return parameter != nullptr &&
             op.constraints[parameter->constraint].types.Has(input->data_type());
    };
    if (takes_input(from) && !takes_input(to)) {
      return wire::Concat({"input ", index, " cannot be ", tensors::NameOf(input->data_type())});
    }
  }
  return {};
}

std::string AttributeConflict(const Node& node, const ops::Operator& from,
                              const ops::Operator& to) {
  for (const Attribute& attribute : node.attributes()) {
    const ops::AttributeSpec* before = from.Attribute(attribute.name());
    const ops::AttributeSpec* after = to.Attribute(attribute.name());
    if (before != nullptr && (after == nullptr || after->type != before->type)) {
      return "it has no such attribute as " + utils::Quoted(attribute.name());
    }
  }
  for (const ops::AttributeSpec& after : to.attributes) {
    if (node.attribute(after.name) != nullptr) continue;
    if (after.is_required) return "it needs the attribute " + utils::Quoted(after.name);
    const ops::AttributeSpec* before = from.Attribute(after.name);
    if (before != nullptr && before->default_value && after.default_value &&
        before->default_value != after.default_value) {
      return utils::Quoted(after.name) + " has another default";
    }
  }
  return {};
}

}  // namespace

std::string OpsetConflict(const Node& node, int64_t opset) {
  return OpsetConflict(node, node.opset(), opset);
}

std::string OpsetConflict(const Node& node, int64_t own, int64_t opset) {
  if (own == opset || own == 0 || opset == 0) return {};
  const ops::Operator* from = ops::FindOperator(node.domain(), node.op_type(), own);
  const ops::Operator* to = ops::FindOperator(node.domain(), node.op_type(), opset);
  if (from == to || from == nullptr) return {};
  if (to == nullptr || to->Is(ops::kDeprecated)) return "there is no such operator";
  const int64_t older = std::min(own, opset);
  const int64_t newer = std::max(own, opset);
  for (const ops::Operator* version : ops::VersionsOf(node.domain(), node.op_type())) {
    const int since = version->since_version;
    if (version->Is(ops::kChangedMeaning) && since > older && since <= newer) {
      return wire::Concat({"its meaning changed in opset ", since});
    }
  }
  const std::string conflict = SignatureConflict(node, *from, *to);
  return conflict.empty() ? AttributeConflict(node, *from, *to) : conflict;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
