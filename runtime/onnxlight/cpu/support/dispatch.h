// Include this before any header of Highway. activation.cc shows the form of a file of vector code.
#pragma once

#include "onnxlight/cpu/support/instruction_set.h"

// Each further target costs build time and size, and the kernels assume vectors of a fixed length.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// The function of that name in the namespace of the current instruction set.
#define ONNXLIGHT_DISPATCH(function)                                                       \
  (*::ONNX_LIGHT_NAMESPACE::cpu::ChooseFunction<decltype(&HWY_STATIC_DISPATCH(function))>( \
      HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), &HWY_STATIC_DISPATCH(function)))

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A form is null where it was not compiled. The baseline is NEON on 64-bit Arm.
template <class Pointer>
Pointer ChooseFunction(Pointer avx512, Pointer avx2, Pointer baseline) {
  const InstructionSet set = CurrentInstructionSet();
  if (set >= InstructionSet::kAvx512 && avx512 != nullptr) return avx512;
  return set >= InstructionSet::kAvx2 && avx2 != nullptr ? avx2 : baseline;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
