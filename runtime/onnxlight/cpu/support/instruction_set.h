// Which of the compiled forms of the vector code runs. The choice is the backend's own: packed
// weights depend on it, and other users of Highway in the process may change Highway's.
#pragma once

#include <cstdint>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Within Arm's and within x86's, each includes those before it.
enum class InstructionSet : uint8_t {
  kPortable,
  kSimd128,
  kNeon,
  kNeonDot,
  kNeonI8mm,
  kAvx2,
  kAvx512,
  kAvx512Vnni,
};

const char* NameOf(InstructionSet set);
InstructionSet CurrentInstructionSet();
// Whether the set is kAvx512Vnni or kNeonI8mm, and the processor also has AVX512-BF16 or FEAT_BF16.
bool HasBfloat16Products();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
