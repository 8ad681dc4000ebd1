// What DescribeDifference and MeasureGap share: the walk over two values, and over their elements.
#pragma once

#include <string>

#include "onnxlight/core/value.h"
#include "onnxlight/system/function_ref.h"
#include "onnxlight/workbench/value_gap.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// An element that is off by more than is allowed. Its texts are safe to print.
struct OffElement {
  int64_t index = 0;  // A complex element counts as two.
  double distance = 0;
  std::string got;
  std::string expected;
};

struct ElementGaps {
  ValueGap gap;  // Without a message.
  // These are set if gap.differing is not 0.
  OffElement first;
  OffElement worst;
};

// Whether both hold text, integers, reals or complex numbers, of whatever width, in one shape.
bool HaveLikeElements(const core::runtime::Tensor& a, const core::runtime::Tensor& b);

// The tensors must have like elements. Only reals may be off, by atol + rtol * |expected|.
ElementGaps MeasureElements(const core::runtime::Tensor& got, const core::runtime::Tensor& expected,
                            double rtol, double atol);

// Of the finite elements that are neither 0 nor a mask, from a sample. The tensor must hold
// numbers.
double MedianSize(const core::runtime::Tensor& tensor);

// For two values that differ in more than their elements.
ValueGap Mismatch(const core::runtime::Value& got, const core::runtime::Value& expected);

using TensorMeasure = utils::FunctionRef<ValueGap(const core::runtime::Tensor& got,
                                                  const core::runtime::Tensor& expected)>;

// Sums the gaps of the tensors in two values. The message is that of the first difference.
ValueGap MeasureEachTensor(const core::runtime::Value& got, const core::runtime::Value& expected,
                           TensorMeasure measure);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
