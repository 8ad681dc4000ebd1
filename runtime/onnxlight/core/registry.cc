#include "onnxlight/core/registry.h"

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

struct Registry {
  std::unordered_map<std::string, NodeKernelFn> table;
  CustomKernelMap custom_kernels;
  SequenceMapPackFn pack;
  ModelRewriteFn rewrite;
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

}  // namespace

std::string KernelKey(std::string_view domain, std::string_view op_type, symbolic::Device device) {
  std::string key = wire::Concat({domain.empty() ? kDefaultOnnxDomain : domain, ":", op_type});
  if (!symbolic::IsHost(device)) key += wire::Concat({":", static_cast<int>(device)});
  return key;
}

const std::unordered_map<std::string, NodeKernelFn>& KernelDispatchTable() {
  return TheRegistry().table;
}

bool RegisterKernelFn(const std::string& domain, const std::string& op_type,
                      symbolic::Device device, NodeKernelFn fn, bool overwrite) {
  const auto [entry, is_new] = TheRegistry().table.try_emplace(KernelKey(domain, op_type, device));
  if (!is_new && !overwrite) return false;
  entry->second = std::move(fn);
  return true;
}

void RegisterGlobalCustomKernel(const std::string& domain, const std::string& op_type,
                                CustomKernelFn fn) {
  TheRegistry().custom_kernels[KernelKey(domain, op_type)] = std::move(fn);
}

bool UnregisterGlobalCustomKernel(const std::string& domain, const std::string& op_type) {
  return TheRegistry().custom_kernels.erase(KernelKey(domain, op_type)) != 0;
}

void ClearGlobalCustomKernels() { TheRegistry().custom_kernels.clear(); }
const CustomKernelMap& GlobalCustomKernels() { return TheRegistry().custom_kernels; }

void RegisterSequenceMapPackFn(SequenceMapPackFn fn) { TheRegistry().pack = std::move(fn); }
const SequenceMapPackFn& GetSequenceMapPackFn() { return TheRegistry().pack; }

void RegisterModelRewriteFn(ModelRewriteFn fn) { TheRegistry().rewrite = std::move(fn); }
const ModelRewriteFn& GetModelRewriteFn() { return TheRegistry().rewrite; }

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
