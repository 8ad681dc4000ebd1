#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

void AddMicrosoftRules(RuleSet rules) {
  const RuleSet microsoft = rules.In("com.microsoft");
  AddMicrosoftAttentionRules(microsoft);
  AddMicrosoftImageRules(microsoft);
  AddMicrosoftLanguageRules(microsoft);
  AddMicrosoftProductRules(microsoft);
  AddMicrosoftTensorRules(microsoft);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
