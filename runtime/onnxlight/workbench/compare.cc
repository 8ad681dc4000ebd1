#include "onnxlight/workbench/compare.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

bool Agree(double got, double expected, Tolerance tolerance) {
  if (!std::isfinite(expected)) return got == expected || (std::isnan(got) && std::isnan(expected));
  return std::abs(got - expected) <= tolerance.atol + tolerance.rtol * std::abs(expected);
}

template <class T>
bool Agree(const T& got, const T& expected, Tolerance /*tolerance*/) {
  return got == expected;
}

std::string Show(double value) { return analysis::NumberText(value); }
std::string Show(const std::string& value) { return utils::Quoted(value); }
std::string Show(std::integral auto value) { return std::to_string(value); }

template <class T>
std::string CompareAs(const Tensor& got_tensor, const Tensor& expected_tensor,
                      Tolerance tolerance) {
  const std::vector<T> got = tensors::ReadValues<T>(ToProto(got_tensor));
  const std::vector<T> expected = tensors::ReadValues<T>(ToProto(expected_tensor));
  size_t count = 0;
  size_t first = 0;
  for (size_t index = 0; index < got.size(); ++index) {
    if (!Agree(got[index], expected[index], tolerance) && count++ == 0) first = index;
  }
  if (count == 0) return "";
  return wire::Concat({count, " of ", got.size(), " values differ; number ", first, " is ",
                       Show(got[first]), ", not ", Show(expected[first])});
}

std::string CompareTensors(const Tensor& got, const Tensor& expected, Tolerance tolerance) {
  if (got.type() != expected.type() || got.shape() != expected.shape()) {
    return "expected " + expected.Describe() + ", got " + got.Describe();
  }
  if (got.type() == kBfloat16) tolerance.rtol = std::max(tolerance.rtol, tolerance.bfloat16_rtol);
  switch (tensors::InfoOf(got.type()).category) {
    case tensors::Category::kText:
      return CompareAs<std::string>(got, expected, tolerance);
    case tensors::Category::kSigned:
      return CompareAs<int64_t>(got, expected, tolerance);
    case tensors::Category::kUnsigned:
    case tensors::Category::kBoolean:
      return CompareAs<uint64_t>(got, expected, tolerance);
    default:
      return CompareAs<double>(got, expected, tolerance);
  }
}

// By key, since the entries of a map have no order.
std::map<std::string, Value> EntriesOf(const Map& map) {
  const MapProto proto = ToProto(map);
  const Value values = FromProto(proto.values());
  std::map<std::string, Value> entries;
  for (int index = 0; index < map.keys.size(); ++index) {
    const bool is_text = proto.key_type() == kString;
    entries[is_text ? Show(proto.string_keys(index)) : Show(proto.keys(index))] =
        values.sequence().items[index];
  }
  return entries;
}

std::string CompareMaps(const Map& got_map, const Map& expected_map, Tolerance tolerance) {
  auto got = EntriesOf(got_map);
  for (const auto& [key, expected] : EntriesOf(expected_map)) {
    const Value& entry = got[key];
    // Writers differ on whether a map's value is a scalar or has the shape [1].
    const bool is_single =
        entry.is_tensor() && entry.tensor().size() == 1 && expected.tensor().size() == 1;
    const std::string difference =
        DescribeDifference(is_single ? entry.tensor().Reshaped(expected.tensor().shape()) : entry,
                           expected, tolerance);
    if (!difference.empty()) return wire::Concat({"key ", key, ": ", difference});
    got.erase(key);
  }
  return got.empty() ? "" : "key " + got.begin()->first + " is not expected";
}

}  // namespace

std::string DescribeDifference(const Value& got, const Value& expected, Tolerance tolerance) {
  if (got.kind() != expected.kind() ||
      (got.is_sequence() && got.sequence().items.size() != expected.sequence().items.size())) {
    return "expected " + expected.Describe() + ", got " + got.Describe();
  }
  if (got.is_tensor()) return CompareTensors(got.tensor(), expected.tensor(), tolerance);
  if (got.is_map()) return CompareMaps(got.map(), expected.map(), tolerance);
  for (size_t index = 0; got.is_sequence() && index < got.sequence().items.size(); ++index) {
    const std::string difference = DescribeDifference(got.sequence().items[index],
                                                      expected.sequence().items[index], tolerance);
    if (!difference.empty()) return wire::Concat({"item ", index, ": ", difference});
  }
  return "";
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
