#include "onnxlight/cpu/gemm/integer_gemm.h"

#include <type_traits>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/integer_gemm.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/gemm/integer_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

using enum IntegerForm;

// NEON multiplies by lanes of a register for each row, which leaves no room for six.
constexpr int kTileRows = (HWY_TARGET & ONNXLIGHT_NEON_TARGETS) != 0 ? 4 : 6;
constexpr int kTileVectors = kRegisters / 8;
constexpr int64_t kPanel = kTileVectors * kLanes;

// One panel, and the rows of it that are next.
struct Tile {
  const IntegerRows& a;
  const IntegerResult& result;
  const int32_t* b_zeros;
  // Whether the sums need only their terms and a rounding, or only their terms and the addend.
  bool makes_codes;
  bool makes_floats = false;
  CodeRange range = {};
  const int8_t* weights = nullptr;
  std::span<const Outlier> outliers = {};
  intptr_t group_offset = 0;
  int64_t column = 0;
  int64_t count = 0;
  int64_t row = 0;
  // The tiles of a panel fetch the next one into the cache between them, a little in each turn.
  uintptr_t ahead = 0;
  uintptr_t ahead_step = 0;
  alignas(64) ColumnTerms terms[kTileVectors] = {};
};

// The way through memory, for the last rows and for any kind of result.
HWY_NOINLINE void FinishTile(const Tile& tile, int32_t* sums) {
  const int64_t rows = std::min<int64_t>(kTileRows, tile.a.count - tile.row);
  StoreSums(tile.result,
            {sums, kPanel, tile.terms, tile.a.first + tile.row, rows, tile.column, tile.count});
}

// Sets a panel of sums for each row.
template <int kRows>
HWY_NOINLINE void MultiplyOutliers(const Tile& tile, uint32_t* HWY_RESTRICT sums) {
  const uint8_t* rows[kRows];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) rows[i] = tile.a.starts[tile.row + i] + tile.group_offset;
  ONNX_LIGHT_UNROLL(24)
  for (int i = 0; i < kRows * kTileVectors; ++i) {
    hn::Store(hn::Zero(kInts), kInts, reinterpret_cast<int32_t*>(sums) + i * kLanes);
  }
  const intptr_t* steps = tile.a.steps.data();
  for (const Outlier& outlier : tile.outliers) {
    const intptr_t offset = steps[outlier.step] + outlier.place;
    const int weight = outlier.weight;
    uint32_t* sum = sums + outlier.column;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i)
      sum[i * kPanel] += static_cast<uint32_t>(rows[i][offset] * weight);
  }
}

template <int kRows, int kVectors>
HWY_INLINE void SubtractWeightZeros(const Tile& tile, Ints (&sums)[kRows][kVectors]) {
  const auto* zeros = reinterpret_cast<const float*>(tile.b_zeros + tile.column);
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    const Ints zero = hn::BitCast(kInts, LoadUpTo(zeros + j * kLanes, tile.count - j * kLanes));
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i)
      sums[i][j] = sums[i][j] - Times(zero, tile.a.sums[tile.row + i]);
  }
}

template <int kVectors>
HWY_INLINE void StoreCodesOf(const Tile& tile, const Ints (&sums)[kTileRows][kVectors]) {
  const Rounder round(tile.range);
  const int64_t n = tile.result.columns;
  const int64_t last_count = tile.count - (kVectors - 1) * kLanes;
  uint8_t* y = static_cast<uint8_t*>(tile.result.y) + (tile.a.first + tile.row) * n + tile.column;
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    const Floats scale = Load(tile.terms[j].scale);
    const Floats bias = Load(tile.terms[j].bias);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kTileRows; ++i) {
      const Ints codes = round(hn::MulAdd(hn::ConvertTo(kFloats, sums[i][j]), scale, bias));
      StoreCodes(codes, y + i * n + j * kLanes, j + 1 < kVectors ? kLanes : last_count);
    }
  }
}

