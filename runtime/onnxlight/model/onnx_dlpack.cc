#include "onnxlight/model/onnx_dlpack.h"

#include <algorithm>
#include <memory>

#include "onnxlight/model/bit_packing.h"
#include "onnxlight/model/dlpack_version.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using tensors::TensorView;
using wire::ByteBlock;

constexpr size_t kHighestRank = 128;

// Negative for a type whose elements are not whole bytes.
int CodeOf(int32_t data_type) {
  const tensors::DataTypeInfo& info = tensors::InfoOf(data_type);
  if (info.bits < 8) return -1;
  switch (data_type) {
    case tensors::kBool:
      return kDLBool;
    case tensors::kBfloat16:
      return kDLBfloat;
    case tensors::kFloat8E4M3FN:
      return kDLFloat8_e4m3fn;
    case tensors::kFloat8E4M3FNUZ:
      return kDLFloat8_e4m3fnuz;
    case tensors::kFloat8E5M2:
      return kDLFloat8_e5m2;
    case tensors::kFloat8E5M2FNUZ:
      return kDLFloat8_e5m2fnuz;
    case tensors::kFloat8E8M0:
      return kDLFloat8_e8m0fnu;
    default:
      break;
  }
  if (info.category == tensors::Category::kSigned) return kDLInt;
  if (info.category == tensors::Category::kUnsigned) return kDLUInt;
  return info.category == tensors::Category::kComplex ? kDLComplex : kDLFloat;
}

[[noreturn]] void RefuseBuffer(const TensorView& view, const char* cause) {
  throw DLPackBufferError(wire::Concat({view.Describe(), ": ", cause}));
}

[[noreturn]] void RefuseImport(std::initializer_list<wire::Piece> cause) {
  throw std::invalid_argument("ImportDLPack: " + wire::Concat(cause));
}

template <class Managed>
struct Holder {
  ~Holder() {
    if (leased != nullptr) --leased->leases;
  }

  Managed managed{};
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  utils::ByteSpan bytes;
  ByteBlock* leased = nullptr;
};

// Does all that can fail, and leaves the tensor alone.
template <class Managed>
std::unique_ptr<Holder<Managed>> Hold(const TensorProto& tensor) {
  DLPackMetadata metadata = ValidateDLPack(tensor);
  const TensorView view(tensor);
  const utils::ByteSpan& bytes = view.raw_data();
  if (bytes.is_borrowed() && bytes.owner().use_count() == 0) {
    RefuseBuffer(view, "its bytes are borrowed with no owner that could keep them alive");
  }
  auto holder = std::make_unique<Holder<Managed>>();
  holder->shape = std::move(metadata.shape);
  holder->bytes = bytes.Share();
  holder->managed.manager_ctx = holder.get();
  holder->managed.deleter = [](Managed* self) {
    if (self != nullptr) delete static_cast<Holder<Managed>*>(self->manager_ctx);
  };
  DLTensor& result = holder->managed.dl_tensor;
  result.data = bytes.empty() ? nullptr : const_cast<char*>(bytes.data());
  result.device = {kDLCPU, 0};
  result.ndim = static_cast<int>(holder->shape.size());
  result.dtype = metadata.dtype;
  result.shape = holder->shape.data();
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    wire::CompleteVersioned(holder->managed, holder->strides);
  }
  return holder;
}

template <class Managed>
Managed* Release(TensorProto& tensor) {
  auto holder = Hold<Managed>(tensor);
  const ByteBlock* block = ByteBlock::Of(holder->bytes);
  if (block != nullptr && !holder->bytes.is_borrowed() && block->leases != 0) {
    RefuseBuffer(TensorView(tensor), "its bytes cannot be released while an export lease is alive");
  }
  TensorView(tensor).Clear(tensors::kRawDataField);
  return &holder.release()->managed;
}

template <class Managed>
Managed* Export(const TensorProto& tensor) {
  auto holder = Hold<Managed>(tensor);
  holder->leased = ByteBlock::Of(holder->bytes);
  if (holder->leased != nullptr) ++holder->leased->leases;
  return &holder.release()->managed;
}

int32_t DataTypeFrom(DLDataType dtype) {
  for (int32_t type = 0; type <= tensors::kFloat6E3M2 && dtype.lanes == 1; ++type) {
    if (CodeOf(type) == dtype.code && tensors::InfoOf(type).bits == dtype.bits) return type;
  }
  RefuseImport({"no ONNX type has code ", dtype.code, ", ", dtype.bits, " bits and ", dtype.lanes,
                " lanes"});
}

