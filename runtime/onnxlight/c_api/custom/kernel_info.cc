#include <algorithm>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/custom/kernel.h"
#include "onnxlight/c_api/key_value_pairs.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/type_info.h"
#include "onnxlight/core/exchange.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

const AttributeProto& AttributeOf(const OrtKernelInfo& info, std::string_view name,
                                  AttributeProto::AttributeType type) {
  const auto found = std::ranges::find(info.node.attribute(), name, &AttributeProto::name);
  if (found == info.node.attribute().end())
    Refuse(ErrorClass::kFail, {"the node has no attribute ", utils::Quoted(name)});
  if (found->type() != type) {
    Refuse(ErrorClass::kFail, {"attribute ", utils::Quoted(name), " is ",
                               AttributeProto::AttributeType_Name(found->type()), ", not ",
                               AttributeProto::AttributeType_Name(type)});
  }
  return *found;
}

float KernelInfoGetAttribute_float(const OrtKernelInfo& info, std::string_view name) {
  return AttributeOf(info, name, AttributeProto::FLOAT).f();
}

int64_t KernelInfoGetAttribute_int64(const OrtKernelInfo& info, std::string_view name) {
  return AttributeOf(info, name, AttributeProto::INT).i();
}

void KernelInfoGetAttribute_string(const OrtKernelInfo& info, std::string_view name, char* buffer,
                                   size_t& size) {
  CopyToBuffer(AttributeOf(info, name, AttributeProto::STRING).s(), buffer, size);
}

OrtValue* KernelInfoGetAttribute_tensor(const OrtKernelInfo& info, std::string_view name,
                                        OrtAllocator& allocator) {
  return new OrtValue(CopyWith(
      allocator, core::runtime::FromProto(AttributeOf(info, name, AttributeProto::TENSOR).t())));
}

void KernelInfoGetAttributeArray_float(const OrtKernelInfo& info, std::string_view name,
                                       float* buffer, size_t& size) {
  CopyToBuffer<float>(AttributeOf(info, name, AttributeProto::FLOATS).floats(), buffer, size);
}

void KernelInfoGetAttributeArray_int64(const OrtKernelInfo& info, std::string_view name,
                                       int64_t* buffer, size_t& size) {
  CopyToBuffer<int64_t>(AttributeOf(info, name, AttributeProto::INTS).ints(), buffer, size);
}

// With a null result it only counts.
void KernelInfoGetAttributeArray_string(const OrtKernelInfo& info, std::string_view name,
                                        OrtAllocator* allocator, char*** texts, size_t& count) {
  const auto& strings = AttributeOf(info, name, AttributeProto::STRINGS).strings();
  count = static_cast<size_t>(strings.size());
  if (texts == nullptr) return;
  if (allocator == nullptr) RefuseNull("KernelInfoGetAttributeArray_string");
  *texts = AllocateTexts(*allocator, {strings.begin(), strings.end()});
}

int PositionAmong(size_t index, int count, const char* kind) {
  if (index >= static_cast<size_t>(count)) RefuseArgument({"the node has no ", kind, " ", index});
  return static_cast<int>(index);
}

OrtTypeInfo* InferredTypeInfo(const std::vector<TypeProto>& types, size_t index, const char* kind) {
  PositionAmong(index, static_cast<int>(types.size()), kind);
  if (types[index].value_case() == TypeProto::VALUE_NOT_SET) {
    Refuse(ErrorClass::kInvalidGraph, {"the type of ", kind, " ", index, " is not known"});
  }
  return new OrtTypeInfo(TypeInfoOf(types[index]));
}

size_t KernelInfo_GetInputCount(const OrtKernelInfo& info) { return info.types.inputs.size(); }
size_t KernelInfo_GetOutputCount(const OrtKernelInfo& info) { return info.types.outputs.size(); }

void KernelInfo_GetInputName(const OrtKernelInfo& info, size_t index, char* buffer, size_t& size) {
  CopyToBuffer(info.node.input(PositionAmong(index, info.node.input_size(), "input")), buffer,
               size);
}

void KernelInfo_GetOutputName(const OrtKernelInfo& info, size_t index, char* buffer, size_t& size) {
  CopyToBuffer(info.node.output(PositionAmong(index, info.node.output_size(), "output")), buffer,
               size);
}

OrtTypeInfo* KernelInfo_GetInputTypeInfo(const OrtKernelInfo& info, size_t index) {
  return InferredTypeInfo(info.types.inputs, index, "input");
}

OrtTypeInfo* KernelInfo_GetOutputTypeInfo(const OrtKernelInfo& info, size_t index) {
  return InferredTypeInfo(info.types.outputs, index, "output");
}

void KernelInfoGetConstantInput_tensor(const OrtKernelInfo& info, size_t index, int& is_constant,
                                       const OrtValue*& value) {
  is_constant =
      index < info.constant_inputs.size() && info.constant_inputs[index].has_value() ? 1 : 0;
  value = is_constant != 0 ? &*info.constant_inputs[index] : nullptr;
}

void KernelInfo_GetNodeName(const OrtKernelInfo& info, char* buffer, size_t& size) {
  CopyToBuffer(info.node.name(), buffer, size);
}

void KernelInfo_GetOperatorDomain(const OrtKernelInfo& info, char* buffer, size_t& size) {
  CopyToBuffer(info.node.domain(), buffer, size);
}

void KernelInfo_GetOperatorType(const OrtKernelInfo& info, char* buffer, size_t& size) {
  CopyToBuffer(info.node.op_type(), buffer, size);
}

int KernelInfo_GetOperatorSinceVersion(const OrtKernelInfo& info) { return info.since_version; }
const OrtLogger* KernelInfo_GetLogger(const OrtKernelInfo& info) { return &info.session->logger; }
OrtKeyValuePairs* KernelInfo_GetConfigEntries(const OrtKernelInfo& info) {
  return new OrtKeyValuePairs(info.session->config);
}
OrtKernelInfo* CopyKernelInfo(const OrtKernelInfo& info) { return new OrtKernelInfo(info); }

OrtAllocator* KernelInfoGetAllocator(const OrtKernelInfo& info, OrtMemType /*type*/) {
  return LendAllocator(*info.session->allocator);
}

}  // namespace

void ServeKernelInfos(OrtApi& api) {
  SERVE(KernelInfoGetAttribute_float);
  SERVE(KernelInfoGetAttribute_int64);
  SERVE(KernelInfoGetAttribute_string);
  SERVE(KernelInfoGetAttribute_tensor);
  SERVE(KernelInfoGetAttributeArray_float);
  SERVE(KernelInfoGetAttributeArray_int64);
  SERVE(KernelInfoGetAttributeArray_string);
  SERVE(KernelInfo_GetInputCount);
  SERVE(KernelInfo_GetOutputCount);
  SERVE(KernelInfo_GetInputName);
  SERVE(KernelInfo_GetOutputName);
  SERVE(KernelInfo_GetInputTypeInfo);
  SERVE(KernelInfo_GetOutputTypeInfo);
  SERVE(KernelInfoGetConstantInput_tensor);
  SERVE(KernelInfo_GetNodeName);
  SERVE(KernelInfo_GetOperatorDomain);
  SERVE(KernelInfo_GetOperatorType);
  SERVE(KernelInfo_GetOperatorSinceVersion);
  SERVE(KernelInfo_GetLogger);
  SERVE(KernelInfo_GetConfigEntries);
  SERVE(KernelInfoGetAllocator);
  SERVE(CopyKernelInfo);
  SERVE_RELEASE(ReleaseKernelInfo, OrtKernelInfo);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
