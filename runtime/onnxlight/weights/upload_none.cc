#include "onnxlight/system/error.h"
#include "onnxlight/weights/external_weight_manager.h"
#include "onnxlight/weights/upload.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

bool BuiltWithCuda() noexcept { return false; }

std::vector<core::runtime::Tensor> Upload(const std::vector<StoredTensor>& /*tensors*/,
                                          CUstream_st* /*stream*/) {
  wire::Fail({"onnxlight was built without CUDA; a null stream keeps the weights on the host"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
