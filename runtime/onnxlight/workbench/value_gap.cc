#include "onnxlight/workbench/value_gap.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/system/error.h"
#include "onnxlight/workbench/compare.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using tensors::Category;

// Elements are widened in pieces of this many. Packed ones start a byte at each multiple of it.
constexpr int64_t kPieceSize = 1 << 14;
constexpr double kSmallestScaledAtol = Tolerance().atol;
// Models write this or less for "masked", which may be most of a tensor and is not its scale.
constexpr double kMaskedFrom = -1e4;

Category CategoryOf(const Tensor& tensor) { return tensors::InfoOf(tensor.type()).category; }

bool HoldsIntegers(const Tensor& tensor) {
  return CategoryOf(tensor) == Category::kSigned || CategoryOf(tensor) == Category::kUnsigned ||
         CategoryOf(tensor) == Category::kBoolean;
}

// A complex element gives two.
template <class T>
std::vector<T> PieceOf(const Tensor& tensor, int64_t first) {
  const Tensor piece = tensor.Part(first, {std::min(kPieceSize, tensor.size() - first)});
  return tensors::ReadValues<T>(ToProto(piece));
}

// Of the finite elements that are not 0, from a sample.
double MedianSize(const Tensor& tensor) {
  const auto stride = static_cast<size_t>(tensor.size() / kPieceSize) | 1;
  std::vector<double> sizes;
  for (int64_t first = 0; first < tensor.size(); first += kPieceSize) {
    size_t count = 0;
    for (const double value : PieceOf<double>(tensor, first)) {
      const bool counts = value != 0 && std::isfinite(value) && value > kMaskedFrom;
      if (counts && count++ % stride == 0) sizes.push_back(std::abs(value));
    }
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

double Distance(double got, double expected) {
  if (got == expected || (std::isnan(got) && std::isnan(expected))) return 0;
  const double distance = std::abs(got - expected);
  return std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance;
}

// A double could not tell large integers apart.
template <std::integral T>
double Distance(T got, T expected) {
  return static_cast<double>(static_cast<uint64_t>(std::max(got, expected)) -
                             static_cast<uint64_t>(std::min(got, expected)));
}

std::string PlaceText(const Shape& shape, int64_t index) {
  Shape place = shape;
  for (int axis = shape.rank(); axis-- > 0; index /= shape[axis]) place[axis] = index % shape[axis];
  return place.ToString();
}

std::string ElementText(double value) { return analysis::NumberText(value); }
std::string ElementText(std::integral auto value) { return std::to_string(value); }

template <class T>
ValueGap MeasureAs(const Tensor& got, const Tensor& expected, double rtol, double atol) {
  const int64_t parts = CategoryOf(expected) == Category::kComplex ? 2 : 1;
  ValueGap gap;
  gap.elements = got.size() * parts;
  double worst = 0;  // Of those that are off by too much.
  int64_t worst_index = 0;
  std::pair<T, T> worst_pair;
  for (int64_t first = 0; first < got.size(); first += kPieceSize) {
    const std::vector<T> ours = PieceOf<T>(got, first);
    const std::vector<T> theirs = PieceOf<T>(expected, first);
    for (size_t index = 0; index < ours.size(); ++index) {
      const double distance = Distance(ours[index], theirs[index]);
      gap.largest = std::max(gap.largest, distance);
      const double allowed = atol + rtol * std::abs(static_cast<double>(theirs[index]));
      if (distance == 0 || (distance <= allowed && std::isfinite(distance))) continue;
      ++gap.differing;
      if (distance <= worst) continue;
      worst = distance;
      worst_index = first + static_cast<int64_t>(index) / parts;
      worst_pair = {ours[index], theirs[index]};
    }
  }
  if (gap.differing == 0) return gap;
  gap.message = wire::Concat(
      {gap.differing, " of ", gap.elements, " values differ, by up to ",
       analysis::NumberText(worst), ": at ", PlaceText(got.shape(), worst_index), " it is ",
       ElementText(worst_pair.first), ", not ", ElementText(worst_pair.second)});
  return gap;
}

ValueGap MeasureTensors(const Tensor& got, const Tensor& expected, const Closeness& closeness) {
  if (HoldsIntegers(got)) {
    if (got.type() != kUint64 && expected.type() != kUint64) {
      return MeasureAs<int64_t>(got, expected, 0, 0);
    }
    if (got.type() == expected.type()) return MeasureAs<uint64_t>(got, expected, 0, 0);
    return MeasureAs<double>(got, expected, 0, 0);
  }
  double atol = closeness.atol.value_or(0);
  if (!closeness.atol && closeness.rtol > 0) {
    atol = std::max(closeness.rtol * MedianSize(expected), kSmallestScaledAtol);
  }
  return MeasureAs<double>(got, expected, closeness.rtol, atol);
}

bool AreLikeNumbers(const Value& got, const Value& expected) {
  if (!got.is_tensor() || !expected.is_tensor() || got.shape() != expected.shape()) return false;
  const Tensor& a = got.tensor();
  const Tensor& b = expected.tensor();
  if (HoldsIntegers(a) && HoldsIntegers(b)) return true;
  return CategoryOf(a) == CategoryOf(b) && CategoryOf(a) != Category::kText;
}

}  // namespace

ValueGap MeasureGap(const Value& got, const Value& expected, const Closeness& closeness) {
  if (AreLikeNumbers(got, expected)) {
    return MeasureTensors(got.tensor(), expected.tensor(), closeness);
  }
  ValueGap whole;
  if (!got.is_sequence() || !expected.is_sequence() ||
      got.sequence().items.size() != expected.sequence().items.size()) {
    const double atol = closeness.atol.value_or(closeness.rtol > 0 ? kSmallestScaledAtol : 0);
    whole.message = DescribeDifference(got, expected, {closeness.rtol, atol, 0});
    return whole;
  }
  for (size_t index = 0; index < got.sequence().items.size(); ++index) {
    const ValueGap gap =
        MeasureGap(got.sequence().items[index], expected.sequence().items[index], closeness);
    if (gap.differs() && !whole.differs()) {
      whole.message = wire::Concat({"item ", index, ": ", gap.message});
    }
    whole.elements += gap.elements;
    whole.differing += gap.differing;
    whole.largest = std::max(whole.largest, gap.largest);
  }
  return whole;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
