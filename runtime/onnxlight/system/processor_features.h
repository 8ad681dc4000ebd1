// Optional instructions that are no level of their own: Arm's products, which only the system can
// tell a program of, and x86's bfloat16.
#pragma once

#include <cstddef>
#include <cstdint>

#include "onnxlight/system/processor.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(__aarch64__) && defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__aarch64__) && defined(_WIN32)
// Declared here, since the macros of windows.h would reach every file of a unity build.
extern "C" __declspec(dllimport) int __stdcall IsProcessorFeaturePresent(unsigned long feature);
#endif

namespace ONNX_LIGHT_NAMESPACE::wire {

struct ArmFeatures {
  bool dot_product = false;  // FEAT_DotProd: sdot.
  bool i8mm = false;         // FEAT_I8MM: smmla and usmmla.
  bool bfloat16 = false;     // FEAT_BF16: bfdot.
};

inline ArmFeatures DetectArmFeatures() {
#if defined(__aarch64__) && defined(__linux__)
  // HWCAP_ASIMDDP, HWCAP2_I8MM and HWCAP2_BF16, which older headers lack.
  constexpr unsigned long kDotProduct = 1UL << 20;
  constexpr unsigned long kI8mm = 1UL << 13;
  constexpr unsigned long kBfloat16 = 1UL << 14;
  return {(getauxval(AT_HWCAP) & kDotProduct) != 0, (getauxval(AT_HWCAP2) & kI8mm) != 0,
          (getauxval(AT_HWCAP2) & kBfloat16) != 0};
#elif defined(__aarch64__) && defined(__APPLE__)
  const auto has = [](const char* name) {
    int32_t value = 0;
    size_t size = sizeof(value);
    return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value != 0;
  };
  return {has("hw.optional.arm.FEAT_DotProd"), has("hw.optional.arm.FEAT_I8MM"),
          has("hw.optional.arm.FEAT_BF16")};
#elif defined(__aarch64__) && defined(_WIN32)
  // PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE, and the same for V82_I8MM and V86_BF16.
  constexpr unsigned long kDotProduct = 43;
  constexpr unsigned long kI8mm = 66;
  constexpr unsigned long kBfloat16 = 68;
  return {IsProcessorFeaturePresent(kDotProduct) != 0, IsProcessorFeaturePresent(kI8mm) != 0,
          IsProcessorFeaturePresent(kBfloat16) != 0};
#else
  return {};
#endif
}

inline bool DetectAvx512Bfloat16() {
#if ONNX_LIGHT_X86_64
  constexpr uint32_t kBfloat16 = 1U << 5;  // In EAX of leaf 7, subleaf 1.
  if (DetectX86Level() < X86Level::kAvx512 || Cpuid(7)[0] < 1) return false;
  return (Cpuid(7, 1)[0] & kBfloat16) != 0;
#else
  return false;
#endif
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
