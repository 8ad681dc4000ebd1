// From files to a GPU. A build has upload_cuda.cc or upload_none.cc.
#pragma once

#include <vector>

#include "onnxlight/weights/checkpoint.h"

struct CUstream_st;

namespace ONNX_LIGHT_NAMESPACE::weights {

// Returns when all the tensors are on the stream's device. They share one allocation, which goes
// with the last of them. A failure leaves nothing allocated or in flight.
std::vector<core::runtime::Tensor> Upload(const std::vector<StoredTensor>& tensors,
                                          CUstream_st* stream);

}  // namespace ONNX_LIGHT_NAMESPACE::weights
