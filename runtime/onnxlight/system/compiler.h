// The compiler extensions that onnxlight uses, for g++, clang and MSVC. Include config.h for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#if defined(__GNUC__) || defined(__clang__)
#define ONNX_LIGHT_GNU 1
#else
#define ONNX_LIGHT_GNU 0
#endif

#if defined(_MSC_VER) && !ONNX_LIGHT_GNU
#include <intrin.h>
#include <stdlib.h>
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#if ONNX_LIGHT_GNU
#define ONNX_LIGHT_PRAGMA(text) _Pragma(#text)
#define ONNX_LIGHT_ALWAYS_INLINE [[gnu::always_inline]] inline
#define ONNX_LIGHT_NOINLINE [[gnu::noinline]]
#define ONNX_LIGHT_COLD [[gnu::cold]]
#define ONNX_LIGHT_FLATTEN [[gnu::flatten]]
#define ONNX_LIGHT_UNREACHABLE() __builtin_unreachable()
#define ONNX_LIGHT_UNROLL(count) ONNX_LIGHT_PRAGMA(GCC unroll count)
// Between these two, an #if may test a macro that is not defined.
#define ONNX_LIGHT_BEGIN_UNDEFINED_MACROS \
  ONNX_LIGHT_PRAGMA(GCC diagnostic push) ONNX_LIGHT_PRAGMA(GCC diagnostic ignored "-Wundef")
#define ONNX_LIGHT_END_UNDEFINED_MACROS ONNX_LIGHT_PRAGMA(GCC diagnostic pop)
#else
#define ONNX_LIGHT_ALWAYS_INLINE __forceinline
#define ONNX_LIGHT_NOINLINE __declspec(noinline)
#define ONNX_LIGHT_COLD
#define ONNX_LIGHT_FLATTEN
#define ONNX_LIGHT_UNREACHABLE() __assume(false)
#define ONNX_LIGHT_UNROLL(count)
#define ONNX_LIGHT_BEGIN_UNDEFINED_MACROS __pragma(warning(push)) __pragma(warning(disable : 4668))
#define ONNX_LIGHT_END_UNDEFINED_MACROS __pragma(warning(pop))
#endif
// NOLINTEND(bugprone-macro-parentheses)

// The first gives each program or shared library a symbol of its own. The second makes `tag` a part
// of a symbol's name. Both keep the loader from merging what differs from module to module, which
// that of Windows never does.
#if ONNX_LIGHT_GNU && !defined(_WIN32)
#define ONNX_LIGHT_PER_MODULE __attribute__((visibility("hidden")))
#define ONNX_LIGHT_TAGGED(tag) __attribute__((abi_tag(tag)))
#else
#define ONNX_LIGHT_PER_MODULE
#define ONNX_LIGHT_TAGGED(tag)
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "onnxlight needs a little-endian machine"
#endif

namespace ONNX_LIGHT_NAMESPACE::wire {

// What a compiler without the builtins gets. Every compiler has them, so that they are tested.
namespace plain {

inline bool AddOverflows(int64_t a, int64_t b, int64_t* sum) {
  *sum = static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  return (a < 0) == (b < 0) && (*sum < 0) != (a < 0);
}

inline bool MultiplyOverflows(int64_t a, int64_t b, int64_t* product) {
  *product = static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  // The division below would itself overflow.
  if (a == -1) return b == (std::numeric_limits<int64_t>::min)();
  return a != 0 && *product / a != b;
}

}  // namespace plain

#if ONNX_LIGHT_GNU
// Both store the wrapped result, and return whether it is wrong.
ONNX_LIGHT_ALWAYS_INLINE bool AddOverflows(int64_t a, int64_t b, int64_t* sum) {
  return __builtin_add_overflow(a, b, sum);
}
ONNX_LIGHT_ALWAYS_INLINE bool MultiplyOverflows(int64_t a, int64_t b, int64_t* product) {
  return __builtin_mul_overflow(a, b, product);
}

// The place of the lowest bit that is set. There must be one.
ONNX_LIGHT_ALWAYS_INLINE size_t LowestBit(uint64_t bits) {
  return static_cast<size_t>(__builtin_ctzll(bits));
}

ONNX_LIGHT_ALWAYS_INLINE uint32_t SwapBytes(uint32_t word) { return __builtin_bswap32(word); }
ONNX_LIGHT_ALWAYS_INLINE uint64_t SwapBytes(uint64_t word) { return __builtin_bswap64(word); }

// Any address will do. The second stops at the second-level cache.
ONNX_LIGHT_ALWAYS_INLINE void PrefetchNear(const void* address) { __builtin_prefetch(address); }
ONNX_LIGHT_ALWAYS_INLINE void PrefetchFar(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

// Tells the processor that this thread waits in a loop.
ONNX_LIGHT_ALWAYS_INLINE void PauseInSpin() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}
#else
using plain::AddOverflows;
using plain::MultiplyOverflows;

inline size_t LowestBit(uint64_t bits) {
  unsigned long place = 0;
  _BitScanForward64(&place, bits);
  return place;
}

inline uint32_t SwapBytes(uint32_t word) { return _byteswap_ulong(word); }
inline uint64_t SwapBytes(uint64_t word) { return _byteswap_uint64(word); }

#ifdef _M_ARM64
inline void PrefetchNear(const void* address) { __prefetch(address); }
inline void PrefetchFar(const void* address) { __prefetch(address); }
inline void PauseInSpin() { __yield(); }
#else
inline void PrefetchNear(const void* address) {
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
}
inline void PrefetchFar(const void* address) {
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T1);
}
inline void PauseInSpin() { _mm_pause(); }
#endif
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::wire
