// The processor's mode in which a thread takes denormal floats for zero.
#pragma once

#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

#if defined(__x86_64__) && ONNX_LIGHT_GNU
inline constexpr uint64_t kFlushDenormalsBits = 0x8040;  // Results, and operands.
inline uint64_t FloatMode() { return __builtin_ia32_stmxcsr(); }
inline void SetFloatMode(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<uint32_t>(mode)); }
#elif defined(_M_X64)
inline constexpr uint64_t kFlushDenormalsBits = 0x8040;
inline uint64_t FloatMode() { return _mm_getcsr(); }
inline void SetFloatMode(uint64_t mode) { _mm_setcsr(static_cast<uint32_t>(mode)); }
#elif defined(__aarch64__) && ONNX_LIGHT_GNU
inline constexpr uint64_t kFlushDenormalsBits = 1 << 24;
inline uint64_t FloatMode() {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void SetFloatMode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
inline constexpr uint64_t kFlushDenormalsBits = 0;
inline uint64_t FloatMode() { return 0; }
inline void SetFloatMode(uint64_t /*mode*/) {}
#endif

inline constexpr bool kCanFlushDenormals = kFlushDenormalsBits != 0;

// For the rest of the calling thread's life.
inline void FlushDenormals() { SetFloatMode(FloatMode() | kFlushDenormalsBits); }

// The same while it lives, if `is_wanted`.
class DenormalsFlushed {
 public:
  explicit DenormalsFlushed(bool is_wanted)
      : is_wanted_(is_wanted), earlier_mode_(is_wanted ? FloatMode() : 0) {
    if (is_wanted_) FlushDenormals();
  }
  DenormalsFlushed(const DenormalsFlushed&) = delete;
  DenormalsFlushed& operator=(const DenormalsFlushed&) = delete;
  ~DenormalsFlushed() {
    if (is_wanted_) SetFloatMode(earlier_mode_);
  }

 private:
  bool is_wanted_;
  uint64_t earlier_mode_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
