#include "onnxlight/cpu/gemm/integer_packing.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "onnxlight/kernels/toolkit/arguments.h"
#include "onnxlight/system/processor.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace core::runtime;
using onnx_kernels::CeilDiv;

constexpr int64_t kWidestIntegerPanel = 64;

uint8_t ToSignedFlip(DataType type) { return type == kUint8 ? 0x80 : 0; }

int64_t WidthOfPanelAt(const IntegerShape& shape, int64_t column) {
  return std::min<int64_t>(shape.layout->panel_width, shape.padded_columns() - column);
}

PackedIntegers Unfilled(DataType type, const IntegerShape& shape, RuntimeContext* rt) {
  const auto allocate = [&](DataType element, const Shape& dims) {
    return rt != nullptr ? rt->Allocate(element, dims) : Tensor(element, dims);
  };
  PackedIntegers packed;
  packed.type = type;
  packed.shape = shape;
  packed.bytes = allocate(kInt8, {shape.groups, shape.padded_columns(), shape.padded_depth()});
  packed.column_sums = allocate(kUint32, {shape.groups, shape.padded_columns()});
  packed.column_sums.Zero();
  return packed;
}

// Interleaves kGroup rows of a panel. The compiler makes vector code of it.
template <int kGroup>
void InterleaveRows(const uint8_t* __restrict from, int64_t stride, int64_t columns, uint8_t flip,
                    int8_t* __restrict to, uint32_t* __restrict sums) {
  for (int64_t j = 0; j < columns; ++j) {
    int16_t sum = 0;
    ONNX_LIGHT_UNROLL(8)
    for (int i = 0; i < kGroup; ++i) {
      const auto value = static_cast<int8_t>(from[i * stride + j] ^ flip);
      to[j * kGroup + i] = value;
      sum = static_cast<int16_t>(sum + value);
    }
    sums[j] += static_cast<uint32_t>(sum);
  }
}

template <int kGroup>
void PackIntegerRows(const uint8_t* from, PackedIntegers& b) {
  constexpr int64_t kBand = 32;
  const uint8_t flip = ToSignedFlip(b.type);
  const int64_t k = b.shape.run_length;
  const int64_t n = b.shape.columns;
  const int64_t depth = b.shape.padded_depth();
  const int64_t panel_width = b.shape.layout->panel_width;
  auto* packed = b.bytes.MutableData<int8_t>();
  auto* sums = b.column_sums.MutableData<uint32_t>();
  for (int64_t band = 0; band < depth; band += kBand) {
    for (int64_t column = 0; column < n; column += panel_width) {
      const int64_t width = WidthOfPanelAt(b.shape, column);
      const int64_t columns = std::min(width, n - column);
      for (int64_t row = band; row < std::min(depth, band + kBand); row += kGroup) {
        int8_t* to = packed + column * depth + row * width;
        if (columns < width) std::fill_n(to, kGroup * width, 0);
        if (row + kGroup <= k) {
          InterleaveRows<kGroup>(from + row * n + column, n, columns, flip, to, sums + column);
          continue;
        }
        uint8_t last_rows[kGroup * kWidestIntegerPanel];
        std::fill_n(last_rows, sizeof(last_rows), flip);
        for (int64_t i = 0; i < k - row; ++i) {
          std::copy_n(from + (row + i) * n + column, columns, last_rows + i * kWidestIntegerPanel);
        }
        InterleaveRows<kGroup>(last_rows, kWidestIntegerPanel, columns, flip, to, sums + column);
      }
    }
  }
}

// Returns their sum.
uint32_t CopyAsSigned(const uint8_t* __restrict from, uint8_t flip, int8_t* __restrict to,
                      int64_t count) {
  uint32_t sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    to[i] = static_cast<int8_t>(from[i] ^ flip);
    sum += static_cast<uint32_t>(to[i] + 0);
  }
  return sum;
}

// From the `lanes` columns of one vector, which follow each other.
template <int kGroup>
void InterleaveColumns(const int8_t* from, int64_t depth, int64_t lanes, int8_t* to,
                       int64_t width) {
  for (int64_t i = 0; i < depth; i += kGroup) {
    for (int64_t j = 0; j < lanes; ++j) {
      std::memcpy(to + i * width + j * kGroup, from + j * depth + i, kGroup);
    }
  }
}

template <class Work>
void WithGroup(const IntegerLayout& layout, const Work& work) {
  if constexpr (ONNX_LIGHT_X86_64 == 0) {
    if (layout.group == 1) return work.template operator()<1>();
    if (layout.group == 8) return work.template operator()<8>();
  }
  if (layout.group == 2) return work.template operator()<2>();
  work.template operator()<4>();
}

// Takes the second weight out of each pair that may saturate.
void TakeOutliers(PackedIntegers& b) {
  const IntegerShape& shape = b.shape;
  if (shape.layout->form != IntegerForm::kSmallQuads) return;
  constexpr int kStep = IntegerLayout::Of(IntegerForm::kSmallQuads).step;
  const int64_t steps = shape.padded_depth() / kStep;
  auto* weights = b.bytes.MutableData<int8_t>();
  for (int64_t panel = 0; panel < shape.groups * shape.panels(); ++panel) {
    b.outlier_starts.push_back(b.outliers.size());
    const int64_t size =
        WidthOfPanelAt(shape, panel % shape.panels() * shape.layout->panel_width) * kStep;
    for (int64_t step = 0; step < steps; ++step, weights += size) {
      for (int64_t i = 1; i < size; i += 2) {
        if (!MaySaturate(weights[i - 1], weights[i])) continue;
        b.outliers.push_back({static_cast<int32_t>(step), static_cast<uint8_t>(i % kStep),
                              static_cast<uint8_t>(i / kStep), weights[i]});
        weights[i] = 0;
      }
    }
  }
  b.outlier_starts.push_back(b.outliers.size());
  b.outliers.shrink_to_fit();
}

}  // namespace

