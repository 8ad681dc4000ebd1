// Arithmetic that is defined for all values: integers wrap, and NaN spreads.
#pragma once

#include <cmath>
#include <type_traits>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// An integer as an unsigned one that no promotion makes signed again.
template <class T>
auto Modular(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+value)>>(value);
  } else {
    return value;
  }
}

template <class T>
T Plus(T a, T b) {
  return static_cast<T>(Modular(a) + Modular(b));
}

template <class T>
T Minus(T a, T b) {
  return static_cast<T>(Modular(a) - Modular(b));
}

template <class T>
T Times(T a, T b) {
  return static_cast<T>(Modular(a) * Modular(b));
}

template <class T>
T Negated(T value) {
  return static_cast<T>(-Modular(value));
}

template <class T>
bool IsNegative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) return value < 0;
  return false;
}

template <class T>
bool IsNan([[maybe_unused]] T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

template <class T>
T Magnitude(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::fabs(value);
  return IsNegative(value) ? Negated(value) : value;
}

template <class T>
T Larger(T a, T b) {
  const T ordered = a > b ? a : b;
  return IsNan(a) ? a : ordered;
}

template <class T>
T Smaller(T a, T b) {
  const T ordered = a < b ? a : b;
  return IsNan(a) ? a : ordered;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
