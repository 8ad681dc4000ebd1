// The rules of onnxruntime's own operators. Internal.
#pragma once

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft {

// Each gets the set of com.microsoft.
void AddAttention(RuleSet rules);
void AddFused(RuleSet rules);
void AddQuantized(RuleSet rules);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft
