// Lists of element types, and the dispatch from a DataType to C++ code.
#pragma once

#include <cstdint>

#include "onnxlight/core/kernel_factory.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

using namespace core::runtime;
using wire::Fail;

// A list of C++ element types, for Dispatch. `With` gives a longer list.
template <class... T>
struct Types {
  template <class... More>
  using With = Types<T..., More...>;
};

// The usual lists. They have neither the floats under 32 bits nor the integers under 8 bits,
// because kernels compute those in the type that Widened returns.
using Reals = Types<float, double>;
using Integers = Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
using Numbers = Integers::With<float, double>;

// Returns the type in which kernels compute this one: float for the smaller floats, int8 or uint8
// for the packed integers, and otherwise the type itself.
ONNX_LIGHT_KERNELS_API DataType Widened(DataType type);
// Returns whether it is a floating-point type of any width. Complex types are not.
ONNX_LIGHT_KERNELS_API bool IsReal(DataType type);
// Returns whether it is a signed or unsigned integer type of any width. bool is not.
ONNX_LIGHT_KERNELS_API bool IsInteger(DataType type);

// Throws an UnsupportedError that names the element type.
[[noreturn]] ONNX_LIGHT_KERNELS_API void FailType(DataType type);

// Calls body.operator()<T>() with the T of the list that matches Widened(type). If there is none,
// it throws as FailType does. For example:
//   Dispatch(Reals(), x.type(), [&]<class T>() { const Tensor wide = InputAs<T>(rt, 0); ... });
template <class... T, class Body>
void Dispatch(Types<T...> /*list*/, DataType type, const Body& body) {
  const DataType wide = Widened(type);
  if (!((wide == kTypeOf<T> && (body.template operator()<T>(), true)) || ...)) FailType(type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
