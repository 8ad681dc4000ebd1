// Which of the compiled forms of the vector code runs. The choice is the backend's own: packed
// weights depend on it, and other users of Highway in the process may change Highway's.
#pragma once

#include <cstdint>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

enum class InstructionSet : uint8_t { kPortable, kNeon, kAvx2, kAvx512, kAvx512Vnni };

ONNX_LIGHT_PROTO_API const char* NameOf(InstructionSet set);
// Whether the processor runs it.
ONNX_LIGHT_PROTO_API bool IsSupported(InstructionSet set);
ONNX_LIGHT_PROTO_API InstructionSet CurrentInstructionSet();
// For tests. Sessions that were prepared before must not run again.
ONNX_LIGHT_PROTO_API void UseInstructionSet(InstructionSet set);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
