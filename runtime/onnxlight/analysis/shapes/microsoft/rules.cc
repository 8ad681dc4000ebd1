#include "onnxlight/analysis/shapes/microsoft/rules.h"

#include "onnxlight/ops/domains.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

void AddMicrosoftRules(RuleSet rules) {
  const RuleSet own = rules.In(ops::kMicrosoftDomain);
  microsoft::AddAttention(own);
  microsoft::AddFused(own);
  microsoft::AddQuantized(own);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
