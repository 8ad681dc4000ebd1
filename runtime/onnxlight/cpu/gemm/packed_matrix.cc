#include "onnxlight/cpu/gemm/packed_matrix.h"

#include <algorithm>
#include <vector>

#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using onnx_kernels::CeilDiv;

PackedMatrix::PackedMatrix(RuntimeContext& rt, const StoredWeights& weights, bool is_transposed,
                           bool has_pairs)
    : k_(weights.shape()[is_transposed ? 1 : 0]),
      depth_(has_pairs ? PairCount(k_) : k_),
      n_(weights.shape()[is_transposed ? 0 : 1]),
      source_type_(weights.type()),
      is_transposed_(is_transposed),
      has_pairs_(has_pairs),
      panels_(AllocatePacked(rt, PackedSize(depth_, n_) * sizeof(float))) {
  // A band stays in the cache if it has to be copied or widened first.
  constexpr int64_t kBandElements = 1 << 14;
  constexpr int64_t kTaskElements = 1 << 19;
  const int64_t rows = weights.shape()[0];
  const int64_t length = weights.shape()[1];
  const int64_t unit = is_transposed ? PanelWidth() : 16;
  const int64_t band = CeilDiv(CeilDiv(kBandElements, length), unit) * unit;
  const int64_t task_rows = CeilDiv(kTaskElements, band * length) * band;
  rt.ParallelTasks(CeilDiv(rows, task_rows), [&](int64_t task, int /*thread*/) {
    const int64_t begin = task * task_rows;
    const int64_t end = std::min(rows, begin + task_rows);
    for (int64_t first = begin; first < end; first += band) {
      const int64_t count = std::min(band, end - first);
      const Tensor part = weights.Read(rt, first * length, {count, length});
      const FloatInput floats(rt, &part);
      if (is_transposed) {
        Pack({floats.data(), RightMatrix::kColumns, k_}, 0, k_, first, count);
      } else {
        Pack({floats.data(), RightMatrix::kRows, n_}, first, count, 0, n_);
      }
    }
    if (rows > task_rows) weights.ReleasePages(begin * length, (end - begin) * length);
  });
}

void PackedMatrix::Pack(const RightMatrix& part, int64_t first, int64_t count, int64_t column,
                        int64_t n) {
  float* panels = static_cast<float*>(panels_.get()) + column * depth_;
  if (!has_pairs_) return PackRows(part, first, count, k_, n, panels);
  std::vector<float> floats(PackedSize(count, n));
  PackRows(part, 0, count, count, n, floats.data());
  for (int64_t j = 0; j < n; j += PanelWidth()) {
    const int64_t width = PackedSize(1, std::min(PanelWidth(), n - j));
    PairRows(&floats[j * count], count, width, panels + j * depth_ + first / 2 * width);
  }
}

PackedForm<PackedMatrix> PackedMatrix::For(RuntimeContext& rt, int input,
                                           const StoredWeights& weights, bool is_transposed) {
  const int64_t k = weights.shape()[is_transposed ? 1 : 0];
  const int64_t n = weights.shape()[is_transposed ? 0 : 1];
  const bool has_pairs = MultipliesPairs(rt);
  const int64_t depth = has_pairs ? PairCount(k) : k;
  const Packing packing{.inputs = {input},
                        .form = wire::Concat({"matrix ", weights.type() + 0, " ", n,
                                              is_transposed ? " transposed" : ""}),
                        .bytes = static_cast<size_t>(PackedSize(depth, n)) * sizeof(float)};
  return {rt, packing, [&] { return PackedMatrix(rt, weights, is_transposed, has_pairs); }};
}

void PackedMatrix::ReadColumn(int64_t column, float* to, int64_t stride) const {
  const int64_t first = column - column % PanelWidth();
  const int64_t width = PackedSize(1, std::min(PanelWidth(), n_ - first));
  const float* from = view().data + first * depth_ + column - first;
  for (int64_t i = 0; i < k_; ++i) {
    to[i * stride] = has_pairs_ ? ValueOfPair(from + i / 2 * width, i % 2) : from[i * width];
  }
}

Tensor PackedMatrix::Unpacked(RuntimeContext& rt) const {
  Tensor weights = rt.Allocate(kFloat, is_transposed_ ? Shape{n_, k_} : Shape{k_, n_});
  auto* to = weights.MutableData<float>();
  for (int64_t j = 0; j < n_; ++j) {
    ReadColumn(j, is_transposed_ ? to + j * k_ : to + j, is_transposed_ ? 1 : n_);
  }
  return source_type_ == kFloat ? weights : OtherPrecision(rt, weights);
}

void MultiplyUnpacked(RuntimeContext& rt, const StoredWeights& weights, bool is_transposed,
                      const Product& product) {
  // A band that must be copied or widened takes memory from the run, which is short of it.
  const bool is_copied = weights.is_bytes() || weights.type() != kFloat;
  const int64_t band_elements = is_copied ? 1 << 15 : 1 << 20;
  const int64_t rows = weights.shape()[0];
  const int64_t length = weights.shape()[1];
  const int64_t band = CeilDiv(band_elements, length);
  for (int64_t first = 0; first < rows; first += band) {
    const int64_t count = std::min(band, rows - first);
    const Tensor part = weights.Read(rt, first * length, {count, length});
    const FloatInput floats(rt, &part);
    Product p = product;
    p.b = {floats.data(), is_transposed ? RightMatrix::kColumns : RightMatrix::kRows, length};
    if (is_transposed) {
      // The band gives some columns of the result.
      p.n = count;
      p.c += first;
      if (p.bias != nullptr) p.bias += first;
      if (p.addend != nullptr) p.addend += first;
    } else {
      // The band gives a part of each sum.
      p.k = count;
      p.a += first;
      if (first + count < rows) p.activation = {};
      if (first != 0) {
        p.bias = nullptr;
        p.addend = p.c;
        p.addend_stride = p.c_stride;
      }
    }
    Multiply(rt, p);
  }
  weights.ReleasePages(0, rows * length);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
