// The vector instructions of x86-64 that the processor has and the system lets a program use.
// __builtin_cpu_supports would not serve: MSVC lacks it, and so does zig's runtime library.
#pragma once

#include <array>
#include <cstdint>

#include "onnxlight/system/config.h"

#if defined(__x86_64__) || defined(_M_X64)
#define ONNX_LIGHT_X86_64 1
#else
#define ONNX_LIGHT_X86_64 0
#endif

namespace ONNX_LIGHT_NAMESPACE::wire {

// Each includes those before it.
enum class X86Level : uint8_t {
  kNone,
  kAvx2,    // With FMA, F16C, BMI and BMI2. A virtual machine may hide any one.
  kAvx512,  // F, CD, VL, DQ and BW.
  kAvx512Vnni,
};

#if ONNX_LIGHT_X86_64
// EAX, EBX, ECX and EDX.
inline std::array<uint32_t, 4> Cpuid(uint32_t leaf, uint32_t subleaf = 0) {
  std::array<uint32_t, 4> words{};
#if ONNX_LIGHT_GNU
  __asm__("cpuid"
          : "=a"(words[0]), "=b"(words[1]), "=c"(words[2]), "=d"(words[3])
          : "a"(leaf), "c"(subleaf));
#else
  __cpuidex(reinterpret_cast<int*>(words.data()), static_cast<int>(leaf),
            static_cast<int>(subleaf));
#endif
  return words;
}

// The kinds of registers that the system saves when it switches threads.
inline uint32_t SavedRegisters() {
#if ONNX_LIGHT_GNU
  uint32_t low = 0;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
#else
  return static_cast<uint32_t>(_xgetbv(0));
#endif
}

inline X86Level DetectX86Level() {
  // In ECX of leaf 1: FMA, OSXSAVE, AVX and F16C.
  constexpr uint32_t kBasics = 1U << 12 | 1U << 27 | 1U << 28 | 1U << 29;
  // In EBX of leaf 7: BMI, AVX2 and BMI2; and then F, DQ, CD, BW and VL.
  constexpr uint32_t kAvx2 = 1U << 3 | 1U << 5 | 1U << 8;
  constexpr uint32_t kAvx512 = 1U << 16 | 1U << 17 | 1U << 28 | 1U << 30 | 1U << 31;
  constexpr uint32_t kVnni = 1U << 11;  // In its ECX.
  constexpr uint32_t kYmmRegisters = 0x06;
  constexpr uint32_t kZmmRegisters = 0xe0;
  const auto has = [](uint32_t word, uint32_t bits) { return (word & bits) == bits; };

  if (Cpuid(0)[0] < 7 || !has(Cpuid(1)[2], kBasics)) return X86Level::kNone;
  const std::array<uint32_t, 4> extended = Cpuid(7);
  const uint32_t saved = SavedRegisters();
  if (!has(saved, kYmmRegisters) || !has(extended[1], kAvx2)) return X86Level::kNone;
  if (!has(saved, kZmmRegisters) || !has(extended[1], kAvx512)) return X86Level::kAvx2;
  return has(extended[2], kVnni) ? X86Level::kAvx512Vnni : X86Level::kAvx512;
}
#else
inline X86Level DetectX86Level() { return X86Level::kNone; }
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::wire
