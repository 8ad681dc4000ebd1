#include "onnxlight/c_api/type_info.h"

#include <algorithm>

#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

// The API's types after FLOAT4E2M1, up to which it agrees with ONNX.
constexpr DataType kLaterApiTypes[] = {kUint2, kInt2, kFloat8E8M0};
constexpr int kFirstLaterApiType = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2;

template <class Source>
std::shared_ptr<const OrtTypeInfo> InnerTypeInfo(const Source& source) {
  return std::make_shared<OrtTypeInfo>(TypeInfoOf(source));
}

template <class Shaped>
OrtTensorTypeAndShapeInfo DeclaredTensorInfo(const Shaped& type) {
  OrtTensorTypeAndShapeInfo info = {ToApiType(type.elem_type()), type.has_shape(), {}, {}};
  for (const TensorShapeProto::Dimension& dimension : type.shape().dim()) {
    info.sizes.push_back(dimension.has_dim_value() ? dimension.dim_value() : -1);
    info.names.push_back(dimension.dim_param());
  }
  return info;
}

std::shared_ptr<const OrtTypeInfo> TensorsOfAnyShape(DataType type) {
  TypeProto proto;
  proto.mutable_tensor_type()->set_elem_type(type);
  return InnerTypeInfo(proto);
}

ONNXType GetOnnxTypeFromTypeInfo(const OrtTypeInfo& info) { return info.kind; }

void GetDenotationFromTypeInfo(const OrtTypeInfo& info, const char*& text, size_t& length) {
  text = info.denotation.c_str();
  length = info.denotation.size();
}

const OrtTensorTypeAndShapeInfo* CastTypeInfoToTensorInfo(const OrtTypeInfo& info) {
  return info.kind == ONNX_TYPE_TENSOR || info.kind == ONNX_TYPE_SPARSETENSOR ? &info.tensor
                                                                              : nullptr;
}

const OrtMapTypeInfo* CastTypeInfoToMapTypeInfo(const OrtTypeInfo& info) {
  return info.kind == ONNX_TYPE_MAP ? &info.map : nullptr;
}

const OrtSequenceTypeInfo* CastTypeInfoToSequenceTypeInfo(const OrtTypeInfo& info) {
  return info.kind == ONNX_TYPE_SEQUENCE ? &info.sequence : nullptr;
}

const OrtOptionalTypeInfo* CastTypeInfoToOptionalTypeInfo(const OrtTypeInfo& info) {
  return info.kind == ONNX_TYPE_OPTIONAL ? &info.optional : nullptr;
}

ONNXTensorElementDataType GetMapKeyType(const OrtMapTypeInfo& info) { return info.key; }
OrtTypeInfo* GetMapValueType(const OrtMapTypeInfo& info) { return new OrtTypeInfo(*info.value); }
OrtTypeInfo* GetSequenceElementType(const OrtSequenceTypeInfo& info) {
  return new OrtTypeInfo(*info.item);
}
OrtTypeInfo* GetOptionalContainedTypeInfo(const OrtOptionalTypeInfo& info) {
  return new OrtTypeInfo(*info.content);
}

OrtTensorTypeAndShapeInfo* CreateTensorTypeAndShapeInfo() {
  auto* info = new OrtTensorTypeAndShapeInfo;
  info->type = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  return info;
}

void SetTensorElementType(OrtTensorTypeAndShapeInfo& info, ONNXTensorElementDataType type) {
  info.type = type;
}

void SetDimensions(OrtTensorTypeAndShapeInfo& info, const int64_t* sizes, size_t count) {
  const std::span given = ArrayAt(sizes, count);
  if (std::ranges::any_of(given, [](int64_t size) { return size < -1; })) {
    RefuseArgument({"a size is -1 for one that is not known, and never less"});
  }
  info.sizes.assign(given.begin(), given.end());
  info.sizes.resize(std::max(count, info.names.size()), -1);
  info.has_shape = true;
}

void SetSymbolicDimensions(OrtTensorTypeAndShapeInfo& info, const char** names, size_t count) {
  info.names.clear();
  for (const char* name : ArrayAt(names, count)) info.names.emplace_back(TextAt(name));
  info.sizes.resize(std::max(count, info.sizes.size()), -1);
  info.has_shape = true;
}

ONNXTensorElementDataType GetTensorElementType(const OrtTensorTypeAndShapeInfo& info) {
  return info.type;
}
bool TensorTypeAndShape_HasShape(const OrtTensorTypeAndShapeInfo& info) { return info.has_shape; }
size_t GetDimensionsCount(const OrtTensorTypeAndShapeInfo& info) { return info.sizes.size(); }

void GetDimensions(const OrtTensorTypeAndShapeInfo& info, int64_t* sizes, size_t room) {
  const std::span wanted = ArrayAt(sizes, std::min(room, info.sizes.size()));
  std::copy_n(info.sizes.begin(), wanted.size(), wanted.begin());
}

void GetSymbolicDimensions(const OrtTensorTypeAndShapeInfo& info, const char** names, size_t room) {
  const std::span wanted = ArrayAt(names, std::min(room, info.sizes.size()));
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    wanted[axis] = axis < info.names.size() ? info.names[axis].c_str() : "";
  }
}

