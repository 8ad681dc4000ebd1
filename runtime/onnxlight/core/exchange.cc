#include "onnxlight/core/exchange.h"

#include <algorithm>
#include <cstring>

#include "onnxlight/core/bytes_owner.h"
#include "onnxlight/core/element_copy.h"
#include "onnxlight/model/bit_packing.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// In pieces, so that a mapped file and its copy are not resident together.
Tensor AlignedCopy(DataType type, const Shape& shape, const utils::ByteSpan& bytes) {
  constexpr size_t kPiece = size_t{2} << 20;
  Tensor copy(type, shape);
  auto* out = static_cast<char*>(copy.mutable_bytes());
  for (size_t start = 0; start < bytes.size(); start += kPiece) {
    const size_t size = std::min(kPiece, bytes.size() - start);
    std::memcpy(out + start, bytes.data() + start, size);
    wire::os::ReleasePages(bytes.owner(), bytes.data() + start, size);
  }
  return copy;
}

// Any byte but 0 is true in a file, and only 1 is in C++.
bool HasOddBools(const utils::ByteSpan& bytes) {
  return std::ranges::any_of(bytes, [](char byte) { return (byte & ~1) != 0; });
}

// Stacks the values of a map, which are tensors of one type and shape.
Tensor Stacked(const Sequence& values) {
  if (values.items.empty()) return {kFloat, {0}};
  const Tensor& first = values.items[0].tensor();
  Shape shape = first.shape();
  shape.insert(0, std::ssize(values.items));
  Tensor stacked(first.type(), shape);
  stacked.Zero();
  for (int64_t index = 0; index < shape[0]; ++index) {
    const Tensor& item = values.items[index].tensor();
    if (item.shape() != first.shape()) {
      wire::Fail({"the values of a map differ: ", first.Describe(), " and ", item.Describe()});
    }
    CopyElements(item, 0, stacked, index * item.size(), item.size());
  }
  return stacked;
}

}  // namespace

Tensor FromProto(const TensorProto& proto) {
  const auto type = static_cast<DataType>(proto.data_type());
  const Shape shape(tensors::TensorView(proto).dims());
  if (type == kString) return Tensor::Of(shape, tensors::ReadStrings(proto)).ReadOnly();
  utils::ByteSpan bytes = tensors::RawBytes(proto);
  if (type == kBool && HasOddBools(bytes)) {
    return Tensor::Of(shape, std::vector<bool>(bytes.begin(), bytes.end())).ReadOnly();
  }
  const char* data = bytes.data();
  const unsigned alignment = std::max(tensors::ValueBits(tensors::InfoOf(type)) / 8, 1U);
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0) {
    return AlignedCopy(type, shape, bytes).ReadOnly();
  }
  return Tensor::Borrow(type, shape, data, {data, BytesOwner{std::move(bytes)}});
}

Tensor FromProto(const SparseTensorProto& proto) {
  const std::string name = "sparse tensor " + utils::Quoted(proto.values().name());
  const Tensor values = FromProto(proto.values());
  const Shape shape(std::vector<int64_t>(proto.dims().begin(), proto.dims().end()));
  std::vector<int64_t> indices;
  if (proto.has_indices()) indices = tensors::ReadValues<int64_t>(proto.indices());
  // Each value has one linear index, or one index for each axis.
  const Shape extents = proto.indices().dims_size() == 2 ? shape : Shape{shape.ElementCount()};
  if (std::ssize(indices) != values.size() * extents.rank()) {
    wire::Fail({name, " has ", values.size(), " values and ", indices.size(), " indices"});
  }
  Tensor dense(values.type(), shape);
  dense.Zero();
  const int64_t* index = indices.data();
  for (int64_t entry = 0; entry < values.size(); ++entry) {
    int64_t offset = 0;
    for (const int64_t extent : extents) {
      if (*index < 0 || *index >= extent) {
        wire::Fail({name, ": index ", *index, " is outside ", shape.ToString()});
      }
      offset = offset * extent + *index++;
    }
    CopyElements(values, entry, dense, offset, 1);
  }
  return dense.ReadOnly();
}

