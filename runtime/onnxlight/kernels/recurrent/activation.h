#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A function that an attribute names, with its parameters.
class Activation {
 public:
  enum class Kind : uint8_t;

  // The case of the name does not matter. A function that has an alpha or a beta takes it off the
  // front of that list, or uses its default if the list is empty.
  Activation(std::string_view name, std::span<const float>& alphas, std::span<const float>& betas);

  // In place, on float or double.
  template <class T>
  void Apply(T* values, int64_t count) const;

 private:
  Kind kind_;
  float alpha_;
  float beta_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
