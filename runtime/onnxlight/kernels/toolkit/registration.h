// Enters built-in kernels in the table, where they never replace an entry.
#pragma once

#include <memory>
#include <string_view>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A type of its own lets a backend tell a built-in entry from a user's, with target().
struct ONNX_LIGHT_KERNELS_API BuiltInFactory {
  std::unique_ptr<KernelBase> operator()(const NodeProto& node, RuntimeContext& rt) const;

  KernelFactory factory;
  void (*run)(RuntimeContext&) = nullptr;  // Set for an operator that is a plain function.
};

// `name` is "op_type" in the default domain, or "domain:op_type".
ONNX_LIGHT_KERNELS_API void Register(std::string_view name, KernelFactory factory);
// For an operator with no attributes.
ONNX_LIGHT_KERNELS_API void Register(std::string_view name, Arity arity,
                                     void (*run)(RuntimeContext&));

template <class Kernel>
void Register(std::string_view name, Arity arity) {
  Register(name, Factory<Kernel>(arity));
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
