// What is registered for the whole process: the defaults of the sessions that are prepared later.
// The references that these functions return must not be read while another thread registers.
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

inline constexpr char kDefaultOnnxDomain[] = "ai.onnx";

// "domain:op_type" for the host, and "domain:op_type:N" for GPU N.
ONNX_LIGHT_CORE_API std::string KernelKey(std::string_view domain, std::string_view op_type,
                                          symbolic::Device device = symbolic::Device::kCPU);

// Runs once for a node. It checks the node, builds its kernel, and computes nothing.
using NodeKernelFn = std::function<std::unique_ptr<KernelBase>(const NodeProto&, RuntimeContext&)>;

// Empty until a kernel library fills it.
ONNX_LIGHT_CORE_API const std::unordered_map<std::string, NodeKernelFn>& KernelDispatchTable();
// Returns false if `overwrite` is false and an entry was kept.
ONNX_LIGHT_CORE_API bool RegisterKernelFn(const std::string& domain, const std::string& op_type,
                                          symbolic::Device device, NodeKernelFn fn,
                                          bool overwrite = true);

using CustomKernelMap = std::unordered_map<std::string, CustomKernelFn>;

// Wins over the table, in sessions that are prepared from now on.
ONNX_LIGHT_CORE_API void RegisterGlobalCustomKernel(const std::string& domain,
                                                    const std::string& op_type, CustomKernelFn fn);
// Returns whether there was one.
ONNX_LIGHT_CORE_API bool UnregisterGlobalCustomKernel(const std::string& domain,
                                                      const std::string& op_type);
ONNX_LIGHT_CORE_API void ClearGlobalCustomKernels();
ONNX_LIGHT_CORE_API const CustomKernelMap& GlobalCustomKernels();

// Packs the results of SequenceMap: outputs[k][i] is body output k of iteration i.
using SequenceMapPackFn = std::function<Sequences(RuntimeContext&, const Sequence& input,
                                                  const std::vector<Tensors>& outputs)>;

ONNX_LIGHT_CORE_API void RegisterSequenceMapPackFn(SequenceMapPackFn fn);
ONNX_LIGHT_CORE_API const SequenceMapPackFn& GetSequenceMapPackFn();

// Returns a backend's form of a model, with the same inputs, outputs and results; or null to leave
// it as it is. A session plans that form, and never shows it to anyone.
using ModelRewriteFn =
    std::function<std::unique_ptr<ModelProto>(const ModelProto&, RuntimeContext&)>;

// Makes it a default backend of its own, in place of the one from an earlier call. The rewrites of
// other default backends run after it. An empty function removes what GetModelRewriteFn returns.
ONNX_LIGHT_CORE_API void RegisterModelRewriteFn(ModelRewriteFn fn);
// The first rewrite of the default backends, or an empty function.
ONNX_LIGHT_CORE_API const ModelRewriteFn& GetModelRewriteFn();

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
