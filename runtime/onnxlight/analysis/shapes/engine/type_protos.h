// Between TypeProto and Type, with the caller's treatment of dim_param. Internal.
#pragma once

#include <functional>
#include <string>

#include "onnxlight/analysis/shapes/type.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

using SizeReader = std::function<Size(const std::string& dim_param)>;
using SizeWriter = std::function<std::string(const Size& size)>;

Type ReadType(const TypeProto& proto, const SizeReader& read);
// `write` gets the formulas that have no anonymous symbol.
TypeProto WriteType(const Type& type, const SizeWriter& write);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
