#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

// Finds the probabilities of classes that best fit those of their pairs, by the second method of
// Wu, Lin and Weng (2004). It stops as early as libsvm does, so that the results agree.
class PairwiseCoupling {
 public:
  PairwiseCoupling(RuntimeContext& rt, int64_t classes);

  // `pairs` has, for each i and each j > i in turn, the probability that i wins over j.
  void Solve(const double* pairs, float* probabilities);

 private:
  int64_t classes_;
  Tensor workspace_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
