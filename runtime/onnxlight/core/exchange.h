// Converts values to and from ONNX's messages and DLPack. Numbers are shared and not copied, unless
// a message has them in a typed field, or at an address that is not aligned to its elements.
// Strings are copied. A TensorProto or a DLPack tensor that cannot be converted is a
// std::invalid_argument, and so is a type that DLPack lacks. Other failures are a
// std::runtime_error.
#pragma once

#include <string_view>

#include "onnxlight/core/value.h"
#include "onnxlight/model/dlpack_types.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Returns a read-only tensor, which stays valid when the message is changed or destroyed. If the
// message borrows your memory without an owner, so does the tensor. Throws if the data does not fit
// the type and shape, or is external and has not been loaded.
ONNX_LIGHT_CORE_API Tensor FromProto(const TensorProto& proto);
// Returns a new read-only tensor that is dense. Throws if an index is outside the shape, or if the
// numbers of indices and values differ.
ONNX_LIGHT_CORE_API Tensor FromProto(const SparseTensorProto& proto);
// Returns a message whose raw_data shares the elements and keeps them alive, so it shows later
// writes to the tensor. Throws if the tensor is not on the host.
ONNX_LIGHT_CORE_API TensorProto ToProto(const Tensor& tensor, std::string_view name = {});

// Takes over a DLPack tensor, and returns it as a read-only one. Its deleter runs when the last
// copy of the result is gone. Throws unless it is row-major without gaps, of an ONNX element type,
// and readable by the host or on a CUDA device. After a failure you still own it.
ONNX_LIGHT_CORE_API Tensor FromDLPack(DLManagedTensor* managed);
// Returns a DLPack tensor that shares the elements and keeps them alive. You own it, and free it
// with one call of its deleter. Consumers may only read it. Throws for a type that DLPack lacks,
// such as strings.
ONNX_LIGHT_CORE_API DLManagedTensor* ToDLPack(const Tensor& tensor);
// These do the same for the versioned structs of DLPack 1.1. An exported tensor is flagged as
// read-only, and importing one of another major version is an UnsupportedError.
ONNX_LIGHT_CORE_API Tensor FromDLPackVersioned(DLManagedTensorVersioned* managed);
ONNX_LIGHT_CORE_API DLManagedTensorVersioned* ToDLPackVersioned(const Tensor& tensor);
template <class Managed,
          class = std::enable_if_t<std::is_same_v<Managed, DLManagedTensorVersioned>>>
Tensor FromDLPack(Managed* managed) {
  return FromDLPackVersioned(managed);
}

// These convert sequences, maps and optionals, and their tensors as above. The values of a map must
// be tensors of one type and shape, or the conversion throws.
ONNX_LIGHT_CORE_API Value FromProto(const SequenceProto& proto);
ONNX_LIGHT_CORE_API Value FromProto(const MapProto& proto);
ONNX_LIGHT_CORE_API Value FromProto(const OptionalProto& proto);
// These convert back. They throw if a sequence without empty optionals has items of different
// kinds.
ONNX_LIGHT_CORE_API SequenceProto ToProto(const Sequence& sequence);
ONNX_LIGHT_CORE_API MapProto ToProto(const Map& map);
// Wraps a value as an optional. Value::None() and an unset value give an empty one.
ONNX_LIGHT_CORE_API OptionalProto ToOptionalProto(const Value& value);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
