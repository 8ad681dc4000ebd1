// Arithmetic that is defined for all values: integers wrap around, and a NaN in an operand gives
// NaN.
#pragma once

#include <cmath>
#include <type_traits>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Converts an integer to an unsigned type that is at least as wide as int, so that arithmetic on it
// wraps around. Any other value is returned as it is.
template <class T>
auto Modular(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+value)>>(value);
  } else {
    return value;
  }
}

// Returns a + b, wrapping around for integers.
template <class T>
T Plus(T a, T b) {
  return static_cast<T>(Modular(a) + Modular(b));
}

// Returns a - b, wrapping around for integers.
template <class T>
T Minus(T a, T b) {
  return static_cast<T>(Modular(a) - Modular(b));
}

// Returns a * b, wrapping around for integers.
template <class T>
T Times(T a, T b) {
  return static_cast<T>(Modular(a) * Modular(b));
}

// Returns -value. The lowest signed integer stays as it is.
template <class T>
T Negated(T value) {
  return static_cast<T>(-Modular(value));
}

// Returns value < 0, without a compiler warning for unsigned types.
template <class T>
bool IsNegative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) return value < 0;
  return false;
}

// Returns std::isnan for floating-point types, and false for all others.
template <class T>
bool IsNan([[maybe_unused]] T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

// Returns the absolute value. The lowest signed integer stays as it is.
template <class T>
T Magnitude(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::fabs(value);
  return IsNegative(value) ? Negated(value) : value;
}

// Returns the maximum, or NaN if either is NaN.
template <class T>
T Larger(T a, T b) {
  const T ordered = a > b ? a : b;
  return IsNan(a) ? a : ordered;
}

// Returns the minimum, or NaN if either is NaN.
template <class T>
T Smaller(T a, T b) {
  const T ordered = a < b ? a : b;
  return IsNan(a) ? a : ordered;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