int64_t IntegerShape::padded_run() const {
  const int64_t step = layout->step;
  return CeilDiv(run_length, step) * step;
}

int64_t IntegerShape::padded_columns() const {
  const int64_t lanes = layout->lanes;
  return CeilDiv(columns, lanes) * lanes;
}

int64_t IntegerShape::panels() const { return CeilDiv(columns, int64_t{layout->panel_width}); }

size_t IntegerShape::bytes() const {
  return static_cast<size_t>(groups * padded_columns()) * (padded_depth() + sizeof(uint32_t));
}

PackedIntegers PackedIntegers::OfMatrix(const Tensor& b, bool is_transposed, RuntimeContext* rt) {
  const auto* from = static_cast<const uint8_t*>(b.bytes());
  const IntegerLayout* layout = &IntegerLayout::For(b);
  if (is_transposed) {
    const int64_t k = b.dim(1);
    return OfColumns(b.type(), {.columns = b.dim(0), .run_length = k, .layout = layout}, rt,
                     [&](int64_t column, uint8_t* to) { std::copy_n(from + column * k, k, to); });
  }
  PackedIntegers packed =
      Unfilled(b.type(), {.columns = b.dim(1), .run_length = b.dim(0), .layout = layout}, rt);
  WithGroup(*layout, [&]<int kGroup>() { PackIntegerRows<kGroup>(from, packed); });
  TakeOutliers(packed);
  return packed;
}

PackedIntegers PackedIntegers::OfColumns(DataType type, const IntegerShape& shape,
                                         RuntimeContext* rt,
                                         utils::FunctionRef<void(int64_t, uint8_t*)> write) {
  PackedIntegers packed = Unfilled(type, shape, rt);
  const IntegerLayout& layout = *shape.layout;
  const int64_t depth = shape.padded_depth();
  const int64_t padded_run = shape.padded_run();
  std::vector<uint8_t> given(shape.runs * shape.run_length);
  std::vector<int8_t> columns(layout.lanes * depth);
  for (int64_t group = 0; group < shape.groups; ++group) {
    const int64_t start = group * shape.padded_columns();
    auto* sums = packed.column_sums.MutableData<uint32_t>() + start;
    for (int64_t first = 0; first < shape.columns; first += layout.lanes) {
      const int64_t count = std::min<int64_t>(layout.lanes, shape.columns - first);
      std::fill(columns.begin() + count * depth, columns.end(), 0);
      for (int64_t j = 0; j < count; ++j) {
        write(group * shape.columns + first + j, given.data());
        for (int64_t run = 0; run < shape.runs; ++run) {
          sums[first + j] += CopyAsSigned(&given[run * shape.run_length], ToSignedFlip(type),
                                          &columns[j * depth + run * padded_run], shape.run_length);
        }
      }
      const int64_t within = first % layout.panel_width;
      const int64_t width = WidthOfPanelAt(shape, first - within);
      int8_t* to = packed.bytes.MutableData<int8_t>() + (start + first - within) * depth +
                   within * layout.group;
      WithGroup(layout, [&]<int kGroup>() {
        InterleaveColumns<kGroup>(columns.data(), depth, layout.lanes, to, width);
      });
    }
  }
  TakeOutliers(packed);
  return packed;
}

Tensor PackedIntegers::ColumnZeros(DataType type, int64_t n, const Tensor* given,
                                   RuntimeContext* rt) {
  constexpr uint8_t kZero = 0;
  const auto* from = given != nullptr ? static_cast<const uint8_t*>(given->bytes()) : &kZero;
  const int64_t count = given != nullptr ? given->size() : 1;
  const uint8_t flip = ToSignedFlip(type);
  if (std::count(from, from + count, flip) == count) return {};
  Tensor zeros = rt != nullptr ? rt->Allocate(kInt32, {n}) : Tensor(kInt32, {n});
  auto* to = zeros.MutableData<int32_t>();
  for (int64_t j = 0; j < n; ++j) to[j] = static_cast<int8_t>(from[count == 1 ? 0 : j] ^ flip) + 0;
  return zeros;
}

Tensor PackedIntegers::Unpacked(RuntimeContext& rt, bool is_transposed) const {
  const IntegerLayout& layout = *shape.layout;
  const int64_t k = shape.run_length;
  const int64_t n = shape.columns;
  Tensor b = rt.Allocate(type, is_transposed ? Shape{n, k} : Shape{k, n});
  auto* to = static_cast<uint8_t*>(b.mutable_bytes());
  for (int64_t j = 0; j < n; ++j) {
    const int64_t within = j % layout.panel_width;
    const int64_t width = WidthOfPanelAt(shape, j - within);
    const auto* column = static_cast<const uint8_t*>(bytes.bytes()) +
                         (j - within) * shape.padded_depth() + within * layout.group;
    for (int64_t i = 0; i < k; ++i) {
      const int64_t place = i % layout.group;
      to[is_transposed ? j * k + i : i * n + j] =
          column[(i - place) * width + place] ^ ToSignedFlip(type);
    }
  }
  for (size_t panel = 0; panel + 1 < outlier_starts.size(); ++panel) {
    for (size_t index = outlier_starts[panel]; index < outlier_starts[panel + 1]; ++index) {
      const Outlier& outlier = outliers[index];
      const int64_t i = int64_t{outlier.step} * layout.step + outlier.place;
      const int64_t j = static_cast<int64_t>(panel) * layout.panel_width + outlier.column;
      to[is_transposed ? j * k + i : i * n + j] =
          static_cast<uint8_t>(outlier.weight) ^ ToSignedFlip(type);
    }
  }
  return b;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
