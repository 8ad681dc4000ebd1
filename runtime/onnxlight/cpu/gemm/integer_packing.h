// Weights of 8 bits, in the order in which the instruction set multiplies them.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Whether two weights of one sign, times 255, could pass 16 bits.
inline bool MaySaturate(int8_t first, int8_t second) {
  return static_cast<unsigned>(first + second + 128) > 256;
}

// The instructions that multiply.
enum class IntegerForm : uint8_t {
  kPairs,  // Two int16 to a lane.
  kQuads,  // VNNI: four unsigned by four signed bytes to a lane.
  // The same by way of x86's sums of two products, which saturate at 16 bits. So it is for weights
  // of which no pair passes 128 in size, once a few Outliers are taken out.
  kSmallQuads,
  kNeonLanes,   // smlal: one int16 to a lane.
  kNeonDots,    // sdot: four signed bytes to a lane.
  kNeonBlocks,  // usmmla: two rows by two columns, of eight bytes each.
};

struct IntegerLayout {
  static constexpr IntegerLayout Of(IntegerForm form) {
    switch (form) {
      case IntegerForm::kQuads:
      case IntegerForm::kSmallQuads:
        return {.form = form, .group = 4, .step = 4};
      case IntegerForm::kNeonLanes:
        return {.form = form, .group = 1, .step = 4, .left_size = 2};
      case IntegerForm::kNeonDots:
        return {.form = form, .group = 4, .step = 8, .left_flip = 0x80};
      case IntegerForm::kNeonBlocks:
        return {.form = form, .group = 8, .step = 8};
      case IntegerForm::kPairs:
        break;
    }
    return {.form = form, .group = 2, .step = 2, .left_size = 2};
  }
  // That of the current instruction set, for any weights. These two also set the last two members.
  static const IntegerLayout& Current();
  // The fastest for these, judged by a sample.
  static const IntegerLayout& For(const core::runtime::Tensor& weights);

  IntegerForm form;
  int group;              // So many weights of a column lie side by side.
  int step;               // So many does one turn of the inner loop take.
  int left_size = 1;      // The bytes of an element of the left factor.
  uint8_t left_flip = 0;  // 0x80 if those are signed.
  int lanes = 0;
  int panel_width = 0;
};

// A column of weights, or a row of the left factor, is some runs of one length. Each group has its
// own columns, and its own part of the left factor.
struct IntegerShape {
  int64_t padded_run() const;
  int64_t padded_depth() const { return runs * padded_run(); }
  int64_t padded_columns() const;
  int64_t panels() const;  // Of one group.
  // Those that PackedIntegers take.
  size_t bytes() const;

  int64_t groups = 1;
  int64_t columns = 0;
  int64_t runs = 1;
  int64_t run_length = 0;
  const IntegerLayout* layout = &IntegerLayout::Current();
};

// A weight that is multiplied alone, and is 0 in its panel.
struct Outlier {
  int32_t step;
  uint8_t place;   // Within the step.
  uint8_t column;  // Within the panel.
  int16_t weight;
};

// In panels of columns. The last of a group has only as many vectors as it needs.
struct PackedIntegers {
  using RuntimeContext = core::runtime::RuntimeContext;
  using Tensor = core::runtime::Tensor;

  PackedIntegers() = default;
  // `b` is a matrix of int8 or uint8, and not empty. The memory comes from `rt`, if there is one.
  static PackedIntegers OfMatrix(const Tensor& b, bool is_transposed, RuntimeContext* rt);
  // `write` gives the runs of a column, counted through the groups, as bytes of that type.
  static PackedIntegers OfColumns(core::runtime::DataType type, const IntegerShape& shape,
                                  RuntimeContext* rt,
                                  utils::FunctionRef<void(int64_t column, uint8_t* to)> write);
  // The opposite of OfMatrix.
  Tensor Unpacked(RuntimeContext& rt, bool is_transposed) const;
  // From no zero point, one, or one for each of n columns: an int32 for each, as for the packed
  // bytes. Empty if all of those are 0.
  static Tensor ColumnZeros(core::runtime::DataType type, int64_t n, const Tensor* given,
                            RuntimeContext* rt);

  core::runtime::DataType type = core::runtime::kUndefined;
  IntegerShape shape;
  Tensor bytes;        // Signed: those of a uint8 are less 128.
  Tensor column_sums;  // Of those bytes, for each padded column.
  // For kSmallQuads: those of panel i are from outlier_starts[i] on, and end where the next start.
  std::vector<Outlier> outliers;
  std::vector<size_t> outlier_starts;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
