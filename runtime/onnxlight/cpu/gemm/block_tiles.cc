#include "onnxlight/cpu/gemm/block_tiles.h"

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/block_tiles.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/gemm/block_forms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE::block_forms {
namespace {

constexpr int kVectors = kRegisters / 8;
constexpr int64_t kPanel = kVectors * kLanes;

#if HWY_TARGET & (HWY_AVX3 | HWY_AVX2 | ONNXLIGHT_NEON_TARGETS)
HWY_INLINE Ints LoadWords(const float* from) { return hn::BitCast(kInts, Load(from)); }

// One of the two words of a piece, from weights that are stored in kBits.
template <int kBits>
HWY_INLINE Ints LoadCodes(const float* piece, int word) {
  if constexpr (kBits == 8) return LoadWords(piece + word * kPanel);
  return word == 0 ? LowNibbles(LoadWords(piece)) : HighNibbles(LoadWords(piece));
}

// The integer sums of one group, for kRows rows and kCount vectors of columns.
template <class Form, int kBits, int kRows, int kCount>
class GroupSums {
 public:
  HWY_INLINE explicit GroupSums(const ByteGroup& group) : group_(group) {
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows * kCount; ++i) {
      sums_[i / kRows][i % kRows] = Form::Start(group, i % kRows);
    }
  }

  HWY_INLINE void Add(const Piece& piece, const float* weights) {
    ONNXLIGHT_UNROLLED
    for (int word = 0; word < 2; ++word) {
      Ints codes[kCount];
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kCount; ++j) codes[j] = LoadCodes<kBits>(weights + j * kLanes, word);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kRows * kCount; ++i) {
        const int row = i / kCount;
        Form::Add(codes[i % kCount], piece, row, word, sums_[i % kCount][row]);
      }
    }
  }

  // The totals stay in memory, which leaves the registers to a tile twice as large.
  template <bool kHasZeros>
  HWY_INLINE void ScaleInto(const float* scales, float* totals) const {
    Floats row_scales[kRows];
    ONNXLIGHT_UNROLLED
    for (int row = 0; row < kRows; ++row) row_scales[row] = Splat(group_.scales[row]);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kCount; ++j) {
      const Floats scale = Load(scales + j * kLanes);
      const Floats zero = kHasZeros ? Load(scales + kPanel + j * kLanes) : Zeros();
      ONNXLIGHT_UNROLLED
      for (int row = 0; row < kRows; ++row) {
        Floats sum = hn::ConvertTo(kFloats, Form::Finish(sums_[j], group_, row)) * row_scales[row];
        if constexpr (kHasZeros) sum = hn::NegMulAdd(zero, Splat(group_.sums[row]), sum);
        float* total = totals + row * kPanel + j * kLanes;
        Store(hn::MulAdd(sum, scale, Load(total)), total);
      }
    }
  }

 private:
  const ByteGroup& group_;
  typename Form::Sum sums_[kCount][kRows];
};

// It does not prefetch: the hardware follows one stream faster by itself.
template <class Form, int kBits, int kRows>
void AddRun(const BlockRun& source, const ByteGroup* group, float* totals) {
  constexpr bool kFitsRegisters = kRows == 1 || sizeof(typename Form::Sum) == sizeof(Ints);
  constexpr int kCount = kFitsRegisters ? kVectors : kVectors / 2;
  constexpr int64_t kPieceStep = kBits / 4 * kPanel;
  const BlockRun run = source;
  const int64_t group_size = std::min<int64_t>(run.block_size, ByteGroup::kMostSize);
  const int64_t pieces = group_size / ByteGroup::kPieceSize;
  const float* at = run.data;
  for (int64_t block = 0; block < run.blocks; ++block) {
    const float* scales = at;
    at += run.has_zeros ? 2 * kPanel : kPanel;
    for (int64_t left = run.block_size; left > 0; left -= group_size) {
      for (int64_t column = 0; column < kPanel; column += kCount * kLanes) {
        GroupSums<Form, kBits, kRows, kCount> sums(*group);
        int64_t piece = 0;
        do {
          const float* weights = at + piece * kPieceStep + column;
          sums.Add(group->codes[piece], weights);
          sums.Add(group->codes[piece + 1], weights + kPieceStep);
          piece += 2;
        } while (piece < pieces);
        if (run.has_zeros) {
          sums.template ScaleInto<true>(scales + column, totals + column);
        } else {
          sums.template ScaleInto<false>(scales + column, totals + column);
        }
      }
      at += pieces * kPieceStep;
      ++group;
    }
  }
}

