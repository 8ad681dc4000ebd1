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
  PackedMatrix(core::runtime::RuntimeContext& rt, const StoredWeights& weights, bool is_transposed);
  // For a factory whose `input` is those weights. All that ask for the same share one matrix.
  static core::runtime::PackedForm<PackedMatrix> For(core::runtime::RuntimeContext& rt, int input,
                                                     const StoredWeights& weights,
                                                     bool is_transposed);

  // Writes its k elements `stride` apart.
  void ReadColumn(int64_t column, float* to, int64_t stride) const;
  RightMatrix view() const { return {static_cast<const float*>(panels_.get())}; }
  // The weights as they were given.
  core::runtime::Tensor Unpacked(core::runtime::RuntimeContext& rt) const;

 private:
  int64_t k_;
  int64_t n_;
  core::runtime::DataType source_type_;
  bool is_transposed_;
  std::shared_ptr<void> panels_;
};

// Does the product, which has no b, from the weights as they are given. Pages of a mapped file are
// given back as it goes.
void MultiplyUnpacked(core::runtime::RuntimeContext& rt, const StoredWeights& weights,
                      bool is_transposed, const Product& product);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
