// Instructions that sum several 8-bit products into each lane of 32 bits. Highway's targets lack
// them, and a target more would compile all vector code again, so they are in assembly. Make an
// inner loop a template of the form, and call it only where CurrentInstructionSet() has that form.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_DOT_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_DOT_H_
#undef ONNXLIGHT_CPU_DOT_H_
#else
#define ONNXLIGHT_CPU_DOT_H_
#endif

#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

// Bytes travel in these too, four to a lane.
using IntTag = hn::RebindToSigned<FloatTag>;
using Ints = hn::Vec<IntTag>;
inline constexpr IntTag kInts;

#if HWY_TARGET == HWY_AVX3
// For kAvx512Vnni. Each lane of `sum` gains the four products of its bytes.
HWY_INLINE void AddUnsignedDots(Ints unsigned_bytes, Ints signed_bytes, Ints& sum) {
  auto raw = sum.raw;
  asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
  sum.raw = raw;
}
#endif

#if ONNXLIGHT_ARM_DOT_PRODUCTS
// The instruction is given by its bits. A directive that enabled it would outlast the statement in
// GNU's assembler, and clang 14 has none. Symbols turn the names of registers into numbers.
#define ONNXLIGHT_ARM_INSTRUCTION(bits, sum, first, second)                                    \
  auto raw = (sum).raw;                                                                        \
  asm inline(                                                                                  \
      ".ifndef .Lonnxlight_v0\n"                                                               \
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29" \
      ",30,31\n.set .Lonnxlight_v\\n, \\n\n.endr\n.endif\n"                                    \
      ".inst %c3 | .Lonnxlight_%0 | (.Lonnxlight_%1 << 5) | (.Lonnxlight_%2 << 16)"            \
      : "+w"(raw)                                                                              \
      : "w"((first).raw), "w"((second).raw), "i"(bits));                                       \
  (sum).raw = raw

// For kNeonDot: sdot. Each lane of `sum` gains the four products of its signed bytes.
HWY_INLINE void AddSignedDots(Ints a, Ints b, Ints& sum) {
  ONNXLIGHT_ARM_INSTRUCTION(0x4e809400, sum, a, b);
}

// The same, with lane kLane of `b` in the place of each of its lanes.
template <int kLane>
HWY_INLINE void AddSignedDotsByLane(Ints a, Ints b, Ints& sum) {
  constexpr int32_t kBits = 0x4f80e000 | (kLane & 1) << 21 | (kLane >> 1) << 11;
  ONNXLIGHT_ARM_INSTRUCTION(kBits, sum, a, b);
}

// For kNeonI8mm: smmla. Each factor is two runs of eight signed bytes. Lane 2 i + j of `sum` gains
// the products of run i of `rows` and run j of `columns`.
HWY_INLINE void AddSignedBlocks(Ints rows, Ints columns, Ints& sum) {
  ONNXLIGHT_ARM_INSTRUCTION(0x4e80a400, sum, rows, columns);
}

// The same for unsigned `rows`: usmmla.
HWY_INLINE void AddUnsignedBlocks(Ints rows, Ints columns, Ints& sum) {
  ONNXLIGHT_ARM_INSTRUCTION(0x4e80ac00, sum, rows, columns);
}

// For HasBfloat16Products: bfdot. Each lane of `sum` gains the two products of the pair in that
// lane of `a` with the pair in lane kLane of `b`.
template <int kLane>
HWY_INLINE void AddPairDotsByLane(Floats a, Floats b, Floats& sum) {
  constexpr int32_t kBits = 0x4f40f000 | (kLane & 1) << 21 | (kLane >> 1) << 11;
  ONNXLIGHT_ARM_INSTRUCTION(kBits, sum, a, b);
}
#undef ONNXLIGHT_ARM_INSTRUCTION
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
