// Enters the built-in kernels in the dispatch table. For a kernel of your own, use
// RegisterKernelFn, which can replace an entry, and to which the CPU backend yields.
#pragma once

#include <memory>
#include <string_view>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// The factory of a built-in kernel. It has a type of its own so that a backend can tell a built-in
// entry from a user's, with std::function::target.
struct ONNX_LIGHT_KERNELS_API BuiltInFactory {
  std::unique_ptr<KernelBase> operator()(const NodeProto& node, RuntimeContext& rt) const;

  KernelFactory factory;
  void (*run)(RuntimeContext&) = nullptr;  // Set if the kernel is a function and no class.
};

// Enters a factory for the CPU, unless the operator has one already. `name` is "op_type" in the
// default domain, and otherwise "domain:op_type".
ONNX_LIGHT_KERNELS_API void Register(std::string_view name, KernelFactory factory);
// Does the same for an operator without attributes, which `run` computes.
ONNX_LIGHT_KERNELS_API void Register(std::string_view name, Arity arity,
                                     void (*run)(RuntimeContext&));

// Does the same for a kernel class, which is constructed as Factory describes.
template <class Kernel>
void Register(std::string_view name, Arity arity) {
  Register(name, Factory<Kernel>(arity));
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
