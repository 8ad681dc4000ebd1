// Lists of element types, and the dispatch from a DataType to C++ code.
#pragma once

#include <cstdint>

#include "onnxlight/core/kernel_factory.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

using namespace core::runtime;
using wire::Fail;

template <class... T>
struct Types {
  template <class... More>
  using With = Types<T..., More...>;
};

// No list has the floats under 32 bits or the integers under 8: those are computed widened.
using Reals = Types<float, double>;
using Integers = Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
using Numbers = Integers::With<float, double>;

// float for the smaller floats, int8 and uint8 for the packed integers, and else the type itself.
ONNX_LIGHT_KERNELS_API DataType Widened(DataType type);
ONNX_LIGHT_KERNELS_API bool IsReal(DataType type);
ONNX_LIGHT_KERNELS_API bool IsInteger(DataType type);

[[noreturn]] ONNX_LIGHT_KERNELS_API void FailType(DataType type);

// Calls body.operator()<T>() with the T of the list that Widened(type) names, or throws:
//   Dispatch(Reals(), x.type(), [&]<class T>() { const Tensor wide = InputAs<T>(rt, 0); ... });
template <class... T, class Body>
void Dispatch(Types<T...> /*list*/, DataType type, const Body& body) {
  const DataType wide = Widened(type);
  if (!((wide == kTypeOf<T> && (body.template operator()<T>(), true)) || ...)) FailType(type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
