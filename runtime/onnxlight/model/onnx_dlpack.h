// Tensors to and from DLPack, with no copy. Consumers may only read the bytes.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "onnxlight/model/dlpack_types.h"
#include "onnxlight/wire/options.h"

// A dlpack.h from before 1.0 may have come first.
struct DLManagedTensorVersioned;

namespace ONNX_LIGHT_NAMESPACE {

struct DLPackMetadata {
  DLDataType dtype;
  std::vector<int64_t> shape;
};

// The tensor is valid, but its storage cannot be handed over.
class ONNX_LIGHT_PROTO_API DLPackBufferError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// Throws std::invalid_argument, naming `producer`, unless the elements are whole bytes.
ONNX_LIGHT_PROTO_API DLDataType DLPackDataTypeFromOnnx(int32_t data_type,
                                                       const char* producer = "Tensor");

// Checks the type, the shape and raw_data, and changes nothing.
ONNX_LIGHT_PROTO_API DLPackMetadata ValidateDLPack(const TensorProto& tensor);

// Moves raw_data out of the tensor. One call of the result's deleter frees it. Borrowed bytes need
// an owner, and owned bytes must have no export alive. After a failure the tensor is as it was.
ONNX_LIGHT_PROTO_API DLManagedTensor* ReleaseDLPack(TensorProto& tensor);

// Shares raw_data under a lease: the tensor may be changed or destroyed, and the export is not.
ONNX_LIGHT_PROTO_API DLManagedTensor* ExportDLPack(const TensorProto& tensor);

// Makes `tensor` borrow from `managed`, which must be compact and readable by the host. On success
// its deleter runs when the last holder lets go; after a failure it is still the caller's.
ONNX_LIGHT_PROTO_API void ImportDLPack(DLManagedTensor* managed, TensorProto& tensor);

// The same for DLPack 1.1, flagged as read-only.
ONNX_LIGHT_PROTO_API DLManagedTensorVersioned* ReleaseDLPackVersioned(TensorProto& tensor);
ONNX_LIGHT_PROTO_API DLManagedTensorVersioned* ExportDLPackVersioned(const TensorProto& tensor);
ONNX_LIGHT_PROTO_API void ImportDLPackVersioned(DLManagedTensorVersioned* managed,
                                                TensorProto& tensor);

// A template, so that a null pointer still finds just one overload.
template <class Managed,
          class = std::enable_if_t<std::is_same_v<Managed, DLManagedTensorVersioned>>>
void ImportDLPack(Managed* managed, TensorProto& tensor) {
  ImportDLPackVersioned(managed, tensor);
}

}  // namespace ONNX_LIGHT_NAMESPACE
