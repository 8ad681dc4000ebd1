#include "onnxlight/core/exchange.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

Tensor FromDLPack(DLManagedTensor* managed) {
  if (managed == nullptr) wire::Fail({"FromDLPack: the tensor is null"});
  // ImportDLPack checks the layout and reads no element, so a stand-in on the host serves any
  // device.
  DLManagedTensor stand_in{managed->dl_tensor, nullptr, nullptr};
  symbolic::Device device = symbolic::Device::kCPU;
  if (const DLDevice place = stand_in.dl_tensor.device;
      place.device_type == kDLCUDA && place.device_id >= 0) {
    device = symbolic::Gpu(place.device_id);
    stand_in.dl_tensor.device = {kDLCPU, 0};
  }
  const TensorProto proto = ImportDLPack(&stand_in);

  struct Owner {
    ~Owner() {
      if (taken != nullptr && taken->deleter != nullptr) taken->deleter(taken);
    }
    DLManagedTensor* taken = nullptr;
  };
  const auto owner = std::make_shared<Owner>();
  const tensors::TensorView view(proto);
  Tensor tensor = Tensor::Borrow(static_cast<DataType>(view.data_type()), view.dims(),
                                 view.raw_data().data(), owner, device);
  owner->taken = managed;
  return tensor;
}

DLManagedTensor* ToDLPack(const Tensor& tensor) {
  struct Holder {
    DLManagedTensor managed;
    Tensor tensor;
  };
  const DLDataType dtype = DLPackDataTypeFromOnnx(tensor.type());
  auto* holder = new Holder{{}, tensor};
  holder->managed.manager_ctx = holder;
  holder->managed.deleter = [](DLManagedTensor* self) {
    if (self != nullptr) delete static_cast<Holder*>(self->manager_ctx);
  };
  DLTensor& result = holder->managed.dl_tensor;
  result.data = tensor.empty() ? nullptr : const_cast<void*>(tensor.address());
  result.device = {kDLCPU, 0};
  if (!symbolic::IsHost(tensor.device())) {
    result.device = {kDLCUDA, static_cast<int>(tensor.device())};
  }
  result.ndim = tensor.rank();
  result.dtype = dtype;
  result.shape = const_cast<int64_t*>(holder->tensor.shape().data());
  return &holder->managed;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
