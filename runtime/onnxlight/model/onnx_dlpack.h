// Shares the raw_data of a TensorProto with other libraries through DLPack, in both directions and
// with no copy. Whoever receives a tensor may only read its bytes. After any failure the source is
// as it was. docs/tensors.md has an example.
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

// The element type and the shape of a tensor, in DLPack's terms. It does not refer to the tensor.
struct DLPackMetadata {
  DLDataType dtype;
  std::vector<int64_t> shape;
};

// Thrown for a valid tensor whose bytes cannot be handed over: they are not aligned to their
// elements, they are borrowed with no owner, or an export keeps them from being released.
class ONNX_LIGHT_PROTO_API DLPackBufferError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// Returns DLPack's type for an ONNX element type. Throws a std::invalid_argument, whose message
// starts with `producer`, for strings, unknown types and types of fewer than 8 bits.
ONNX_LIGHT_PROTO_API DLDataType DLPackDataTypeFromOnnx(int32_t data_type,
                                                       const char* producer = "Tensor");

// Checks the tensor's type, shape and raw_data, and returns the first two. Throws a
// std::invalid_argument for an unsupported type, a segment, a negative dimension, a rank over 128,
// a size that overflows, or raw_data that is missing or has the wrong size. Throws a
// DLPackBufferError if the bytes are not aligned to their elements.
ONNX_LIGHT_PROTO_API DLPackMetadata ValidateDLPack(const TensorProto& tensor);

// Moves raw_data out of the tensor, and leaves its other fields. The result outlives the tensor,
// and the caller frees it with one call of its deleter. It throws as ExportDLPack does, and also
// throws a DLPackBufferError if the tensor owns its bytes and an export of them has not been freed.
ONNX_LIGHT_PROTO_API DLManagedTensor* ReleaseDLPack(TensorProto& tensor);

// Shares raw_data, which the tensor keeps too. The tensor may then be changed or destroyed without
// affecting the result, which the caller frees with one call of its deleter. It throws as
// ValidateDLPack does, and also throws a DLPackBufferError for bytes that are borrowed with no
// owner.
ONNX_LIGHT_PROTO_API DLManagedTensor* ExportDLPack(const TensorProto& tensor);

// Gives `tensor` the type and shape of `managed`, and makes its raw_data point to that memory. On
// success, the deleter of `managed` runs when the last holder of the bytes lets go. Throws a
// std::invalid_argument unless `managed` is contiguous and row-major, is in memory that the CPU can
// read, and has a type that ONNX has. It is then still the caller's to free.
ONNX_LIGHT_PROTO_API void ImportDLPack(DLManagedTensor* managed, TensorProto& tensor);

// These do the same with DLPack's versioned struct. The results state version 1.1 and are flagged
// as read-only. An import accepts any version 1.x.
ONNX_LIGHT_PROTO_API DLManagedTensorVersioned* ReleaseDLPackVersioned(TensorProto& tensor);
ONNX_LIGHT_PROTO_API DLManagedTensorVersioned* ExportDLPackVersioned(const TensorProto& tensor);
ONNX_LIGHT_PROTO_API void ImportDLPackVersioned(DLManagedTensorVersioned* managed,
                                                TensorProto& tensor);

// Calls ImportDLPackVersioned. It is a template, so that a null pointer still finds just one
// overload.
template <class Managed,
          class = std::enable_if_t<std::is_same_v<Managed, DLManagedTensorVersioned>>>
void ImportDLPack(Managed* managed, TensorProto& tensor) {
  ImportDLPackVersioned(managed, tensor);
}

}  // namespace ONNX_LIGHT_NAMESPACE
