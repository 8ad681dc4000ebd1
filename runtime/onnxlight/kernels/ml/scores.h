// What classifiers and regressors share: rows of features in, scores and labels out.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

// The input of a model: [rows, features], or one row.
struct Batch {
  explicit Batch(const Tensor& x);
  // Throws unless there are that many.
  void RequireFeatures(int64_t expected) const;

  int64_t rows = 1;
  int64_t features = 0;
};

// Numbered as in TreeEnsemble.
enum class Transform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

Transform ReadTransform(Attributes& attrs);
// In place, on each row of a float or double matrix.
void TransformRows(Transform transform, Tensor& scores);

// What the only score of a binary classifier stands for.
enum class BinaryScore : uint8_t { kProbability, kMargin };
// Whether the transform makes probabilities, so that the score before it can only be a margin.
inline bool TakesMargins(Transform transform) {
  return transform != Transform::kNone && transform != Transform::kProbit;
}
// From that score, the transformed scores of both classes.
void WriteBothScores(Transform transform, BinaryScore meaning, float score, float* both);

// The first of the largest.
template <class T>
int64_t Best(const T* scores, int64_t count) {
  return std::max_element(scores, scores + count) - scores;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
