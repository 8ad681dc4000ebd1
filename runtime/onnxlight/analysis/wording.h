// Parts of a model in words. Names are returned as they are: whoever shows them escapes them.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/onnx.h"
#include "onnxlight/ops/type_text.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Such as "1.5 MiB".
ONNX_LIGHT_ANALYSIS_API std::string SizeText(uint64_t bytes);
// Such as "1 node" or "2 nodes".
ONNX_LIGHT_ANALYSIS_API std::string CountText(uint64_t count, const std::string& noun);
// With six significant digits.
ONNX_LIGHT_ANALYSIS_API std::string NumberText(double value);
// Such as "float[2,3]".
ONNX_LIGHT_ANALYSIS_API std::string TypeText(const TensorProto& tensor);
using ops::TypeText;
// "ai.onnx" for the empty one.
ONNX_LIGHT_ANALYSIS_API std::string DomainText(const std::string& domain);
// With its domain, unless that is the standard one.
ONNX_LIGHT_ANALYSIS_API std::string OperatorText(const NodeProto& node);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
