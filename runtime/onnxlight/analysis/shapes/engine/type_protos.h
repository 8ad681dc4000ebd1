// Between TypeProto and Type, with the caller's treatment of dim_param. Internal.
#pragma once

#include <functional>
#include <string>

#include "onnxlight/analysis/shapes/type.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

using SizeReader = std::function<Size(const std::string& dim_param)>;

Type ReadType(const TypeProto& proto, const SizeReader& read);
// Sets what the type knows in a proto that does not conflict with it, so denotations and the names
// of unknown sizes stay. Returns whether an element type, a rank or a size changed.
bool WriteType(const Type& type, TypeProto& proto);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
