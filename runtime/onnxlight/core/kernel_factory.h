// Makes the factory for a kernel class that reads attributes.
#pragma once

#include <climits>
#include <memory>
#include <type_traits>

#include "onnxlight/core/attributes.h"
#include "onnxlight/core/kernel.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// In an Arity, it means that there is no limit.
inline constexpr int kMany = INT_MAX;

// How many inputs and outputs a node may have, in any version of its operator.
struct Arity {
  int min_inputs = 0;
  int max_inputs = kMany;
  int max_outputs = 1;
};

// Throws a BadModelError if the node has too few or too many inputs or outputs, or if it skips one
// of its first min_inputs inputs. Skipped ones at the end are not counted.
ONNX_LIGHT_CORE_API void CheckArity(const NodeProto& node, Arity arity);

// A NodeKernelFn that checks the node's arity and builds its kernel. It throws an UnsupportedError
// if the node has an attribute that the kernel did not read. Factory makes one.
struct ONNX_LIGHT_CORE_API KernelFactory {
  std::unique_ptr<KernelBase> operator()(const NodeProto& node, RuntimeContext& rt) const;

  Arity arity;
  // Returns a kernel made with `new`, which the factory then owns.
  KernelBase* (*make)(Attributes& attrs, RuntimeContext& rt);
};

// Returns the factory for a class derived from KernelBase. Its constructor takes (Attributes&, int
// opset, RuntimeContext&), or any leading part of that. It must not keep the references.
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
