#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "onnxlight/c_api/abi.h"
#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

struct OrtTensorTypeAndShapeInfo {
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  bool has_shape = false;
  std::vector<int64_t> sizes;      // -1 for one that is not known.
  std::vector<std::string> names;  // Those that are missing at the end are empty.
};

struct OrtSequenceTypeInfo {
  std::shared_ptr<const OrtTypeInfo> item;
};

struct OrtOptionalTypeInfo {
  std::shared_ptr<const OrtTypeInfo> content;
};

struct OrtMapTypeInfo {
  ONNXTensorElementDataType key = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  std::shared_ptr<const OrtTypeInfo> value;
};

// Of the last four, only the one of its kind has a meaning.
struct OrtTypeInfo {
  ONNXType kind = ONNX_TYPE_UNKNOWN;
  std::string denotation;
  OrtTensorTypeAndShapeInfo tensor;
  OrtSequenceTypeInfo sequence;
  OrtOptionalTypeInfo optional;
  OrtMapTypeInfo map;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

// The API numbers three of the element types otherwise than ONNX does. One that the other side
// lacks becomes undefined.
ONNXTensorElementDataType ToApiType(int32_t data_type);
core::runtime::DataType FromApiType(ONNXTensorElementDataType type);

ONNXType KindOf(const core::runtime::Value& value);
OrtTensorTypeAndShapeInfo TensorInfoOf(const core::runtime::Value& tensor);
OrtTypeInfo TypeInfoOf(const core::runtime::Value& value);
OrtTypeInfo TypeInfoOf(const TypeProto& type);

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