// For a whole tile.
HWY_INLINE void StoreFloatsOf(const Tile& tile, const Ints (&sums)[kTileRows][kTileVectors]) {
  const IntegerResult& result = tile.result;
  const int64_t n = result.columns;
  const int64_t row = tile.a.first + tile.row;
  const int64_t stride = result.addend_stride;
  const float* addend =
      result.addend != nullptr ? result.addend + row * stride + tile.column : nullptr;
  float* y = static_cast<float*>(result.y) + row * n + tile.column;
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kTileVectors; ++j) {
    const Floats scale = Load(tile.terms[j].scale);
    const Floats bias = Load(tile.terms[j].bias);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kTileRows; ++i) {
      Floats v = hn::MulAdd(hn::ConvertTo(kFloats, sums[i][j]), scale, bias);
      if (addend != nullptr) v = v + Load(addend + i * stride + j * kLanes);
      Store(v, y + i * n + j * kLanes);
    }
  }
  if (!result.activation.is_identity()) Activate(result.activation, y, y, kPanel, kTileRows, n);
}

template <IntegerForm kForm, int kRows, int kVectors>
void MultiplyTile(const Tile& tile) {
  using Step = IntegerStep<kForm>;
  constexpr IntegerLayout kLayout = IntegerLayout::Of(kForm);
  constexpr int kWeightsInStep = kLayout.step * kVectors * kLanes;
  HWY_ALIGN int32_t results[kRows * kPanel];
  if constexpr (kForm == kSmallQuads) {
    MultiplyOutliers<kRows>(tile, reinterpret_cast<uint32_t*>(results));
  }
  const uint8_t* rows[kRows];
  Ints sums[kRows][kVectors];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    rows[i] = tile.a.starts[tile.row + i] + tile.group_offset;
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) sums[i][j] = tile.terms[j].Start();
  }
  if (tile.b_zeros != nullptr) SubtractWeightZeros(tile, sums);
  if constexpr (kForm == kNeonBlocks) Step::Exchange(sums);
  const int8_t* b = tile.weights;
  uintptr_t ahead = tile.ahead;
  const intptr_t* step = tile.a.steps.data();
  const intptr_t* const end = step + tile.a.steps.size();
  do {
    Prefetch(ahead);
    if constexpr (kWeightsInStep > 128 && kRows < kTileRows) Prefetch(ahead + 64);
    ahead += tile.ahead_step;
    Step::Add(rows, *step, b, sums);
    b += kWeightsInStep;
  } while (++step != end);
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      Settle(sums[i][j]);
      if constexpr (kForm == kSmallQuads) {
        sums[i][j] = sums[i][j] + hn::Load(kInts, results + i * kPanel + j * kLanes);
      }
    }
  }
  if constexpr (kForm == kNeonBlocks) Step::Exchange(sums);

  // The slower forms of AVX-512 would gain too little for the size of this.
  constexpr bool kStoresDirectly = HWY_TARGET != HWY_AVX3 || kForm == kQuads;
  if constexpr (kRows == kTileRows && kStoresDirectly) {
    const bool has_all_rows = tile.row + kTileRows <= tile.a.count;
    if (has_all_rows && tile.makes_codes) return StoreCodesOf(tile, sums);
    if constexpr (kVectors == kTileVectors) {
      if (has_all_rows && tile.makes_floats) return StoreFloatsOf(tile, sums);
    }
  }
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      hn::Store(sums[i][j], kInts, results + i * kPanel + j * kLanes);
    }
  }
  FinishTile(tile, results);
}

// The last rows take a tile of up to kSpareRows more, which keeps the code small.
template <IntegerForm kForm, int kVectors>
auto* TileOfRows(int64_t rows) {
  if constexpr (kVectors == kTileVectors) {
    if constexpr (kForm != kNeonBlocks) {
      if (rows == 1) return &MultiplyTile<kForm, 1, kVectors>;
    }
    if (rows == 3 || rows == 4) return &MultiplyTile<kForm, 4, kVectors>;
  }
  if (rows <= 2) return &MultiplyTile<kForm, 2, kVectors>;
  return &MultiplyTile<kForm, kTileRows, kVectors>;
}

