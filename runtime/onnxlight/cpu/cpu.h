// Tuned versions of the hot operators, and fusions of the patterns that exporters write.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Registers the plain kernels, and puts the tuned ones in their place for the sessions that are
// prepared from now on. An entry of your own in the table stays, whichever came first.
ONNX_LIGHT_PROTO_API void RegisterBackend();

// The instruction set in use: "avx512vnni", "avx512", "avx2", "neon" or "portable". It is the best
// that the processor has, or a lower one that the variable ONNXLIGHT_CPU names.
ONNX_LIGHT_PROTO_API const char* InstructionSetName();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
