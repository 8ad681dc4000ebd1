// Makes `onnx` an alias of onnxlight's namespace, as the generated header of ONNX's schema does.
// Define ONNX_LIGHT_NO_PACKAGE_ALIAS to prevent that.
#pragma once

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE {}

// No alias where the name is the namespace itself, or a macro for it.
#define ONNX_LIGHT_IS_onnx 1
ONNX_LIGHT_BEGIN_UNDEFINED_MACROS
#if !defined(ONNX_LIGHT_NO_PACKAGE_ALIAS) && !defined(onnx) && \
    !ONNX_LIGHT_PASTE(ONNX_LIGHT_IS_, ONNX_LIGHT_NAMESPACE)
namespace onnx = ONNX_LIGHT_NAMESPACE;
#endif
ONNX_LIGHT_END_UNDEFINED_MACROS
#undef ONNX_LIGHT_IS_onnx
