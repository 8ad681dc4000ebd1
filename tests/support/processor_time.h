// A clock that other programs on the machine do not advance.
#pragma once

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::test {

double ProcessorSeconds();

}  // namespace ONNX_LIGHT_NAMESPACE::test
