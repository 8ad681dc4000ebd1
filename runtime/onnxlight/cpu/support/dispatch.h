// Include this before any header of Highway. activation.cc shows the form of a file of vector code.
#pragma once

#include "onnxlight/cpu/support/instruction_set.h"
#include "onnxlight/system/processor.h"

// Highway 1.0.3 has no names for the bits of SSE2 and of NEON without AES. The NEON of 32-bit Arm
// flushes subnormals and only estimates quotients, so it is not used.
#define ONNXLIGHT_SSE2_TARGET (HWY_SSSE3 << 2)
#define ONNXLIGHT_NEON_TARGETS (HWY_ARCH_ARM_A64 * (HWY_NEON | HWY_NEON << 1))
#define ONNXLIGHT_AVX512_TARGET (ONNX_LIGHT_GNU * HWY_AVX3)  // It has some assembly.
// Whether the forms kNeonDot and kNeonI8mm, which have some too, can be compiled. See dot-inl.h.
#if defined(__aarch64__) && ONNX_LIGHT_GNU
#define ONNXLIGHT_ARM_DOT_PRODUCTS 1
#else
#define ONNXLIGHT_ARM_DOT_PRODUCTS 0
#endif

// All others, whichever Highway has: each costs build time and size, and the kernels assume vectors
// of a fixed length.
#define HWY_DISABLED_TARGETS                                                               \
  (~(ONNXLIGHT_AVX512_TARGET | HWY_AVX2 | ONNXLIGHT_SSE2_TARGET | ONNXLIGHT_NEON_TARGETS | \
     HWY_WASM | HWY_EMU128 | HWY_SCALAR))
#if !ONNX_LIGHT_X86_64
#define HWY_COMPILE_ONLY_STATIC
#endif

// The function of that name in the namespace of the current instruction set.
#define ONNXLIGHT_DISPATCH(function)                                                       \
  (*::ONNX_LIGHT_NAMESPACE::cpu::ChooseFunction<decltype(&HWY_STATIC_DISPATCH(function))>( \
      HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), &HWY_STATIC_DISPATCH(function)))

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A form is null where it was not compiled. The baseline is the only one outside x86-64.
template <class Pointer>
Pointer ChooseFunction(Pointer avx512, Pointer avx2, Pointer baseline) {
  const InstructionSet set = CurrentInstructionSet();
  if (set >= InstructionSet::kAvx512 && avx512 != nullptr) return avx512;
  return set >= InstructionSet::kAvx2 && avx2 != nullptr ? avx2 : baseline;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
