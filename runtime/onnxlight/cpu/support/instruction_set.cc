#include "onnxlight/cpu/support/instruction_set.h"

#include <cstdlib>
#include <string_view>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/wire/error.h"

// After dispatch.h, which narrows its targets.
#include "hwy/detect_targets.h"
#if HWY_TARGETS & (HWY_AVX2 | HWY_AVX3)
#include <cpuid.h>
#endif

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using enum InstructionSet;

#if HWY_TARGETS & (HWY_AVX2 | HWY_AVX3)
// clang's __builtin_cpu_supports does not know it.
bool HasF16c() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
}
#endif

bool IsSupported(InstructionSet set) {
#if HWY_TARGETS & (HWY_AVX2 | HWY_AVX3)
  __builtin_cpu_init();
  // Highway lets the compiler use all of these, and a virtual machine may hide any one.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && HasF16c();
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
  if (set == kAvx2) return avx2;
  if (set == kAvx512) return avx512;
  if (set == kAvx512Vnni) return avx512 && __builtin_cpu_supports("avx512vnni");
#endif
  return set == kPortable || (set == kNeon && HWY_STATIC_TARGET == HWY_NEON);
}

InstructionSet Detect() {
  const char* limit = std::getenv("ONNXLIGHT_CPU");
  bool is_allowed = limit == nullptr || *limit == '\0';
  for (const InstructionSet set : {kAvx512Vnni, kAvx512, kAvx2, kNeon, kPortable}) {
    is_allowed = is_allowed || std::string_view(limit) == NameOf(set);
    if (is_allowed && IsSupported(set)) return set;
  }
  wire::Fail({"ONNXLIGHT_CPU is ", utils::Quoted(limit),
              ", and must be avx512vnni, avx512, avx2, neon or portable"});
}

}  // namespace

const char* NameOf(InstructionSet set) {
  constexpr const char* kNames[] = {"portable", "neon", "avx2", "avx512", "avx512vnni"};
  return kNames[static_cast<int>(set)];
}

InstructionSet CurrentInstructionSet() {
  static const InstructionSet current = Detect();
  return current;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
