#pragma once

#include <memory>

#include "onnxlight/core/packed_weights.h"
#include "onnxlight/cpu/gemm/gemm.h"
#include "onnxlight/cpu/support/weights.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Weights in the layout that the product reads fastest.
class PackedMatrix {
 public:
  // From a float or float16 matrix that is not empty: k by n, or n by k if `is_transposed`. Pages
  // of a mapped file are given back as it goes.
  PackedMatrix(core::runtime::RuntimeContext& rt, const StoredWeights& weights, bool is_transposed,
               bool has_pairs);
  // For a factory whose `input` is those weights. All that ask for the same share one matrix, which
  // is rounded to bfloat16 if the session multiplies in that.
  static core::runtime::PackedForm<PackedMatrix> For(core::runtime::RuntimeContext& rt, int input,
                                                     const StoredWeights& weights,
                                                     bool is_transposed);

  // Writes its k elements `stride` apart.
  void ReadColumn(int64_t column, float* to, int64_t stride) const;
  RightMatrix view() const {
    return {static_cast<const float*>(panels_.get()),
            has_pairs_ ? RightMatrix::kPackedPairs : RightMatrix::kPacked};
  }
  // The weights in the shape and type that they were given in.
  core::runtime::Tensor Unpacked(core::runtime::RuntimeContext& rt) const;

 private:
  // Row `first` is even. For `n` columns from `column` on, which starts a panel.
  void Pack(const RightMatrix& part, int64_t first, int64_t count, int64_t column, int64_t n);

  int64_t k_;
  int64_t depth_;  // The rows of a panel.
  int64_t n_;
  core::runtime::DataType source_type_;
  bool is_transposed_;
  bool has_pairs_;
  std::shared_ptr<void> panels_;
};

// Does the product, which has no b, from the weights as they are given. Pages of a mapped file are
// given back as it goes.
void MultiplyUnpacked(core::runtime::RuntimeContext& rt, const StoredWeights& weights,
                      bool is_transposed, const Product& product);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
