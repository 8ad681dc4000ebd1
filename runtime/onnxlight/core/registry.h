// The kernels that are registered for the whole process. They serve the sessions that are prepared
// later. Any thread may register, but do not read a reference that these functions return while
// another does.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnxlight/core/kernel.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE {
class ModelProto;
}

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The name that the empty domain has in keys.
inline constexpr char kDefaultOnnxDomain[] = "ai.onnx";

// Returns the key under which a kernel is registered: "domain:op_type" for the host, and
// "domain:op_type:N" for GPU N.
ONNX_LIGHT_CORE_API std::string KernelKey(std::string_view domain, std::string_view op_type,
                                          symbolic::Device device = symbolic::Device::kCPU);

// A factory of kernels. A session calls it once for each node, when it is prepared. It checks the
// node and builds its kernel, but computes nothing. If it throws, the session adds the node to the
// message.
using NodeKernelFn = std::function<std::unique_ptr<KernelBase>(const NodeProto&, RuntimeContext&)>;

// Returns the dispatch table, which maps each key to its factory. It is empty until kernels are
// registered.
ONNX_LIGHT_CORE_API const std::unordered_map<std::string, NodeKernelFn>& KernelDispatchTable();
// Enters a factory in the dispatch table, and returns true. If the key has one already and
// `overwrite` is false, it keeps that one and returns false.
ONNX_LIGHT_CORE_API bool RegisterKernelFn(const std::string& domain, const std::string& op_type,
                                          symbolic::Device device, NodeKernelFn fn,
                                          bool overwrite = true);

// Custom kernels, by KernelKey.
using CustomKernelMap = std::unordered_map<std::string, CustomKernelFn>;

// Makes the sessions that are prepared from now on call `fn` for the operator, in place of any
// earlier global custom kernel. It wins over backends and the dispatch table.
ONNX_LIGHT_CORE_API void RegisterGlobalCustomKernel(const std::string& domain,
                                                    const std::string& op_type, CustomKernelFn fn);
// Removes a global custom kernel, and returns whether there was one. Prepared sessions keep it.
ONNX_LIGHT_CORE_API bool UnregisterGlobalCustomKernel(const std::string& domain,
                                                      const std::string& op_type);
// Removes all global custom kernels in the same way.
ONNX_LIGHT_CORE_API void ClearGlobalCustomKernels();
// Returns the global custom kernels.
ONNX_LIGHT_CORE_API const CustomKernelMap& GlobalCustomKernels();

// Collects the results of a SequenceMap node into one sequence for each of its outputs.
// outputs[k][i] is output k of the body in iteration i, and `input` is the node's first input.
using SequenceMapPackFn = std::function<Sequences(RuntimeContext&, const Sequence& input,
                                                  const std::vector<Tensors>& outputs)>;

// Sets that function, without which SequenceMap throws an UnsupportedError. Registering the
// built-in sequence kernels sets one if there is none.
ONNX_LIGHT_CORE_API void RegisterSequenceMapPackFn(SequenceMapPackFn fn);
// Returns that function, which is empty if none is registered.
ONNX_LIGHT_CORE_API const SequenceMapPackFn& GetSequenceMapPackFn();

// Returns a changed model that has the same inputs, outputs and results, or null to leave the model
// as it is. The session owns and runs the changed model, and never shows it to its caller.
using ModelRewriteFn =
    std::function<std::unique_ptr<ModelProto>(const ModelProto&, RuntimeContext&)>;

// Adds a default backend that has only this rewrite, in place of the one from an earlier call. It
// comes before the other defaults. An empty function removes that backend or, if there is none, the
// first rewrite among the defaults.
ONNX_LIGHT_CORE_API void RegisterModelRewriteFn(ModelRewriteFn fn);
// Returns the first rewrite among the default backends, or an empty function.
ONNX_LIGHT_CORE_API const ModelRewriteFn& GetModelRewriteFn();

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
