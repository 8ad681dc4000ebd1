// Puts parts of a model into words. Names are returned as the model has them, so pass the results
// through utils::Printable before they reach a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/ops/type_text.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Returns text such as "12 bytes" or "1.5 MiB".
ONNX_LIGHT_ANALYSIS_API std::string SizeText(uint64_t bytes);
// Returns text such as "1 node" or "2 nodes". The plural is made by adding "s".
ONNX_LIGHT_ANALYSIS_API std::string CountText(uint64_t count, const std::string& noun);
// Returns text such as "a, b and 3 more", with up to `most` of the items, or "none".
ONNX_LIGHT_ANALYSIS_API std::string ListText(const std::vector<std::string>& items,
                                             size_t most = 8);
// The same for names from a model. It quotes them, so its result is safe to print.
ONNX_LIGHT_ANALYSIS_API std::string NameListText(std::vector<std::string> names);
// Returns the number with up to six significant digits.
ONNX_LIGHT_ANALYSIS_API std::string NumberText(double value);
// Returns text such as "float[2,3]".
ONNX_LIGHT_ANALYSIS_API std::string TypeText(const TensorProto& tensor);
using ops::TypeText;
// Returns the domain, or "ai.onnx" for the empty one.
ONNX_LIGHT_ANALYSIS_API std::string DomainText(const std::string& domain);
// Returns "Relu" for an operator of the default domain, and "com.microsoft:Gelu" for another.
ONNX_LIGHT_ANALYSIS_API std::string OperatorText(const NodeProto& node);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