template <IntegerForm kForm, int kVectors = kTileVectors>
auto* TileOf(int64_t rows, int64_t columns) {
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kLanes) return TileOf<kForm, kVectors - 1>(rows, columns);
  }
  return TileOfRows<kForm, kVectors>(rows);
}

// Those of a - a.zero, in one group.
template <IntegerForm kForm>
void SumRows(const IntegerRows& a, intptr_t group_offset, const IntegerShape& shape) {
  constexpr IntegerLayout kLayout = IntegerLayout::Of(kForm);
  using Byte = std::conditional_t<kLayout.left_flip != 0, int8_t, uint8_t>;
  using Element = std::conditional_t<kLayout.left_size == 2, int16_t, Byte>;
  const int64_t run_length = shape.run_length;
  const int64_t run_steps = std::ssize(a.steps) / shape.runs;
  const auto zeros = static_cast<uint32_t>(shape.runs * run_length * a.zero);
  for (int64_t i = 0; i < a.count + IntegerRows::kSpareRows; ++i) {
    uint32_t sum = 0;
    for (int64_t run = 0; run < shape.runs; ++run) {
      const auto* from =
          reinterpret_cast<const Element*>(a.starts[i] + group_offset + a.steps[run * run_steps]);
      for (int64_t k = 0; k < run_length; ++k) sum += static_cast<uint32_t>(from[k] + 0);
    }
    a.sums[i] = sum - zeros;
  }
}

template <IntegerForm kForm>
void MultiplyPanels(const IntegerRows& a, const PackedIntegers& b, const int32_t* b_zeros,
                    onnx_kernels::IndexRange panels, const IntegerResult& result) {
  constexpr IntegerLayout kLayout = IntegerLayout::Of(kForm);
  const IntegerShape& shape = b.shape;
  const int64_t depth = shape.padded_depth();
  const int64_t padded_columns = shape.padded_columns();
  const int64_t group_panels = shape.panels();
  const auto* column_sums = static_cast<const int32_t*>(b.column_sums.address());
  const int64_t tiles = onnx_kernels::CeilDiv(a.count, int64_t{kTileRows});
  Tile tile{.a = a, .result = result, .b_zeros = b_zeros, .makes_codes = result.is_requantized()};
  tile.ahead_step = static_cast<uintptr_t>(onnx_kernels::CeilDiv(kLayout.step * kPanel, tiles));
  if (result.scheme && tile.makes_codes) tile.range = result.scheme->Range(result.activation);
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const int64_t group = panel / group_panels;
    const int64_t within = panel % group_panels * kPanel;
    const int64_t packed_column = group * padded_columns + within;
    tile.weights = static_cast<const int8_t*>(b.bytes.address()) + packed_column * depth;
    if constexpr (kForm == kSmallQuads) {
      const size_t* starts = b.outlier_starts.data() + panel;
      tile.outliers = {b.outliers.data() + starts[0], starts[1] - starts[0]};
    }
    tile.group_offset = static_cast<intptr_t>(group * a.group_step);
    tile.column = group * shape.columns + within;
    tile.count = std::min(kPanel, shape.columns - within);
    tile.makes_floats = result.type() == core::runtime::kFloat && tile.count == kPanel;
    tile.ahead = reinterpret_cast<uintptr_t>(tile.weights) + tile.count * depth;
    for (int64_t j = 0; j < tile.count; j += kLanes) {
      tile.terms[j / kLanes].Set(result, tile.column + j, tile.count - j,
                                 column_sums + packed_column + j, a.zero);
    }
    if (b_zeros != nullptr && (within == 0 || panel == panels.begin)) {
      SumRows<kForm>(a, tile.group_offset, shape);
    }
    auto* const whole = TileOf<kForm>(kTileRows, tile.count);
    for (tile.row = 0; tile.row + kTileRows <= a.count; tile.row += kTileRows) {
      whole(tile);
      tile.ahead += tile.ahead_step * (depth / kLayout.step);
    }
    if (tile.row < a.count) TileOf<kForm>(a.count - tile.row, tile.count)(tile);
  }
}

