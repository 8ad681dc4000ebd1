// The functions that need the complete ONNX classes. The generated header that defines them ends
// by including this.
#pragma once

#include "onnxlight/model/model_io.h"
#include "onnxlight/model/onnx_dlpack.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/wire/consolidate.h"

namespace ONNX_LIGHT_NAMESPACE {

inline ModelProto LoadModel(const utils::PathRef& path, const ParseOptions& options = {}) {
  ModelProto model;
  LoadModel(model, path, options);
  return model;
}

inline TensorProto ImportDLPack(DLManagedTensor* managed) {
  TensorProto tensor;
  ImportDLPack(managed, tensor);
  return tensor;
}

template <class Managed,
          class = std::enable_if_t<std::is_same_v<Managed, DLManagedTensorVersioned>>>
TensorProto ImportDLPack(Managed* managed) {
  TensorProto tensor;
  ImportDLPack(managed, tensor);
  return tensor;
}

namespace tensors {

// See SetValues.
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
