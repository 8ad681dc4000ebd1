#include "onnxlight/analysis/check/storage.h"

#include <algorithm>
#include <optional>
#include <span>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

using utils::Quoted;
using wire::Concat;

struct Flaw {
  Breach breach;
  std::string message;
};
using MaybeFlaw = std::optional<Flaw>;

// The IR version that brought an element type.
int64_t FirstIrVersion(int32_t type) {
  if (type >= tensors::kFloat6E2M3) return 14;
  if (type >= tensors::kUint2) return 13;
  if (type >= tensors::kFloat8E8M0) return 12;
  if (type >= tensors::kFloat4E2M1) return 11;
  if (type >= tensors::kUint4) return 10;
  if (type >= tensors::kFloat8E4M3FN) return 9;
  return type == tensors::kBfloat16 ? 4 : 0;
}

bool IsKnownType(int32_t type) {
  return tensors::InfoOf(type).category != tensors::Category::kUnknown;
}

// The typed fields that have values.
std::vector<uint32_t> FilledFields(const tensors::TensorView& view) {
  std::vector<uint32_t> fields = {tensors::kFloatDataField,  tensors::kInt32DataField,
                                  tensors::kStringDataField, tensors::kInt64DataField,
                                  tensors::kDoubleDataField, tensors::kUint64DataField};
  std::erase_if(fields, [&](uint32_t field) { return view.Count(field) == 0; });
  return fields;
}

// ONNX minds only what is too short, and data in a tensor with no elements.
Breach SizeBreach(uint64_t stored, uint64_t least) {
  return stored < least || least == 0 ? Breach::kFatal : Breach::kUnchecked;
}

// `count` is at most INT64_MAX, and the result stops at the largest number.
uint64_t BytesFor(uint64_t count, uint64_t bits) {
  if (count / 8 > (UINT64_MAX - bits) / bits) return UINT64_MAX;
  return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

MaybeFlaw FindInRawData(const TensorProto& tensor, uint64_t stored, uint64_t count) {
  const unsigned bits = tensors::InfoOf(tensor.data_type()).bits;
  if (bits == 0) return Flaw{Breach::kFatal, "strings belong in string_data, not in raw_data"};
  const uint64_t needed = BytesFor(count, bits);
  if (stored != needed) {
    return Flaw{SizeBreach(stored, needed),
                Concat({"raw_data has ", stored, " bytes, but its shape needs ", needed})};
  }
  const std::string_view bytes = tensor.raw_data().view();
  const uint64_t bits_in_last = count % 8 * bits % 8;
  if (bits == 6 && bits_in_last != 0 && !bytes.empty() &&
      static_cast<uint8_t>(bytes.back()) >> bits_in_last != 0) {
    return Flaw{Breach::kTolerated, "the bits after its last element are not 0"};
  }
  return std::nullopt;
}

MaybeFlaw FindInTypedField(const TensorProto& tensor, uint64_t count) {
  const tensors::TensorView view(tensor);
  const tensors::DataTypeInfo& info = tensors::InfoOf(tensor.data_type());
  const auto stored = static_cast<uint64_t>(view.Count(info.values_field));
  // An entry holds one element, half a complex one, or a byte of packed ones.
  const bool packed = info.bits == 2 || info.bits == 4;
  uint64_t needed = info.category == tensors::Category::kComplex ? count * 2 : count;
  if (packed) needed = BytesFor(count, info.bits);
  if (stored != needed) {
    // ONNX counts four bytes to an entry here, against its own text.
    const uint64_t least = packed ? (needed + 3) / 4 : needed;
    return Flaw{SizeBreach(stored, least),
                Concat({"it has ", stored, " stored values, but its shape needs ", needed})};
  }
  const auto is_too_wide = [](int32_t value) { return value < 0 || value >= 64; };
  if (info.bits == 6 && std::ranges::any_of(tensor.int32_data(), is_too_wide)) {
    return Flaw{Breach::kTolerated, "a stored value has more than 6 bits"};
  }
  return std::nullopt;
}

// Loading has checked the rest of a reference.
MaybeFlaw FindInReference(const TensorProto& tensor) {
  if (tensor.data_type() == TensorProto::STRING) {
    return Flaw{Breach::kFatal, "strings cannot be external"};
  }
  const auto is_location = [](const StringStringEntryProto& entry) {
    return entry.key() == "location" && !entry.value().empty();
  };
  if (std::ranges::none_of(tensor.external_data(), is_location)) {
    return Flaw{Breach::kFatal, "it is external, but has no location"};
  }
  return std::nullopt;
}

// `count` is the number of elements that the tensor should store.
MaybeFlaw FindInPayload(const TensorProto& tensor, uint64_t count) {
  const tensors::TensorView view(tensor);
  const std::vector<uint32_t> filled = FilledFields(view);
  const uint32_t own_field = tensors::InfoOf(tensor.data_type()).values_field;
  const uint64_t raw_size = tensor.raw_data().size() + wire::SkippedSize(view.raw_data());
  MaybeFlaw flaw;
  if (view.is_unloaded()) {
    flaw = FindInReference(tensor);
  } else if (raw_size != 0) {
    flaw = FindInRawData(tensor, raw_size, count);
  } else if (!filled.empty() && !view.has_typed_values()) {
    flaw = {Breach::kFatal, Concat({"its values belong in ", view.Field(own_field)->name,
                                    ", not in ", view.Field(filled[0])->name})};
  } else {
    flaw = FindInTypedField(tensor, count);
  }
  if (flaw && flaw->breach == Breach::kFatal) return flaw;
  if (!filled.empty() && (raw_size != 0 || view.is_marked_external())) {
    return Flaw{flaw ? Breach::kFatal : Breach::kTolerated,
                "it has both raw_data and typed values"};
  }
  if (filled.size() > 1) {
    return Flaw{flaw ? Breach::kFatal : Breach::kTolerated,
                Concat({"it has values in both ", view.Field(filled[0])->name, " and ",
                        view.Field(filled[1])->name})};
  }
  if (!filled.empty() && tensor.has_raw_data() && tensor.data_type() != TensorProto::STRING) {
    return Flaw{Breach::kUnchecked, "it has both typed values and an empty raw_data, which wins"};
  }
  return flaw;
}

// Nothing if a size is negative, or the product does not fit.
std::optional<int64_t> ProductOf(std::span<const int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) {
    if (dim < 0 || (dim != 0 && product > INT64_MAX / dim)) return std::nullopt;
    product *= dim;
  }
  return product;
}

