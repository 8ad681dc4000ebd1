#include "onnxlight/workbench/comparing/gaps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using tensors::Category;

// Elements are widened in pieces of this many. Packed ones start a byte at each multiple of it.
constexpr int64_t kPieceSize = 1 << 14;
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

double Distance(const std::string& got, const std::string& expected) {
  return got == expected ? 0 : std::numeric_limits<double>::infinity();
}

std::string ElementText(double value) { return analysis::NumberText(value); }
std::string ElementText(const std::string& value) { return utils::Quoted(value); }
std::string ElementText(std::integral auto value) { return std::to_string(value); }

template <class T>
ElementGaps MeasureAs(const Tensor& got, const Tensor& expected, double rtol = 0, double atol = 0) {
  ElementGaps result;
  ValueGap& gap = result.gap;
  for (int64_t first = 0; first < got.size(); first += kPieceSize) {
    const std::vector<T> ours = PieceOf<T>(got, first);
    const std::vector<T> theirs = PieceOf<T>(expected, first);
    for (size_t at = 0; at < ours.size(); ++at) {
      const int64_t index = gap.elements++;
      const double distance = Distance(ours[at], theirs[at]);
      if (distance == 0) continue;
      gap.largest = std::max(gap.largest, distance);
      if constexpr (std::floating_point<T>) {
        if (std::isfinite(distance) && distance <= atol + rtol * std::abs(theirs[at])) continue;
      }
      if (distance > result.worst.distance) {
        result.worst = {index, distance, ElementText(ours[at]), ElementText(theirs[at])};
      }
      if (++gap.differing == 1) result.first = result.worst;
    }
  }
  return result;
}

// By the text of their keys, since the entries of a map have no order.
std::map<std::string, Value> EntriesOf(const Map& map) {
  const MapProto proto = ToProto(map);
  const Value values = FromProto(proto.values());
  std::map<std::string, Value> entries;
  for (int index = 0; index < map.keys.size(); ++index) {
    const bool is_text = proto.key_type() == kString;
    entries[is_text ? ElementText(proto.string_keys(index)) : ElementText(proto.keys(index))] =
        values.sequence().items[index];
  }
  return entries;
}

void AddPart(ValueGap& whole, const ValueGap& part, const std::string& place) {
  if (part.differs() && !whole.differs()) whole.message = place + ": " + part.message;
  whole.elements += part.elements;
  whole.differing += part.differing;
  whole.largest = std::max(whole.largest, part.largest);
}

ValueGap MeasureMaps(const Map& got_map, const Map& expected_map, TensorMeasure measure) {
  ValueGap whole;
  auto got = EntriesOf(got_map);
  for (const auto& [key, expected] : EntriesOf(expected_map)) {
    Value entry = got[key];
    // Writers differ on whether a map's value is a scalar or has the shape [1].
    if (entry.is_tensor() && expected.is_tensor() && entry.tensor().size() == 1 &&
        expected.tensor().size() == 1) {
      entry = entry.tensor().Reshaped(expected.shape());
    }
    AddPart(whole, MeasureEachTensor(entry, expected, measure), "key " + key);
    got.erase(key);
  }
  if (!got.empty() && !whole.differs()) {
    whole.message = "key " + got.begin()->first + " is not expected";
  }
  return whole;
}

}  // namespace

bool HaveLikeElements(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) return false;
  return CategoryOf(a) == CategoryOf(b) || (HoldsIntegers(a) && HoldsIntegers(b));
}

ElementGaps MeasureElements(const Tensor& got, const Tensor& expected, double rtol, double atol) {
  if (CategoryOf(got) == Category::kText) return MeasureAs<std::string>(got, expected);
  if (!HoldsIntegers(got)) return MeasureAs<double>(got, expected, rtol, atol);
  if (got.type() != kUint64 && expected.type() != kUint64) return MeasureAs<int64_t>(got, expected);
  if (got.type() == expected.type()) return MeasureAs<uint64_t>(got, expected);
  return MeasureAs<double>(got, expected);
}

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

ValueGap Mismatch(const Value& got, const Value& expected) {
  return {.message = "expected " + expected.Describe() + ", got " + got.Describe()};
}

ValueGap MeasureEachTensor(const Value& got, const Value& expected, TensorMeasure measure) {
  if (got.kind() != expected.kind()) return Mismatch(got, expected);
  if (got.is_tensor()) return measure(got.tensor(), expected.tensor());
  if (got.is_map()) return MeasureMaps(got.map(), expected.map(), measure);
  ValueGap whole;
  if (!got.is_sequence()) return whole;
  const auto& ours = got.sequence().items;
  const auto& theirs = expected.sequence().items;
  if (ours.size() != theirs.size()) return Mismatch(got, expected);
  for (size_t index = 0; index < ours.size(); ++index) {
    AddPart(whole, MeasureEachTensor(ours[index], theirs[index], measure),
            wire::Concat({"item ", index}));
  }
  return whole;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
