#include "onnxlight/model/data_type.h"

#include <iterator>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {
namespace {

using enum Category;

constexpr DataTypeInfo kInfos[] = {
    {"undefined", kUnknown, 0, 0},
    {"float", kReal, 32, kFloatDataField},
    {"uint8", kUnsigned, 8, kInt32DataField},
    {"int8", kSigned, 8, kInt32DataField},
    {"uint16", kUnsigned, 16, kInt32DataField},
    {"int16", kSigned, 16, kInt32DataField},
    {"int32", kSigned, 32, kInt32DataField},
    {"int64", kSigned, 64, kInt64DataField},
    {"string", kText, 0, kStringDataField},
    {"bool", kBoolean, 8, kInt32DataField},
    {"float16", kReal, 16, kInt32DataField},
    {"double", kReal, 64, kDoubleDataField},
    {"uint32", kUnsigned, 32, kUint64DataField},
    {"uint64", kUnsigned, 64, kUint64DataField},
    {"complex64", kComplex, 64, kFloatDataField},
    {"complex128", kComplex, 128, kDoubleDataField},
    {"bfloat16", kReal, 16, kInt32DataField},
    {"float8e4m3fn", kReal, 8, kInt32DataField},
    {"float8e4m3fnuz", kReal, 8, kInt32DataField},
    {"float8e5m2", kReal, 8, kInt32DataField},
    {"float8e5m2fnuz", kReal, 8, kInt32DataField},
    {"uint4", kUnsigned, 4, kInt32DataField},
    {"int4", kSigned, 4, kInt32DataField},
    {"float4e2m1", kReal, 4, kInt32DataField},
    {"float8e8m0", kReal, 8, kInt32DataField},
    {"uint2", kUnsigned, 2, kInt32DataField},
    {"int2", kSigned, 2, kInt32DataField},
    {"float6e2m3", kReal, 6, kInt32DataField},
    {"float6e3m2", kReal, 6, kInt32DataField},
};
static_assert(std::size(kInfos) == kFloat6E3M2 + 1);

bool IsKnown(int32_t data_type) { return static_cast<uint32_t>(data_type) < std::size(kInfos); }

}  // namespace

const DataTypeInfo& InfoOf(int32_t data_type) { return kInfos[IsKnown(data_type) ? data_type : 0]; }

std::string NameOf(int32_t data_type) {
  return IsKnown(data_type) ? kInfos[data_type].name : wire::Concat({"type ", data_type});
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