MaybeFlaw FindInTensor(const TensorProto& tensor) {
  if (tensor.data_type() == TensorProto::UNDEFINED) {
    return Flaw{Breach::kFatal, "it has no element type"};
  }
  if (!IsKnownType(tensor.data_type())) return Flaw{Breach::kFatal, "its element type is unknown"};
  const std::span<const int64_t> dims = tensors::TensorView(tensor).dims();
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) {
    return Flaw{Breach::kFatal, "it has a negative dimension"};
  }
  const std::optional<int64_t> count = ProductOf(dims);
  if (!count) return Flaw{Breach::kFatal, "the number of its elements overflows"};
  if (!tensor.has_segment()) return FindInPayload(tensor, *count);
  const TensorProto::Segment& segment = tensor.segment();
  if (!segment.has_begin() || !segment.has_end() || segment.begin() < 0 ||
      segment.end() < segment.begin() || segment.end() > *count) {
    return Flaw{Breach::kFatal, Concat({"its segment is not a range within [0, ", *count, "]"})};
  }
  return FindInPayload(tensor, segment.end() - segment.begin());
}

// Each row of `indices` is one place in a tensor of the shape `limits`.
MaybeFlaw FindInIndices(std::span<const int64_t> indices, std::span<const int64_t> limits) {
  MaybeFlaw flaw;
  const size_t width = limits.size();
  for (size_t start = 0; start + width <= indices.size(); start += width) {
    const std::span<const int64_t> row = indices.subspan(start, width);
    for (size_t axis = 0; axis < width; ++axis) {
      if (row[axis] < 0 || row[axis] >= limits[axis]) {
        return Flaw{Breach::kFatal, "has an index outside its shape"};
      }
    }
    if (start != 0 &&
        !std::ranges::lexicographical_compare(indices.subspan(start - width, width), row)) {
      flaw = {Breach::kTolerated, "has indices that do not ascend"};
    }
  }
  return flaw;
}

MaybeFlaw FindInSparse(const SparseTensorProto& sparse) {
  const std::span<const int64_t> dims(sparse.dims().data(), sparse.dims().size());
  if (sparse.values().dims_size() != 1) {
    return Flaw{Breach::kFatal, "has values that are not a vector"};
  }
  const int64_t count = sparse.values().dims(0);
  if (dims.empty() || std::ranges::any_of(dims, [](int64_t dim) { return dim <= 0; })) {
    return Flaw{ProductOf(dims) && count == 0 ? Breach::kTolerated : Breach::kFatal,
                "needs one or more dimensions, all positive"};
  }
  if (!sparse.has_indices() && count == 0) return std::nullopt;
  const TensorProto& indices = sparse.indices();
  const auto& shape = indices.dims();
  if (shape.empty() || shape.size() > 2 || shape[0] != count ||
      (shape.size() == 2 && shape[1] != sparse.dims_size())) {
    return Flaw{Breach::kFatal, "has indices of the wrong shape"};
  }
  const tensors::Category category = tensors::InfoOf(indices.data_type()).category;
  if (category != tensors::Category::kSigned) {
    return Flaw{Breach::kFatal, "has indices that are not int64"};
  }
  MaybeFlaw flaw;
  try {
    const int64_t size = ProductOf(dims).value_or(INT64_MAX);
    flaw = FindInIndices(tensors::ReadValues<int64_t>(indices),
                         shape.size() == 1 ? std::span(&size, 1) : dims);
  } catch (const std::invalid_argument&) {
    // They are not in memory, or the check of their own tensor has said what is wrong.
  }
  if (flaw) return flaw;
  if (indices.data_type() != TensorProto::INT64) {
    return Flaw{Breach::kTolerated, "has indices that are not int64"};
  }
  return std::nullopt;
}