auto* PanelsFunction([[maybe_unused]] IntegerForm form) {
#if HWY_TARGET == HWY_AVX3
  if (form == kQuads) return MultiplyPanels<kQuads>;
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if (form == kSmallQuads) return MultiplyPanels<kSmallQuads>;
#endif
#if ONNXLIGHT_ARM_DOT_PRODUCTS
  if (form == kNeonDots) return MultiplyPanels<kNeonDots>;
  if (form == kNeonBlocks) return MultiplyPanels<kNeonBlocks>;
#endif
#if HWY_TARGET & ONNXLIGHT_NEON_TARGETS
  return MultiplyPanels<kNeonLanes>;
#else
  return MultiplyPanels<kPairs>;
#endif
}

IntegerLayout LayoutOf(IntegerForm form) {
  IntegerLayout layout = IntegerLayout::Of(form);
  layout.lanes = kLanes;
  layout.panel_width = kPanel;
  return layout;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

IntegerForm CurrentIntegerForm() {
  switch (CurrentInstructionSet()) {
    case InstructionSet::kAvx512Vnni:
      return IntegerForm::kQuads;
    case InstructionSet::kNeonI8mm:
      return IntegerForm::kNeonBlocks;
    case InstructionSet::kNeonDot:
      return IntegerForm::kNeonDots;
    default:
      // On aarch64 the portable form is NEON's too.
      return (HWY_STATIC_TARGET & ONNXLIGHT_NEON_TARGETS) != 0 ? IntegerForm::kNeonLanes
                                                               : IntegerForm::kPairs;
  }
}

}  // namespace

const IntegerLayout& IntegerLayout::Current() {
  static const IntegerLayout layout = ONNXLIGHT_DISPATCH(LayoutOf)(CurrentIntegerForm());
  return layout;
}

const IntegerLayout& IntegerLayout::For(const core::runtime::Tensor& weights) {
  const InstructionSet set = CurrentInstructionSet();
  if (set != InstructionSet::kAvx2 && set != InstructionSet::kAvx512) return Current();
  // An outlier costs about half a step, of 32 pairs. Trained weights have few, uniform ones many.
  constexpr int64_t kMostSamples = 2048;
  constexpr int64_t kPairsToAnOutlier = 45;
  const auto* codes = static_cast<const uint8_t*>(weights.bytes());
  const uint8_t flip = FlipOf(weights.type()) ^ 0x80;
  const int64_t pairs = weights.size() / 2;
  const int64_t samples = std::min(pairs, kMostSamples);
  int64_t outliers = 0;
  for (int64_t i = 0; i < samples; ++i) {
    // In a few runs, so that most pages of a mapped file stay untouched.
    constexpr int64_t kRun = 128;
    const uint8_t* pair = codes + 2 * ((i - i % kRun) * (pairs / samples) + i % kRun);
    if (MaySaturate(static_cast<int8_t>(pair[0] ^ flip), static_cast<int8_t>(pair[1] ^ flip))) {
      ++outliers;
    }
  }
  static const IntegerLayout quads = ONNXLIGHT_DISPATCH(LayoutOf)(IntegerForm::kSmallQuads);
  return outliers * kPairsToAnOutlier <= samples ? quads : Current();
}

void MultiplyIntegers(const IntegerRows& a, const PackedIntegers& b, const int32_t* b_zeros,
                      onnx_kernels::IndexRange panels, const IntegerResult& result) {
  const IntegerLayout& layout = *b.shape.layout;
  ONNXLIGHT_DISPATCH(PanelsFunction)(layout.form)(a, b, b_zeros, panels, result);
  const int64_t group_panels = b.shape.panels();
  const auto column_of = [&](int64_t panel) {
    return panel / group_panels * b.shape.columns + panel % group_panels * layout.panel_width;
  };
  const int64_t column = column_of(panels.begin);
  result.LookUp(a.first, a.count, column, column_of(panels.end) - column);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
