// The rules of onnxruntime's own operators, by family. Each function gets the set of com.microsoft.
#pragma once

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

void AddMicrosoftAttentionRules(RuleSet rules);
void AddMicrosoftImageRules(RuleSet rules);
void AddMicrosoftLanguageRules(RuleSet rules);
void AddMicrosoftProductRules(RuleSet rules);
void AddMicrosoftTensorRules(RuleSet rules);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