// What a type of the main graph's interface lacks, or null. "shape" alone leaves it usable.
const char* MissingPart(const TypeProto& type) {
  const auto of_tensor = [](const auto& tensor) -> const char* {
    if (tensor.elem_type() == TensorProto::UNDEFINED) return "element type";
    return tensor.has_shape() ? nullptr : "shape";
  };
  switch (type.value_case()) {
    case TypeProto::kTensorType:
      return of_tensor(type.tensor_type());
    case TypeProto::kSparseTensorType:
      return of_tensor(type.sparse_tensor_type());
    case TypeProto::kSequenceType:
      return type.sequence_type().has_elem_type() ? nullptr : "element type";
    case TypeProto::kOptionalType:
      return type.optional_type().has_elem_type() ? nullptr : "element type";
    case TypeProto::kMapType:
      if (type.map_type().key_type() == TensorProto::UNDEFINED) return "key type";
      return type.map_type().has_value_type() ? nullptr : "value type";
    case TypeProto::kOpaqueType:
      return type.opaque_type().name().empty() ? "name for its opaque type" : nullptr;
    default:
      return "type";
  }
}

}  // namespace

void StorageChecker::Tensor(const TensorProto& tensor, const Place& place) const {
  if (const MaybeFlaw flaw = FindInTensor(tensor)) {
    findings_.Add(flaw->breach, place,
                  {tensors::TensorView(tensor).Describe(), ": ", flaw->message});
  }
  if (IsKnownType(tensor.data_type())) ElementType(tensor.data_type(), tensor.name(), place);
}

void StorageChecker::Sparse(const SparseTensorProto& sparse, const Place& place) const {
  Tensor(sparse.values(), place);
  if (sparse.has_indices()) Tensor(sparse.indices(), place);
  if (const MaybeFlaw flaw = FindInSparse(sparse)) {
    findings_.Add(flaw->breach, place,
                  {"sparse tensor ", Quoted(sparse.values().name()), " ", flaw->message});
  }
}

void StorageChecker::Declaration(const ValueInfoProto& value, const Place& place) const {
  Type(value.type(), value.name(), place);
}

void StorageChecker::Port(const ValueInfoProto& value, bool is_input, const Place& place) const {
  const char* missing = MissingPart(value.type());
  if (missing == nullptr) return;
  // What an output lacks can be inferred, unless it claims to be a tensor of no type.
  const bool is_usable = missing == std::string_view("shape") ||
                         (!is_input && value.type().value_case() == TypeProto::VALUE_NOT_SET);
  findings_.Add(is_usable ? Breach::kTolerated : Breach::kFatal, place,
                {is_input ? "input " : "output ", Quoted(value.name()), " has no ", missing});
}

void StorageChecker::Type(const TypeProto& type, const std::string& name,
                          const Place& place) const {
  switch (type.value_case()) {
    case TypeProto::kTensorType:
      return ElementType(type.tensor_type().elem_type(), name, place);
    case TypeProto::kSparseTensorType:
      return ElementType(type.sparse_tensor_type().elem_type(), name, place);
    case TypeProto::kSequenceType:
      return Type(type.sequence_type().elem_type(), name, place);
    case TypeProto::kOptionalType:
      return Type(type.optional_type().elem_type(), name, place);
    case TypeProto::kMapType:
      ElementType(type.map_type().key_type(), name, place);
      return Type(type.map_type().value_type(), name, place);
    default:
      return;
  }
}

void StorageChecker::ElementType(int32_t type, const std::string& name, const Place& place) const {
  if (type != TensorProto::UNDEFINED && !IsKnownType(type)) {
    findings_.Add(Breach::kFatal, place, {Quoted(name), " has the unknown element type ", type});
  } else if (ir_version_ > 0 && ir_version_ < FirstIrVersion(type)) {
    findings_.Add(Breach::kTolerated, place,
                  {Quoted(name), " is ", tensors::NameOf(type), ", which came with IR version ",
                   FirstIrVersion(type), ", but the model has version ", ir_version_});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