// Gives each code a byte.
template <int kBits, bool kZipsWords>
void Expand(const BlockRun& source, float* to) {
  const BlockRun run = source;
  const float* from = run.data;
  for (int64_t block = 0; block < run.blocks; ++block) {
    for (int i = 0; i < (run.has_zeros ? 2 : 1) * kVectors; ++i, from += kLanes, to += kLanes) {
      Store(Load(from), to);
    }
    for (int64_t piece = 0; piece < run.block_size / ByteGroup::kPieceSize; ++piece) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) {
        const Floats first = hn::BitCast(kFloats, LoadCodes<kBits>(from + j * kLanes, 0));
        const Floats second = hn::BitCast(kFloats, LoadCodes<kBits>(from + j * kLanes, 1));
        float* words = to + j * kLanes;
        Store(kZipsWords ? hn::InterleaveLower(kFloats, first, second) : first, words);
        Store(kZipsWords ? hn::InterleaveUpper(kFloats, first, second) : second, words + kPanel);
      }
      from += kBits / 4 * kPanel;
      to += 2 * kPanel;
    }
  }
}

template <int kBits, class Form, class TileForm = Form>
BlockTiles TilesOf() {
  BlockTiles tiles{.one_row = AddRun<Form, kBits, 1>,
                   .three_rows = AddRun<Form, kBits, 3>,
                   .four_rows = AddRun<TileForm, 8, 4>,
                   .code_shift = kBits == 8 && !HWY_ARCH_X86 ? 128 : 0};
  if constexpr (kBits == 4 || TileForm::kZipsWords) {
    tiles.expand = Expand<kBits, TileForm::kZipsWords>;
  }
  return tiles;
}

template <int kBits>
BlockTiles BestTiles() {
  [[maybe_unused]] const InstructionSet set = CurrentInstructionSet();
#if HWY_TARGET == HWY_AVX3
  if (set == InstructionSet::kAvx512Vnni) return TilesOf<kBits, Vnni>();
#elif ONNXLIGHT_ARM_DOT_PRODUCTS
  using Dots = DotProducts<kBits>;
  if (set == InstructionSet::kNeonI8mm) return TilesOf<kBits, Dots, MatrixProducts<kBits>>();
  if (set == InstructionSet::kNeonDot) return TilesOf<kBits, Dots>();
#endif
  return TilesOf<kBits, Baseline<kBits>>();
}
#else
template <int kBits>
BlockTiles BestTiles() {
  return {};
}
#endif

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE::block_forms

namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

BlockTiles ChooseBlockTiles(int64_t bits) {
  return bits == 4 ? block_forms::BestTiles<4>() : block_forms::BestTiles<8>();
}

void StorePanelResult(const PanelResult& source) {
  constexpr int64_t kWidth = block_forms::kPanel;
  const PanelResult r = source;
  for (int64_t row = 0; row < r.rows; ++row) {
    const float* totals = r.totals + row * r.digits * kWidth;
    for (int64_t j = 0; j < r.columns; j += kLanes) {
      Floats sum = Load(totals + j);
      for (int i = 1; i < r.digits; ++i) sum = sum + Load(totals + i * kWidth + j);
      if (r.bias != nullptr) sum = sum + LoadUpTo(r.bias + j, r.columns - j);
      StoreUpTo(sum, r.to + row * r.stride + j, r.columns - j);
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

BlockTiles BlockTilesFor(int64_t bits) { return ONNXLIGHT_DISPATCH(ChooseBlockTiles)(bits); }

void StoreTotals(const PanelResult& result) { ONNXLIGHT_DISPATCH(StorePanelResult)(result); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
