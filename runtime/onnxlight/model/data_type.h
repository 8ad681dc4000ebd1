// ONNX element types, by the numbers of TensorProto.DataType, which no schema version changes.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

// An element type. The numbers are those of TensorProto::DataType, so either enum can be passed
// where a function takes an int32_t.
enum DataType : int32_t {
  kUndefined,
  kFloat,
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kInt32,
  kInt64,
  kString,
  kBool,
  kFloat16,
  kDouble,
  kUint32,
  kUint64,
  kComplex64,
  kComplex128,
  kBfloat16,
  kFloat8E4M3FN,
  kFloat8E4M3FNUZ,
  kFloat8E5M2,
  kFloat8E5M2FNUZ,
  kUint4,
  kInt4,
  kFloat4E2M1,
  kFloat8E8M0,
  kUint2,
  kInt2,
  kFloat6E2M3,
  kFloat6E3M2,
};

// The kind of value that an element type holds. kText is the type string, and kReal is any
// floating-point type that is not complex.
enum class Category : uint8_t { kUnknown, kText, kBoolean, kSigned, kUnsigned, kReal, kComplex };

// What onnxlight knows of one element type.
struct DataTypeInfo {
  const char* name;
  Category category;
  uint8_t bits;          // Of one element in raw_data; 0 if it has no such form.
  uint8_t values_field;  // The number of the repeated field that can hold the elements instead.
};

// Returns the facts of an element type, which live as long as the program. A number that this
// version does not know gets those of kUndefined.
ONNX_LIGHT_PROTO_API const DataTypeInfo& InfoOf(int32_t data_type);
// Returns the name of an element type, such as "float16". An unknown number gives a text such as
// "type 99".
ONNX_LIGHT_PROTO_API std::string NameOf(int32_t data_type);

// Returns the element type that corresponds to an arithmetic C++ type. Other types do not compile.
template <class T>
constexpr DataType DataTypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "no ONNX type matches");
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? kFloat : kDouble;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? kInt8 : kUint8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? kInt16 : kUint16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? kInt32 : kUint32;
  return std::is_signed_v<T> ? kInt64 : kUint64;
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