template <class Managed>
void Import(Managed* managed, TensorProto& tensor) {
  const DLTensor& source = managed->dl_tensor;
  const int32_t device = source.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLCUDAManaged &&
      device != kDLROCMHost) {
    RefuseImport({"device type ", device, " is not host memory"});
  }
  const auto rank = static_cast<size_t>(source.ndim);
  if (rank > kHighestRank || (rank != 0 && source.shape == nullptr)) {
    RefuseImport({"the shape is missing, or its rank ", source.ndim, " is over ", kHighestRank});
  }
  const TensorView target(tensor);
  const std::unique_ptr<Message> draft(target.message().New());
  const TensorView view(*draft);
  view.Reshape(DataTypeFrom(source.dtype), {source.shape, rank});
  const uint64_t size = view.RawSize().value_or(0);
  if (size > PTRDIFF_MAX || (size != 0 && source.data == nullptr)) {
    RefuseImport({"there is no data of ", size, " bytes"});
  }
  int64_t stride = 1;
  for (size_t axis = rank; axis-- > 0 && size != 0 && source.strides != nullptr;) {
    if (source.shape[axis] != 1 && source.strides[axis] != stride) {
      RefuseImport({"the elements are not compact and row-major along axis ", axis});
    }
    stride *= source.shape[axis];
  }

  struct Owner {
    ~Owner() {
      if (taken != nullptr && taken->deleter != nullptr) taken->deleter(taken);
    }
    Managed* taken = nullptr;
  };
  const auto owner = std::make_shared<Owner>();
  const char* data =
      size != 0 ? static_cast<const char*>(source.data) + source.byte_offset : nullptr;
  auto bytes = utils::ByteSpan::Borrow(data, static_cast<size_t>(size), owner);
  target.Reshape(view.data_type(), view.dims());
  target.set_raw_data(std::move(bytes));
  owner->taken = managed;
}

}  // namespace

DLDataType DLPackDataTypeFromOnnx(int32_t data_type, const char* producer) {
  const int code = CodeOf(data_type);
  if (code < 0) {
    throw std::invalid_argument(
        wire::Concat({producer != nullptr ? producer : "Tensor", ": ", tensors::NameOf(data_type),
                      " is not supported by DLPack"}));
  }
  return {static_cast<uint8_t>(code), tensors::InfoOf(data_type).bits, 1};
}

DLPackMetadata ValidateDLPack(const TensorProto& tensor) {
  const TensorView view(tensor);
  const DLDataType dtype = DLPackDataTypeFromOnnx(view.data_type(), view.Describe().c_str());
  if (view.dims().size() > kHighestRank) view.Refuse({"its rank is over ", kHighestRank});
  if (!view.has_raw_data()) view.Refuse({"it has no raw_data"});
  const utils::ByteSpan bytes = tensors::RawBytes(tensor);
  if (!bytes.empty() && bytes.data() == nullptr) view.Refuse({"its raw_data is a null pointer"});
  const unsigned alignment = tensors::ValueBits(tensors::InfoOf(view.data_type())) / 8;
  if (!bytes.empty() && reinterpret_cast<uintptr_t>(bytes.data()) % alignment != 0) {
    RefuseBuffer(view, "its bytes are not aligned to its elements");
  }
  return {dtype, {view.dims().begin(), view.dims().end()}};
}

DLManagedTensor* ReleaseDLPack(TensorProto& tensor) { return Release<DLManagedTensor>(tensor); }

DLManagedTensor* ExportDLPack(const TensorProto& tensor) { return Export<DLManagedTensor>(tensor); }

void ImportDLPack(DLManagedTensor* managed, TensorProto& tensor) {
  if (managed == nullptr) RefuseImport({"the tensor is null"});
  Import(managed, tensor);
}

DLManagedTensorVersioned* ReleaseDLPackVersioned(TensorProto& tensor) {
  return Release<DLManagedTensorVersioned>(tensor);
}

DLManagedTensorVersioned* ExportDLPackVersioned(const TensorProto& tensor) {
  return Export<DLManagedTensorVersioned>(tensor);
}

void ImportDLPackVersioned(DLManagedTensorVersioned* managed, TensorProto& tensor) {
  if (managed == nullptr) RefuseImport({"the tensor is null"});
  if (managed->version.major != wire::kDLPackVersion.major) {
    RefuseImport(
        {"major version ", managed->version.major, " is not ", wire::kDLPackVersion.major});
  }
  Import(managed, tensor);
}

}  // namespace ONNX_LIGHT_NAMESPACE
