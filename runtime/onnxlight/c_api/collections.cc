// Sequences and maps.
#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/value.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

// The place of each key, in the keys' order. Of equal ones the first counts.
template <class Key>
std::vector<size_t> PlacesByKey(std::span<const Key> keys) {
  std::map<Key, size_t> sorted;
  for (size_t place = 0; place < keys.size(); ++place) sorted.emplace(keys[place], place);
  std::vector<size_t> places;
  places.reserve(sorted.size());
  for (const auto& entry : sorted) places.push_back(entry.second);
  return places;
}

Tensor ElementsAt(const Tensor& tensor, const std::vector<size_t>& places) {
  Tensor picked(tensor.type(), {std::ssize(places)});
  const auto width = static_cast<size_t>(BitsOf(tensor.type()) / 8);
  for (size_t index = 0; index < places.size(); ++index) {
    if (tensor.type() == kString) {
      picked.MutableData<std::string>()[index] = tensor.Data<std::string>()[places[index]];
    } else {
      std::memcpy(static_cast<char*>(picked.mutable_bytes()) + index * width,
                  static_cast<const char*>(tensor.bytes()) + places[index] * width, width);
    }
  }
  return picked;
}

// onnxruntime's maps are sorted by key, and have scalar values.
Map SortedMap(const Tensor& keys, const Tensor& values) {
  constexpr DataType kValueTypes[] = {kString, kInt64, kFloat, kDouble};
  const bool has_types = (keys.type() == kString || keys.type() == kInt64) &&
                         std::ranges::count(kValueTypes, values.type()) != 0;
  if (!has_types || keys.size() != values.size()) {
    Refuse(ErrorClass::kFail,
           {"no map has the keys ", keys.Describe(), " and the values ", values.Describe()});
  }
  const std::vector<size_t> places = keys.type() == kString
                                         ? PlacesByKey(keys.Values<std::string>())
                                         : PlacesByKey(keys.Values<int64_t>());
  return {ElementsAt(keys, places), ElementsAt(values, places)};
}

Value MapOf(std::span<const OrtValue* const> parts) {
  if (parts.size() != 2)
    Refuse(ErrorClass::kFail, {"a map is made of 2 tensors, not ", parts.size()});
  const Tensor& keys = ObjectAt(parts[0]).tensor();
  const Tensor& values = ObjectAt(parts[1]).tensor();
  if (keys.rank() > 1 || values.rank() > 1)
    Refuse(ErrorClass::kFail, {"the keys and values of a map have one axis"});
  return SortedMap(keys, values);
}

Value SequenceOf(std::span<const OrtValue* const> items) {
  const Value& first = ObjectAt(items[0]).value();
  if (!first.is_tensor() && !first.is_map()) {
    Refuse(ErrorClass::kFail, {"a sequence holds tensors or maps, not ", first.Describe()});
  }
  Sequence sequence;
  if (first.is_tensor()) sequence.element_type = first.element_type();
  for (const OrtValue* item : items) {
    const Value& value = ObjectAt(item).value();
    if (value.kind() != first.kind() ||
        (value.is_tensor() && value.element_type() != first.element_type())) {
      Refuse(ErrorClass::kFail,
             {"one sequence cannot hold ", first.Describe(), " and ", value.Describe()});
    }
    sequence.items.push_back(value.is_tensor() ? item->tensor() : value);
  }
  return sequence;
}

OrtValue* CreateValue(const OrtValue* const* parts, size_t count, ONNXType kind) {
  if (count == 0) Refuse(ErrorClass::kFail, {"a sequence or map is made of at least one value"});
  if (kind == ONNX_TYPE_MAP) return new OrtValue(MapOf(ArrayAt(parts, count)));
  if (kind == ONNX_TYPE_SEQUENCE) return new OrtValue(SequenceOf(ArrayAt(parts, count)));
  Refuse(ErrorClass::kFail, {"CreateValue makes only sequences and maps"});
}

size_t GetValueCount(const OrtValue& collection) {
  const Value& value = collection.value();
  if (value.is_map()) return 2;
  if (value.is_sequence()) return value.sequence().items.size();
  Refuse(ErrorClass::kFail, {"expected a sequence or a map, got ", value.Describe()});
}

OrtValue* GetValue(const OrtValue& collection, int index, OrtAllocator& allocator) {
  const Value& value = collection.value();
  const auto place = static_cast<size_t>(index);
  if (place >= GetValueCount(collection))
    Refuse(ErrorClass::kFail, {value.Describe(), " has no item ", index});
  if (value.is_map()) {
    const Map sorted = SortedMap(value.map().keys, value.map().values);
    return new OrtValue(CopyWith(allocator, index == 0 ? sorted.keys : sorted.values));
  }
  const Value& item = value.sequence().items[place];
  return new OrtValue(item.is_tensor() ? CopyWith(allocator, item.tensor()) : OrtValue(item));
}

}  // namespace

void ServeCollections(OrtApi& api) {
  SERVE(CreateValue);
  SERVE(GetValueCount);
  SERVE(GetValue);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
