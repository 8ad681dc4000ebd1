// Values to and from messages and DLPack. Numbers are shared, not copied, unless a message has them
// in a typed field or at an address that is not aligned to its elements.
#pragma once

#include <string_view>

#include "onnxlight/core/value.h"
#include "onnxlight/model/dlpack_types.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The result is read-only, and outlives the message.
ONNX_LIGHT_CORE_API Tensor FromProto(const TensorProto& proto);
// Dense.
ONNX_LIGHT_CORE_API Tensor FromProto(const SparseTensorProto& proto);
ONNX_LIGHT_CORE_API TensorProto ToProto(const Tensor& tensor, std::string_view name = {});

// Takes a compact tensor that the host can read, or on a CUDA device. On success its deleter runs
// when the last holder lets go; after a failure it is still the caller's.
ONNX_LIGHT_CORE_API Tensor FromDLPack(DLManagedTensor* managed);
// One call of the result's deleter frees it. Consumers may only read the elements.
ONNX_LIGHT_CORE_API DLManagedTensor* ToDLPack(const Tensor& tensor);
// The same two for DLPack 1.1. The result is flagged as read-only.
ONNX_LIGHT_CORE_API Tensor FromDLPackVersioned(DLManagedTensorVersioned* managed);
ONNX_LIGHT_CORE_API DLManagedTensorVersioned* ToDLPackVersioned(const Tensor& tensor);
template <class Managed,
          class = std::enable_if_t<std::is_same_v<Managed, DLManagedTensorVersioned>>>
Tensor FromDLPack(Managed* managed) {
  return FromDLPackVersioned(managed);
}

// Sequences, maps and optionals.
ONNX_LIGHT_CORE_API Value FromProto(const SequenceProto& proto);
ONNX_LIGHT_CORE_API Value FromProto(const MapProto& proto);
ONNX_LIGHT_CORE_API Value FromProto(const OptionalProto& proto);
ONNX_LIGHT_CORE_API SequenceProto ToProto(const Sequence& sequence);
ONNX_LIGHT_CORE_API MapProto ToProto(const Map& map);
ONNX_LIGHT_CORE_API OptionalProto ToOptionalProto(const Value& value);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
