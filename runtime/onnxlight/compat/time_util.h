// Stands in for protobuf's util/time_util.h.
#pragma once

#include "onnxlight/compat/protobuf.h"
#include "onnxlight/well_known/time_util.h"

namespace google::protobuf::util {
using ::ONNX_LIGHT_NAMESPACE::well_known::TimeUtil;  // NOLINT(misc-unused-using-decls)
}
