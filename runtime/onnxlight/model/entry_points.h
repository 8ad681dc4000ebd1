// The functions that return a ModelProto or a TensorProto, and so need the complete classes. You do
// not include this header yourself: the generated header of ONNX's schema ends by including it.
#pragma once

#include "onnxlight/model/model_io.h"
#include "onnxlight/model/onnx_dlpack.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/wire/consolidate.h"

namespace ONNX_LIGHT_NAMESPACE {

// Loads and returns the model at `path`, with its external data. It works and fails as the
// LoadModel of model_io.h does.
inline ModelProto LoadModel(const utils::PathRef& path, const ParseOptions& options = {}) {
  ModelProto model;
  LoadModel(model, path, options);
  return model;
}

// Returns a tensor without a name whose raw_data points to the memory of `managed`. On success, the
// deleter of `managed` runs when the last holder of those bytes lets go. After a
// std::invalid_argument, `managed` is still the caller's. onnx_dlpack.h says which tensors are
// accepted.
inline TensorProto ImportDLPack(DLManagedTensor* managed) {
  TensorProto tensor;
  ImportDLPack(managed, tensor);
  return tensor;
}

// Does the same for the versioned struct of DLPack 1.x.
template <class Managed,
          class = std::enable_if_t<std::is_same_v<Managed, DLManagedTensorVersioned>>>
TensorProto ImportDLPack(Managed* managed) {
  TensorProto tensor;
  ImportDLPack(managed, tensor);
  return tensor;
}

namespace tensors {

// Returns a new tensor with this name, shape and elements. It converts the values, and fails, as
// SetValues does.
template <class T>
TensorProto MakeTensor(std::string_view name, const std::vector<int64_t>& dims,
                       const std::vector<T>& values, int32_t data_type = DefaultDataType<T>()) {
  TensorProto tensor;
  tensor.set_name(name);
  SetValues(tensor, dims, values, data_type);
  return tensor;
}

}  // namespace tensors
}  // namespace ONNX_LIGHT_NAMESPACE
