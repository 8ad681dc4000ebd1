// How each instruction set sums the products of a ByteGroup and the codes of weights.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_BLOCK_FORMS_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_BLOCK_FORMS_H_
#undef ONNXLIGHT_CPU_BLOCK_FORMS_H_
#else
#define ONNXLIGHT_CPU_BLOCK_FORMS_H_
#endif

#include "onnxlight/cpu/gemm/block_activations.h"
#include "onnxlight/cpu/support/dot-inl.h"

#if HWY_TARGET & (HWY_AVX3 | HWY_AVX2 | ONNXLIGHT_NEON_TARGETS)
HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE::block_forms {

// A form is a template of the bits of the weights, which come one to a byte, and has:
//   Sum                              the registers of one row and one vector of columns
//   Start(group, row)                a Sum before the first piece
//   Add(codes, piece, row, word, sum)  takes in one of the two words of a piece
//   Finish(sums, group, row)         the integers of a row, from the Sums of all rows
//   kZipsWords                       whether a vector of codes is both words of two columns
using Piece = int8_t[ByteGroup::kRows][ByteGroup::kPieceSize];

HWY_INLINE Ints Bytes(uint8_t each) {
  return hn::BitCast(kInts, hn::Set(hn::Repartition<uint8_t, IntTag>(), each));
}
HWY_INLINE Ints LowNibbles(Ints v) { return hn::And(v, Bytes(15)); }
HWY_INLINE Ints HighNibbles(Ints v) {
#if HWY_ARCH_X86
  return LowNibbles(hn::ShiftRight<4>(v));
#else
  return hn::BitCast(kInts, hn::ShiftRight<4>(hn::BitCast(hn::Repartition<uint8_t, IntTag>(), v)));
#endif
}

HWY_INLINE Ints SplatWord(const Piece& piece, int row, int word) {
  int32_t bytes;
  std::memcpy(&bytes, &piece[row][word * 4], sizeof(bytes));
  return hn::Set(kInts, bytes);
}

// For a form that sums in 32 bits from the start.
struct WholeSums {
  using Sum = Ints;
  static constexpr bool kZipsWords = false;

  static HWY_INLINE Sum Start(const ByteGroup& group, int row) {
    return hn::Set(kInts, group.starts[row]);
  }
  static HWY_INLINE Ints Finish(const Sum* sums, const ByteGroup& /*group*/, int row) {
    return sums[row];
  }
};

#if HWY_ARCH_X86
// vpmaddubsw. With weights of 4 bits a whole group fits in 16 bits: 16 * 15 * 127 < 32768. Those of
// 8 bits would saturate it, and so go as two nibbles.
template <int kBits>
struct Baseline {
  struct Sum {
    Ints nibbles[kBits / 4];
  };
  static constexpr bool kZipsWords = false;

  static HWY_INLINE void AddPairs(Ints codes, Ints values, Ints& sum) {
#if HWY_TARGET == HWY_AVX3
    auto raw = _mm512_add_epi16(sum.raw, _mm512_maddubs_epi16(codes.raw, values.raw));
#else
    auto raw = _mm256_add_epi16(sum.raw, _mm256_maddubs_epi16(codes.raw, values.raw));
#endif
#if ONNX_LIGHT_GNU
    asm("" : "+v"(raw));  // Or g++ makes a tree of the sums, and spills it.
#endif
    sum.raw = raw;
  }

  static HWY_INLINE Ints Widened(Ints pairs, int16_t factor) {
#if HWY_TARGET == HWY_AVX3
    return Ints{_mm512_madd_epi16(pairs.raw, _mm512_set1_epi16(factor))};
#else
    return Ints{_mm256_madd_epi16(pairs.raw, _mm256_set1_epi16(factor))};
#endif
  }

  static HWY_INLINE Sum Start(const ByteGroup& /*group*/, int /*row*/) {
    Sum sum;
    sum.nibbles[0] = sum.nibbles[kBits / 4 - 1] = hn::Zero(kInts);
    return sum;
  }
  static HWY_INLINE void Add(Ints codes, const Piece& piece, int row, int word, Sum& sum) {
    const Ints values = SplatWord(piece, row, word);
    AddPairs(kBits == 4 ? codes : LowNibbles(codes), values, sum.nibbles[0]);
    if constexpr (kBits == 8) AddPairs(HighNibbles(codes), values, sum.nibbles[1]);
  }
  static HWY_INLINE Ints Finish(const Sum* sums, const ByteGroup& group, int row) {
    Ints sum = Widened(sums[row].nibbles[0], 1) + hn::Set(kInts, group.starts[row]);
    if constexpr (kBits == 8) sum = sum + Widened(sums[row].nibbles[1], 16);
    return sum;
  }
};

#if HWY_TARGET == HWY_AVX3
// vpdpbusd, which is the same for either size of weights.
struct Vnni : WholeSums {
  static HWY_INLINE void Add(Ints codes, const Piece& piece, int row, int word, Sum& sum) {
    AddUnsignedDots(codes, SplatWord(piece, row, word), sum);
  }
};
#endif

#else  // Arm multiplies signed bytes, so 8-bit codes lose 128, and the starts make up for it.

template <int kBits>
HWY_INLINE Ints Signed(Ints codes) {
  return kBits == 8 ? hn::Xor(codes, Bytes(128)) : codes;
}

HWY_INLINE int8x16_t RawBytes(Ints v) { return vreinterpretq_s8_s32(v.raw); }

template <int kBits>
struct Baseline;

// smlal. A whole group fits in 16 bits, and so does the sum of two neighbours: 16 * 15 * 127.
template <>
struct Baseline<4> {
  struct Sum {
    int16x8_t low;
    int16x8_t high;
  };
  static constexpr bool kZipsWords = false;

  static HWY_INLINE Sum Start(const ByteGroup& /*group*/, int /*row*/) {
    return {vdupq_n_s16(0), vdupq_n_s16(0)};
  }
  static HWY_INLINE void Add(Ints codes, const Piece& piece, int row, int word, Sum& sum) {
    const int8x16_t values = RawBytes(SplatWord(piece, row, word));
    sum.low = vmlal_s8(sum.low, vget_low_s8(RawBytes(codes)), vget_low_s8(values));
    sum.high = vmlal_high_s8(sum.high, RawBytes(codes), values);
  }
  static HWY_INLINE Ints Finish(const Sum* sums, const ByteGroup& group, int row) {
    const int16x8_t pairs = vpaddq_s16(sums[row].low, sums[row].high);
    return Ints(vpadalq_s16(vdupq_n_s32(group.starts[row]), pairs));
  }
};

// smull. Only two products fit in 16 bits.
template <>
struct Baseline<8> : WholeSums {
  static HWY_INLINE void Add(Ints codes, const Piece& piece, int row, int word, Sum& sum) {
    const int8x16_t weights = RawBytes(Signed<8>(codes));
    const int8x16_t values = RawBytes(SplatWord(piece, row, word));
    const int16x8_t low = vmull_s8(vget_low_s8(weights), vget_low_s8(values));
    sum = Ints(vpadalq_s16(sum.raw, vpaddq_s16(low, vmull_high_s8(weights, values))));
  }
};

#if ONNXLIGHT_ARM_DOT_PRODUCTS
// The piece of this row and that of its neighbour.
HWY_INLINE Ints LoadRowPair(const Piece& piece, int row) {
  const auto* bytes = reinterpret_cast<const int8_t*>(&piece) + row / 2 * 16;
  return hn::BitCast(kInts, hn::LoadU(hn::Repartition<int8_t, IntTag>(), bytes));
}

// sdot.
template <int kBits>
struct DotProducts : WholeSums {
  static HWY_INLINE void Add(Ints codes, const Piece& piece, int row, int word, Sum& sum) {
    const Ints values = LoadRowPair(piece, row);
    switch (row % 2 * 2 + word) {
      case 0:
        return AddSignedDotsByLane<0>(Signed<kBits>(codes), values, sum);
      case 1:
        return AddSignedDotsByLane<1>(Signed<kBits>(codes), values, sum);
      case 2:
        return AddSignedDotsByLane<2>(Signed<kBits>(codes), values, sum);
      default:
        return AddSignedDotsByLane<3>(Signed<kBits>(codes), values, sum);
    }
  }
};

// smmla, for whole tiles. The Sum of an even row has the first two columns of that row and the
// next, and the Sum of an odd row has the last two.
template <int kBits>
struct MatrixProducts {
  using Sum = Ints;
  static constexpr bool kZipsWords = true;

  static HWY_INLINE Sum Start(const ByteGroup& group, int row) {
    const Ints starts = hn::LoadU(kInts, group.starts);
    return row < 2 ? hn::InterleaveLower(kInts, starts, starts)
                   : hn::InterleaveUpper(kInts, starts, starts);
  }
  static HWY_INLINE void Add(Ints codes, const Piece& piece, int row, int word, Sum& sum) {
    if (row % 2 == word) AddSignedBlocks(LoadRowPair(piece, row), Signed<kBits>(codes), sum);
  }
  static HWY_INLINE Ints Finish(const Sum* sums, const ByteGroup& /*group*/, int row) {
    return row % 2 == 0 ? hn::ConcatLowerLower(kInts, sums[row + 1], sums[row])
                        : hn::ConcatUpperUpper(kInts, sums[row], sums[row - 1]);
  }
};
#endif
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE::block_forms
HWY_AFTER_NAMESPACE();
#endif

#endif
