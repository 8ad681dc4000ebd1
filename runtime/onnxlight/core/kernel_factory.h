// Makes the factory of a kernel class.
#pragma once

#include <climits>
#include <memory>
#include <type_traits>

#include "onnxlight/core/attributes.h"
#include "onnxlight/core/kernel.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

inline constexpr int kMany = INT_MAX;

// How many inputs and outputs a node may have, in any version of its operator.
struct Arity {
  int min_inputs = 0;
  int max_inputs = kMany;
  int max_outputs = 1;
};

// Throws for a node whose counts do not fit, or that skips one of its first min_inputs inputs.
ONNX_LIGHT_CORE_API void CheckArity(const NodeProto& node, Arity arity);

// A NodeKernelFn that checks the counts, builds the kernel, and fails on attributes left unread.
struct ONNX_LIGHT_CORE_API KernelFactory {
  std::unique_ptr<KernelBase> operator()(const NodeProto& node, RuntimeContext& rt) const;

  Arity arity;
  KernelBase* (*make)(Attributes& attrs, RuntimeContext& rt);
};

// Kernel's constructor takes (Attributes&, int opset, RuntimeContext&), or a leading part of that.
template <class Kernel>
KernelFactory Factory(Arity arity = {}) {
  return {
      arity,
      []([[maybe_unused]] Attributes& attrs, [[maybe_unused]] RuntimeContext& rt) -> KernelBase* {
        if constexpr (std::is_constructible_v<Kernel, Attributes&, int, RuntimeContext&>) {
          return new Kernel(attrs, rt.opset(), rt);
        } else if constexpr (std::is_constructible_v<Kernel, Attributes&, int>) {
          return new Kernel(attrs, rt.opset());
        } else if constexpr (std::is_constructible_v<Kernel, Attributes&>) {
          return new Kernel(attrs);
        } else {
          return new Kernel();
        }
      }};
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
