#include "onnxlight/kernels/ml/vocabulary.h"

#include <bit>
#include <cmath>
#include <type_traits>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

using KeyTypes = Types<int16_t, int32_t, int64_t, float, double>;

// Equal numbers get equal codes, and so do all NaNs.
template <class T>
int64_t CodeOf(T key) {
  if constexpr (std::is_integral_v<T>) {
    return key;
  } else {
    if (std::isnan(key)) return -1;
    return key == 0 ? 0 : std::bit_cast<int64_t>(double{key});
  }
}

template <class Table, class Key>
int64_t PositionIn(const Table& table, const Key& key) {
  const auto found = table.find(key);
  return found == table.end() ? -1 : found->second;
}

}  // namespace

Tensor ReadLabels(Attributes& attrs, const char* integers_name, const char* strings_name) {
  const std::vector<int64_t> integers = attrs.Ints(integers_name);
  const std::vector<std::string> strings = attrs.Strings(strings_name);
  Require(integers.empty() != strings.empty(),
          {"exactly one of ", integers_name, " and ", strings_name, " must have entries"});
  return strings.empty() ? ListOf(integers) : ListOf(strings);
}

Tensor Pick(RuntimeContext& rt, const Tensor& list, const Tensor& positions,
            const Tensor& fallback) {
  Tensor picked = rt.Allocate(list.type(), positions.shape());
  const auto pick = [&]<class T>() {
    const T* entries = list.Data<T>();
    T* out = picked.MutableData<T>();
    for (const int64_t position : positions.Values<int64_t>()) {
      *out++ = position < 0 ? *fallback.Data<T>() : entries[position];
    }
  };
  Dispatch(KeyTypes::With<std::string>(), list.type(), pick);
  return picked;
}

Vocabulary::Vocabulary(Tensor keys, Repeats repeats) : keys_(std::move(keys)) {
  int64_t position = 0;
  const auto add = [&](auto& table, const auto& key) {
    const auto entry = table.try_emplace(key, position).first;
    if (repeats == Repeats::kLastWins) entry->second = position;
    ++position;
  };
  if (keys_.type() == kString) {
    for (const std::string& key : keys_.Values<std::string>()) add(strings_, key);
    return;
  }
  Dispatch(KeyTypes(), keys_.type(), [&]<class T>() {
    for (const T key : keys_.Values<T>()) add(numbers_, CodeOf(key));
  });
}

Tensor Vocabulary::Find(RuntimeContext& rt, const Tensor& x) const {
  if ((x.type() == kString) != (keys_.type() == kString) ||
      IsReal(x.type()) != IsReal(keys_.type())) {
    Fail({"cannot look up ", x.Describe(), " among keys of ", keys_.Describe()});
  }
  Tensor positions = rt.Allocate(kInt64, x.shape());
  int64_t* out = positions.MutableData<int64_t>();
  if (x.type() == kString) {
    for (const std::string& key : x.Values<std::string>()) *out++ = PositionIn(strings_, key);
    return positions;
  }
  Dispatch(KeyTypes(), x.type(), [&]<class T>() {
    for (const T key : x.Values<T>()) *out++ = PositionIn(numbers_, CodeOf(key));
  });
  return positions;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