size_t GetTensorShapeElementCount(const OrtTensorTypeAndShapeInfo& info) {
  if (!info.has_shape) return 0;
  if (std::ranges::any_of(info.sizes, [](int64_t size) { return size < 0; })) return SIZE_MAX;
  return static_cast<size_t>(Shape(info.sizes).ElementCount());
}

}  // namespace

ONNXTensorElementDataType ToApiType(int32_t data_type) {
  if (data_type >= 0 && data_type < kFirstLaterApiType)
    return static_cast<ONNXTensorElementDataType>(data_type);
  const DataType* later = std::ranges::find(kLaterApiTypes, data_type);
  if (later == std::end(kLaterApiTypes)) return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  return static_cast<ONNXTensorElementDataType>(kFirstLaterApiType + (later - kLaterApiTypes));
}

DataType FromApiType(ONNXTensorElementDataType type) {
  if (type < 0 || type >= kFirstLaterApiType + std::ssize(kLaterApiTypes)) return kUndefined;
  return type < kFirstLaterApiType ? static_cast<DataType>(type)
                                   : kLaterApiTypes[type - kFirstLaterApiType];
}

ONNXType KindOf(const Value& value) {
  if (value.is_tensor()) return ONNX_TYPE_TENSOR;
  if (value.is_sequence()) return ONNX_TYPE_SEQUENCE;
  return value.is_map() ? ONNX_TYPE_MAP : ONNX_TYPE_UNKNOWN;
}

OrtTensorTypeAndShapeInfo TensorInfoOf(const Value& tensor) {
  const Shape& shape = tensor.shape();
  return {ToApiType(tensor.element_type()), true, {shape.begin(), shape.end()}, {}};
}

OrtTypeInfo TypeInfoOf(const Value& value) {
  OrtTypeInfo info;
  info.kind = KindOf(value);
  if (value.is_tensor()) {
    info.tensor = TensorInfoOf(value);
  } else if (value.is_map()) {
    info.map = {ToApiType(value.map().keys.type()), TensorsOfAnyShape(value.map().values.type())};
  } else if (value.is_sequence() && value.sequence().items.empty()) {
    info.sequence.item = TensorsOfAnyShape(value.sequence().element_type);
  } else if (value.is_sequence()) {
    const Value& first = value.sequence().items[0];
    info.sequence.item =
        first.is_tensor() ? TensorsOfAnyShape(first.element_type()) : InnerTypeInfo(first);
  }
  return info;
}

OrtTypeInfo TypeInfoOf(const TypeProto& type) {
  OrtTypeInfo info;
  info.denotation = type.denotation();
  switch (type.value_case()) {
    case TypeProto::kTensorType:
      info.kind = ONNX_TYPE_TENSOR;
      info.tensor = DeclaredTensorInfo(type.tensor_type());
      break;
    case TypeProto::kSparseTensorType:
      info.kind = ONNX_TYPE_SPARSETENSOR;
      info.tensor = DeclaredTensorInfo(type.sparse_tensor_type());
      break;
    case TypeProto::kSequenceType:
      info.kind = ONNX_TYPE_SEQUENCE;
      info.sequence.item = InnerTypeInfo(type.sequence_type().elem_type());
      break;
    case TypeProto::kOptionalType:
      info.kind = ONNX_TYPE_OPTIONAL;
      info.optional.content = InnerTypeInfo(type.optional_type().elem_type());
      break;
    case TypeProto::kMapType:
      info.kind = ONNX_TYPE_MAP;
      info.map = {ToApiType(type.map_type().key_type()),
                  InnerTypeInfo(type.map_type().value_type())};
      break;
    case TypeProto::kOpaqueType:
      info.kind = ONNX_TYPE_OPAQUE;
      break;
    default:
      break;
  }
  return info;
}

void ServeTypeInfos(OrtApi& api) {
  SERVE(GetOnnxTypeFromTypeInfo);
  SERVE(GetDenotationFromTypeInfo);
  SERVE(CastTypeInfoToTensorInfo);
  SERVE(CastTypeInfoToMapTypeInfo);
  SERVE(CastTypeInfoToSequenceTypeInfo);
  SERVE(CastTypeInfoToOptionalTypeInfo);
  SERVE(GetMapKeyType);
  SERVE(GetMapValueType);
  SERVE(GetSequenceElementType);
  SERVE(GetOptionalContainedTypeInfo);
  SERVE(CreateTensorTypeAndShapeInfo);
  SERVE(SetTensorElementType);
  SERVE(SetDimensions);
  SERVE(SetSymbolicDimensions);
  SERVE(GetTensorElementType);
  SERVE(TensorTypeAndShape_HasShape);
  SERVE(GetDimensionsCount);
  SERVE(GetDimensions);
  SERVE(GetSymbolicDimensions);
  SERVE(GetTensorShapeElementCount);
  SERVE_RELEASE(ReleaseTypeInfo, OrtTypeInfo);
  SERVE_RELEASE(ReleaseTensorTypeAndShapeInfo, OrtTensorTypeAndShapeInfo);
  SERVE_RELEASE(ReleaseMapTypeInfo, OrtMapTypeInfo);
  SERVE_RELEASE(ReleaseSequenceTypeInfo, OrtSequenceTypeInfo);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
