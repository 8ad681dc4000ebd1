#include "onnxlight/cpu/support/instruction_set.h"

#include <cstdlib>
#include <string_view>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/system/processor_features.h"
#include "onnxlight/wire/error.h"

// After dispatch.h, which narrows its targets.
#include "hwy/detect_targets.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using enum InstructionSet;

bool IsSupported(InstructionSet set) {
  using wire::X86Level;
  const auto has = [level = wire::DetectX86Level()](int64_t target, X86Level needed) {
    return (HWY_TARGETS & target) != 0 && level >= needed;
  };
  switch (set) {
    case kAvx512Vnni:
      return has(HWY_AVX3, X86Level::kAvx512Vnni);
    case kAvx512:
      return has(HWY_AVX3, X86Level::kAvx512);
    case kAvx2:
      return has(HWY_AVX2, X86Level::kAvx2);
    case kNeonI8mm:
      return IsSupported(kNeonDot) && wire::DetectArmFeatures().i8mm;
    case kNeonDot:
      return ONNXLIGHT_ARM_DOT_PRODUCTS != 0 && wire::DetectArmFeatures().dot_product;
    case kNeon:
      return has(ONNXLIGHT_NEON_TARGETS, X86Level::kNone);
    case kSimd128:
      return has(HWY_WASM, X86Level::kNone);
    case kPortable:
      break;
  }
  return true;
}

InstructionSet Detect() {
  const char* limit = std::getenv("ONNXLIGHT_CPU");
  bool is_allowed = limit == nullptr || *limit == '\0';
  for (const InstructionSet set :
       {kAvx512Vnni, kAvx512, kAvx2, kNeonI8mm, kNeonDot, kNeon, kSimd128, kPortable}) {
    is_allowed = is_allowed || std::string_view(limit) == NameOf(set);
    if (is_allowed && IsSupported(set)) return set;
  }
  wire::Fail(
      {"ONNXLIGHT_CPU is ", utils::Quoted(limit),
       ", and must be avx512vnni, avx512, avx2, neoni8mm, neondot, neon, simd128 or portable"});
}

}  // namespace

const char* NameOf(InstructionSet set) {
  constexpr const char* kNames[] = {"portable", "simd128", "neon",   "neondot",
                                    "neoni8mm", "avx2",    "avx512", "avx512vnni"};
  return kNames[static_cast<int>(set)];
}

InstructionSet CurrentInstructionSet() {
  static const InstructionSet current = Detect();
  return current;
}

bool HasBfloat16Products() {
  static const bool has =
      (CurrentInstructionSet() == kAvx512Vnni && wire::DetectAvx512Bfloat16()) ||
      (CurrentInstructionSet() == kNeonI8mm && wire::DetectArmFeatures().bfloat16);
  return has;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
