// Tensors to and from DLPack, in its older and its versioned form.
#include "onnxlight/core/exchange.h"
#include "onnxlight/model/dlpack_version.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

template <class Managed>
Tensor TakeManaged(Managed* managed) {
  // ImportDLPack checks the layout and reads no element, so a stand-in on the host serves any
  // device.
  DLManagedTensor stand_in{managed->dl_tensor, nullptr, nullptr};
  symbolic::Device device = symbolic::Device::kCPU;
  const int device_id = managed->dl_tensor.device.device_id;
  if (managed->dl_tensor.device.device_type == kDLCUDA && device_id >= 0) {
    device = symbolic::Gpu(device_id);
    stand_in.dl_tensor.device = {kDLCPU, 0};
  }
  const TensorProto proto = ImportDLPack(&stand_in);

  struct Owner {
    ~Owner() {
      if (taken != nullptr && taken->deleter != nullptr) taken->deleter(taken);
    }
    Managed* taken = nullptr;
  };
  const auto owner = std::make_shared<Owner>();
  const tensors::TensorView view(proto);
  Tensor tensor = Tensor::Borrow(static_cast<DataType>(view.data_type()), view.dims(),
                                 view.raw_data().data(), owner, device);
  owner->taken = managed;
  return tensor;
}

template <class Managed>
Managed* MakeManaged(const Tensor& tensor) {
  struct Holder {
    Managed managed{};
    Tensor tensor;
    std::vector<int64_t> strides;
  };
  auto holder = std::make_unique<Holder>();
  holder->tensor = tensor;
  holder->managed.manager_ctx = holder.get();
  holder->managed.deleter = [](Managed* self) {
    if (self != nullptr) delete static_cast<Holder*>(self->manager_ctx);
  };
  DLTensor& result = holder->managed.dl_tensor;
  result.dtype = DLPackDataTypeFromOnnx(tensor.type());
  result.data = tensor.empty() ? nullptr : const_cast<void*>(tensor.address());
  result.device = {kDLCPU, 0};
  if (!symbolic::IsHost(tensor.device())) {
    result.device = {kDLCUDA, static_cast<int>(tensor.device())};
  }
  result.ndim = tensor.rank();
  result.shape = const_cast<int64_t*>(holder->tensor.shape().data());
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    wire::CompleteVersioned(holder->managed, holder->strides);
  }
  return &holder.release()->managed;
}

}  // namespace

Tensor FromDLPack(DLManagedTensor* managed) {
  if (managed == nullptr) wire::Fail(wire::kBadInput, {"FromDLPack: the tensor is null"});
  return TakeManaged(managed);
}

Tensor FromDLPackVersioned(DLManagedTensorVersioned* managed) {
  if (managed == nullptr) wire::Fail(wire::kBadInput, {"FromDLPack: the tensor is null"});
  if (managed->version.major != wire::kDLPackVersion.major) {
    wire::Fail(wire::kUnsupported, {"FromDLPack: major version ", managed->version.major,
                                    " is not ", wire::kDLPackVersion.major});
  }
  return TakeManaged(managed);
}

DLManagedTensor* ToDLPack(const Tensor& tensor) { return MakeManaged<DLManagedTensor>(tensor); }

DLManagedTensorVersioned* ToDLPackVersioned(const Tensor& tensor) {
  return MakeManaged<DLManagedTensorVersioned>(tensor);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
