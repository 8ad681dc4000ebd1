#include "onnxlight/cpu/attention/attention.h"

#include <algorithm>

#include "onnxlight/cpu/gemm/gemm.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// The scores of so many queries stay in the nearest caches.
constexpr int64_t kBlockRows = 48;

void ApplyMask(const Attention& a, const bool* mask, const float* bias, float* scores,
               int64_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(mask);
  const uint8_t hides = a.hides ? 1 : 0;
  const float hidden = a.hidden_score;
  if (a.mask.column_stride == 1) {
    for (int64_t j = 0; j < count; ++j) scores[j] = bytes[j] == hides ? hidden : scores[j];
  } else if (*bytes == hides) {
    std::fill_n(scores, count, hidden);
  }
  if (bias == nullptr) return;
  for (int64_t j = 0; j < count; ++j) scores[j] += bias[j];
}

// The memory of one task.
class Worker {
 public:
  Worker(RuntimeContext& rt, const Attention& a)
      : rt_(rt),
        a_(a),
        packs_(a.queries > kBlockRows),
        key_floats_(packs_ ? PackedSize(a.size, a.keys) : 0),
        value_floats_(packs_ ? PackedSize(a.keys, a.value_size) : 0),
        memory_(rt.Allocate(
            kFloat, {key_floats_ + value_floats_ + std::min(a.queries, kBlockRows) * a.keys})) {}

  void Attend(int64_t item, int64_t head, int64_t begin, int64_t end) {
    const Matrices<const float>& key = a_.key;
    const float* first_key = key.At(item, head / a_.group);
    RightMatrix keys = key.column_stride == 1
                           ? RightMatrix{first_key, RightMatrix::kColumns, key.row_stride}
                           : RightMatrix{first_key, RightMatrix::kRows, key.column_stride};
    RightMatrix values{a_.value.At(item, head / a_.group), RightMatrix::kRows, a_.value.row_stride};
    auto* memory = memory_.MutableData<float>();
    if (packs_) {
      PackRows(keys, 0, a_.size, a_.size, a_.keys, memory);
      keys = {memory};
      // A causal block takes only the first rows, which the packed form cannot give.
      if (a_.past < 0) {
        PackRows(values, 0, a_.keys, a_.keys, a_.value_size, memory + key_floats_);
        values = {memory + key_floats_};
      }
    }
    const int64_t height = CeilDiv(end - begin, CeilDiv(end - begin, kBlockRows));
    for (int64_t row = begin; row < end; row += height) {
      if (row != begin) rt_.ThrowIfCancelled();
      AttendBlock(item, head, row, std::min(height, end - row), keys, values);
    }
  }

 private:
  void AttendBlock(int64_t item, int64_t head, int64_t row, int64_t rows, const RightMatrix& keys,
                   const RightMatrix& values) {
    int64_t width = a_.keys;
    if (a_.past >= 0) {
      const int64_t unit = packs_ ? PanelWidth() : 1;
      width = std::min(width, CeilDiv(a_.past + row + rows, unit) * unit);
    }
    float* scores = memory_.MutableData<float>() + key_floats_ + value_floats_;
    const float* bias = a_.bias.data != nullptr ? a_.bias.At(item, head, row) : nullptr;
    const bool has_mask = a_.mask.data != nullptr;
    Multiply({.m = rows,
              .n = width,
              .k = a_.size,
              .a = a_.query.At(item, head, row),
              .a_stride = a_.query.row_stride,
              .b = keys,
              .c = scores,
              .c_stride = width,
              .alpha = a_.scale,
              .addend = has_mask ? nullptr : bias,
              .addend_stride = a_.bias.row_stride});
    for (int64_t i = 0; i < rows && has_mask; ++i) {
      ApplyMask(a_, a_.mask.At(item, head, row + i),
                bias != nullptr ? bias + i * a_.bias.row_stride : nullptr, scores + i * width,
                width);
    }
    for (int64_t i = 0; i < rows && a_.past >= 0; ++i) {
      std::fill(scores + i * width + std::min(width, a_.past + row + i + 1),
                scores + (i + 1) * width, -Activation::kInfinity);
    }
    SoftmaxRows(scores, scores, rows, width, a_.zero_rows);
    Multiply({.m = rows,
              .n = a_.value_size,
              .k = width,
              .a = scores,
              .a_stride = width,
              .b = values,
              .c = a_.result.At(item, head, row),
              .c_stride = a_.result.row_stride});
  }

  RuntimeContext& rt_;
  const Attention& a_;
  bool packs_;
  int64_t key_floats_;
  int64_t value_floats_;
  Tensor memory_;
};

}  // namespace

void Attend(RuntimeContext& rt, const Attention& a) {
  const int64_t heads = a.items * a.heads;
  // With few heads, threads share the queries of one.
  const int64_t parts = heads % rt.num_threads() == 0 || heads > 4 * rt.num_threads()
                            ? 1
                            : std::min<int64_t>(rt.num_threads(), CeilDiv(a.queries, kBlockRows));
  const double cost = static_cast<double>(CeilDiv(a.queries, parts) + 4) *
                      static_cast<double>(a.keys) *
                      (static_cast<double>(a.size + a.value_size) / 8 + 2);
  rt.ParallelFor(heads * parts, cost, [&](int64_t begin, int64_t end) {
    Worker worker(rt, a);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t head = task / parts;
      const int64_t part = task % parts;
      worker.Attend(head / a.heads, head % a.heads, a.queries * part / parts,
                    a.queries * (part + 1) / parts);
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
