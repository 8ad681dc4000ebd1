#include "onnxlight/workbench/compare.h"

#include <algorithm>

#include "onnxlight/system/error.h"
#include "onnxlight/workbench/comparing/gaps.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

ValueGap CompareTensors(const Tensor& got, const Tensor& expected, Tolerance tolerance) {
  if (got.type() != expected.type() || got.shape() != expected.shape()) {
    return Mismatch(got, expected);
  }
  if (got.type() == kBfloat16) tolerance.rtol = std::max(tolerance.rtol, tolerance.bfloat16_rtol);
  auto [gap, first, worst] = MeasureElements(got, expected, tolerance.rtol, tolerance.atol);
  if (gap.differing == 0) return gap;
  gap.message = wire::Concat({gap.differing, " of ", gap.elements, " values differ; number ",
                              first.index, " is ", first.got, ", not ", first.expected});
  return gap;
}

}  // namespace

std::string DescribeDifference(const Value& got, const Value& expected, Tolerance tolerance) {
  const auto compare = [&](const Tensor& ours, const Tensor& theirs) {
    return CompareTensors(ours, theirs, tolerance);
  };
  return MeasureEachTensor(got, expected, compare).message;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
