#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

using tensors::Category;

DataType Widened(DataType type) {
  const tensors::DataTypeInfo& info = tensors::InfoOf(type);
  if (info.category == Category::kReal && info.bits < 32) return kFloat;
  if (info.category == Category::kSigned && info.bits < 8) return kInt8;
  return info.category == Category::kUnsigned && info.bits < 8 ? kUint8 : type;
}

bool IsReal(DataType type) { return tensors::InfoOf(type).category == Category::kReal; }

bool IsInteger(DataType type) {
  const Category category = tensors::InfoOf(type).category;
  return category == Category::kSigned || category == Category::kUnsigned;
}

void FailType(DataType type) {
  Fail(wire::kUnsupported, {"the element type ", tensors::NameOf(type), " is not supported"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
