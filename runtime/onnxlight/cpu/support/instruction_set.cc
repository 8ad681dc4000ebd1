#include "onnxlight/cpu/support/instruction_set.h"

#include <cstdlib>
#include <string_view>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/wire/error.h"

// After dispatch.h, which narrows its targets.
#include "hwy/detect_targets.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using enum InstructionSet;

bool IsSupported(InstructionSet set) {
#if HWY_TARGETS & (HWY_AVX2 | HWY_AVX3)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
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
