#include "onnxlight/ops/type_set.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

// The layers of a form from the outside in, and how a message spells them.
struct FormLayers {
  bool is_optional;
  bool is_sequence;
  int32_t key_type;  // 0 unless it is a map.
  bool is_sparse;
  std::string_view opening;
};

constexpr FormLayers kLayers[TypeSet::kFormCount] = {
    {false, false, 0, false, ""},
    {false, true, 0, false, "sequence<"},
    {true, false, 0, false, "optional<"},
    {true, true, 0, false, "optional<sequence<"},
    {false, false, 0, true, "sparse "},
    {false, false, TensorProto::INT64, false, "map<int64,"},
    {false, false, TensorProto::STRING, false, "map<string,"},
    {false, true, TensorProto::INT64, false, "sequence<map<int64,"},
    {false, true, TensorProto::STRING, false, "sequence<map<string,"},
};

bool Fits(const TypeProto& type, FormLayers layers, uint64_t element_types) {
  if (type.value_case() == TypeProto::VALUE_NOT_SET) return true;
  if (std::exchange(layers.is_optional, false)) {
    return type.has_optional_type() &&
           Fits(type.optional_type().elem_type(), layers, element_types);
  }
  if (std::exchange(layers.is_sequence, false)) {
    return type.has_sequence_type() &&
           Fits(type.sequence_type().elem_type(), layers, element_types);
  }
  if (const int32_t key_type = std::exchange(layers.key_type, 0)) {
    const TypeProto::Map& map = type.map_type();
    return type.has_map_type() && (map.key_type() == key_type || map.key_type() == 0) &&
           Fits(map.value_type(), layers, element_types);
  }
  if (layers.is_sparse ? !type.has_sparse_tensor_type() : !type.has_tensor_type()) return false;
  const int32_t element =
      layers.is_sparse ? type.sparse_tensor_type().elem_type() : type.tensor_type().elem_type();
  return element == 0 || (element > 0 && element < 64 && (element_types >> element & 1) != 0);
}

}  // namespace

bool TypeSet::Admits(const TypeProto& type) const {
  for (int form = 0; form < kFormCount; ++form) {
    if (element_types[form] != 0 && Fits(type, kLayers[form], element_types[form])) return true;
  }
  return false;
}

int32_t TypeSet::OnlyTensorType() const {
  const uint64_t tensors = element_types[kTensor];
  const bool is_alone = std::has_single_bit(tensors) && *this == TypeSet{{tensors}};
  return is_alone ? std::countr_zero(tensors) : 0;
}

std::string TypeSet::Describe() const {
  std::string text;
  for (int form = 0; form < kFormCount; ++form) {
    const std::string_view opening = kLayers[form].opening;
    const std::string closing(std::ranges::count(opening, '<'), '>');
    for (uint64_t left = element_types[form]; left != 0; left &= left - 1) {
      const std::string element = tensors::NameOf(std::countr_zero(left));
      text += wire::Concat({text.empty() ? "" : ", ", opening, element, closing});
    }
  }
  return text;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