TensorProto ToProto(const Tensor& tensor, std::string_view name) {
  TensorProto proto;
  if (!name.empty()) proto.set_name(name);
  const tensors::TensorView view(proto);
  view.Reshape(tensor.type(), tensor.shape());
  if (tensor.type() == kString) {
    for (const std::string& text : tensor.Values<std::string>()) proto.add_string_data(text);
    return proto;
  }
  auto bytes =
      utils::ByteSpan::Borrow(tensor.bytes(), tensor.byte_size(), std::make_shared<Tensor>(tensor));
  // The bits after the last packed element are 0 in a file, and anything in a tensor.
  const int64_t last_bits = tensor.size() % 8 * BitsOf(tensor.type()) % 8;
  if (last_bits != 0 && static_cast<uint8_t>(bytes.back()) >> last_bits != 0) {
    char& last = bytes.mutable_data()[bytes.size() - 1];
    last = static_cast<char>(last & ((1 << last_bits) - 1));
  }
  view.set_raw_data(std::move(bytes));
  return proto;
}

Value FromProto(const SequenceProto& proto) {
  Sequence sequence;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) sequence.items.emplace_back(FromProto(item));
  };
  add(proto.tensor_values());
  add(proto.sparse_tensor_values());
  if (!sequence.items.empty()) sequence.element_type = sequence.items[0].tensor().type();
  add(proto.sequence_values());
  add(proto.map_values());
  add(proto.optional_values());
  return sequence;
}

Value FromProto(const MapProto& proto) {
  TensorProto keys;
  if (proto.key_type() == kString) {
    tensors::SetStrings(keys, {proto.string_keys_size()},
                        {proto.string_keys().begin(), proto.string_keys().end()});
  } else {
    tensors::SetValues<int64_t>(keys, {proto.keys_size()},
                                {proto.keys().begin(), proto.keys().end()}, proto.key_type());
  }
  return Map{FromProto(keys), Stacked(FromProto(proto.values()).sequence())};
}

Value FromProto(const OptionalProto& proto) {
  if (proto.has_tensor_value()) return FromProto(proto.tensor_value());
  if (proto.has_sparse_tensor_value()) return FromProto(proto.sparse_tensor_value());
  if (proto.has_sequence_value()) return FromProto(proto.sequence_value());
  if (proto.has_map_value()) return FromProto(proto.map_value());
  return proto.has_optional_value() ? FromProto(proto.optional_value()) : Value::None();
}

SequenceProto ToProto(const Sequence& sequence) {
  SequenceProto proto;
  const bool has_optionals = std::ranges::any_of(sequence.items, &Value::is_none);
  proto.set_elem_type(SequenceProto::TENSOR);
  for (const Value& item : sequence.items) {
    if (has_optionals) {
      proto.set_elem_type(SequenceProto::OPTIONAL);
      *proto.add_optional_values() = ToOptionalProto(item);
    } else if (sequence.items[0].is_sequence()) {
      proto.set_elem_type(SequenceProto::SEQUENCE);
      *proto.add_sequence_values() = ToProto(item.sequence());
    } else if (sequence.items[0].is_map()) {
      proto.set_elem_type(SequenceProto::MAP);
      *proto.add_map_values() = ToProto(item.map());
    } else {
      *proto.add_tensor_values() = ToProto(item.tensor());
    }
  }
  return proto;
}

MapProto ToProto(const Map& map) {
  MapProto proto;
  proto.set_key_type(map.keys.type());
  if (map.keys.type() == kString) {
    for (const std::string& key : map.keys.Values<std::string>()) proto.add_string_keys(key);
  } else {
    for (const int64_t key : tensors::ReadValues<int64_t>(ToProto(map.keys))) proto.add_keys(key);
  }
  Sequence values;
  const Shape item = map.values.shape().Slice(1, map.values.rank());
  for (int64_t index = 0; index < map.keys.size(); ++index) {
    values.items.emplace_back(map.values.Part(index * item.ElementCount(), item));
  }
  *proto.mutable_values() = ToProto(values);
  return proto;
}

OptionalProto ToOptionalProto(const Value& value) {
  OptionalProto proto;
  proto.set_elem_type(OptionalProto::UNDEFINED);
  if (value.is_tensor()) {
    proto.set_elem_type(OptionalProto::TENSOR);
    *proto.mutable_tensor_value() = ToProto(value.tensor());
  } else if (value.is_sequence()) {
    proto.set_elem_type(OptionalProto::SEQUENCE);
    *proto.mutable_sequence_value() = ToProto(value.sequence());
  } else if (value.is_map()) {
    proto.set_elem_type(OptionalProto::MAP);
    *proto.mutable_map_value() = ToProto(value.map());
  }
  return proto;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
