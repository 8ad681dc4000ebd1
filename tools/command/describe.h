// Parts of a model in words. Names are returned as they are: whoever shows them escapes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/core/type_check.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Such as "1.5 MiB".
std::string SizeText(uint64_t bytes);
// Such as "1 node" or "2 nodes".
std::string CountText(uint64_t count, const std::string& noun);
std::string NumberText(double value);
using core::runtime::TypeText;
std::string TypeText(const TensorProto& tensor);
std::string DomainText(const std::string& domain);
// With its domain, unless that is the standard one.
std::string OperatorText(const NodeProto& node);
// The graphs in the node's attributes, each with the name of its attribute.
std::vector<std::pair<std::string, const GraphProto*>> SubgraphsOf(const NodeProto& node);

}  // namespace ONNX_LIGHT_NAMESPACE::command
