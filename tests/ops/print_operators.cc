// Prints each version of each standard operator as the library sees it, one to a line.
#include <iostream>

#include "onnxlight/ops/ops.h"

namespace {

using namespace ONNX_LIGHT_NAMESPACE;

void PrintParameters(const ops::Operator& op, const std::vector<ops::Parameter>& parameters) {
  for (const ops::Parameter& parameter : parameters) {
    std::cout << '|' << parameter.name << ' ' << parameter.is_optional << parameter.is_variadic
              << parameter.is_homogeneous << ' '
              << op.constraints[parameter.constraint].types.Describe();
  }
}

void PrintOperator(const ops::Operator& op) {
  std::cout << op.domain << ' ' << op.name << ' ' << op.since_version << ' ' << op.min_inputs << ' '
            << op.max_inputs << ' ' << op.min_outputs << ' ' << op.max_outputs << ' '
            << op.Is(ops::kDeprecated);
  PrintParameters(op, op.inputs);
  PrintParameters(op, op.outputs);
  for (const ops::AttributeSpec& spec : op.attributes) {
    std::cout << '|' << spec.name << ' ' << spec.type << ' ' << spec.is_required << ' ';
    for (const char byte : spec.default_value ? spec.default_value->SerializeAsString() : "") {
      std::cout << int{static_cast<uint8_t>(byte)} << '.';
    }
  }
  std::cout << '\n';
}

}  // namespace

int main() {
  for (const ops::Domain& domain : ops::Domains()) {
    for (const std::string_view name : ops::OperatorNames(domain.name)) {
      for (const ops::Operator* op : ops::VersionsOf(domain.name, name)) {
        if (op->Is(ops::kStandard)) PrintOperator(*op);
      }
    }
  }
}
