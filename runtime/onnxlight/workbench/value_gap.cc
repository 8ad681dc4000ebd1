#include "onnxlight/workbench/value_gap.h"

#include <algorithm>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/system/error.h"
#include "onnxlight/workbench/compare.h"
#include "onnxlight/workbench/comparing/gaps.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

std::string PlaceText(const Shape& shape, int64_t index) {
  Shape place = shape;
  for (int axis = shape.rank(); axis-- > 0; index /= shape[axis]) place[axis] = index % shape[axis];
  return place.ToString();
}

double AtolFor(const Tensor& expected, const Closeness& closeness) {
  if (closeness.atol) return *closeness.atol;
  const tensors::Category category = tensors::InfoOf(expected.type()).category;
  const bool holds_reals =
      category == tensors::Category::kReal || category == tensors::Category::kComplex;
  if (closeness.rtol == 0 || !holds_reals) return 0;
  return std::max(closeness.rtol * MedianSize(expected), Tolerance().atol);
}

ValueGap MeasureTensors(const Tensor& got, const Tensor& expected, const Closeness& closeness) {
  if (!HaveLikeElements(got, expected)) return Mismatch(got, expected);
  auto [gap, first, worst] =
      MeasureElements(got, expected, closeness.rtol, AtolFor(expected, closeness));
  if (gap.differing == 0) return gap;
  gap.message = wire::Concat({gap.differing, " of ", gap.elements, " values differ"});
  if (got.type() != kString) gap.message += ", by up to " + analysis::NumberText(worst.distance);
  const int64_t parts = gap.elements / got.size();  // Two in a complex element.
  gap.message += wire::Concat({": at ", PlaceText(got.shape(), worst.index / parts), " it is ",
                               worst.got, ", not ", worst.expected});
  return gap;
}

}  // namespace

ValueGap MeasureGap(const Value& got, const Value& expected, const Closeness& closeness) {
  return MeasureEachTensor(got, expected, [&](const Tensor& ours, const Tensor& theirs) {
    return MeasureTensors(ours, theirs, closeness);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
