#include "onnxlight/core/registry.h"

#include <algorithm>
#include <mutex>

#include "onnxlight/core/backend.h"
#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

using KernelTable = std::unordered_map<std::string, NodeKernelFn>;

// The default backend that holds the function from RegisterModelRewriteFn.
constexpr char kRewriteHookName[] = "RegisterModelRewriteFn";

struct Registry {
  Backends::iterator FirstRewriter() {
    return std::ranges::find_if(backends, [](const auto& each) { return bool{each->rewrite}; });
  }
  void UpdateFirstRewrite() {
    const auto first = FirstRewriter();
    first_rewrite = first != backends.end() ? (*first)->rewrite : nullptr;
  }
  bool Remove(std::string_view name) {
    return std::erase_if(backends, [&](const auto& each) { return each->name == name; }) != 0;
  }

  std::mutex mutex;
  KernelTable table;
  CustomKernelMap custom_kernels;
  SequenceMapPackFn pack;
  Backends backends;
  ModelRewriteFn first_rewrite;
  // A copy of the above, which the sessions prepared since the last change share.
  std::shared_ptr<const KernelSources> snapshot;
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

// The registry, locked for a change.
class RegistryChange {
 public:
  RegistryChange() : lock_(TheRegistry().mutex), outdated_(std::move(TheRegistry().snapshot)) {}
  Registry* operator->() const { return &TheRegistry(); }

 private:
  std::lock_guard<std::mutex> lock_;
  std::shared_ptr<const KernelSources> outdated_;
};

}  // namespace

std::string KernelKey(std::string_view domain, std::string_view op_type, symbolic::Device device) {
  std::string key = wire::Concat({domain.empty() ? kDefaultOnnxDomain : domain, ":", op_type});
  if (!symbolic::IsHost(device)) key += wire::Concat({":", static_cast<int>(device)});
  return key;
}

const KernelTable& KernelDispatchTable() { return TheRegistry().table; }

bool RegisterKernelFn(const std::string& domain, const std::string& op_type,
                      symbolic::Device device, NodeKernelFn fn, bool overwrite) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto [entry, is_new] = registry.table.try_emplace(KernelKey(domain, op_type, device));
  if (!is_new && !overwrite) return false;
  entry->second = std::move(fn);
  registry.snapshot.reset();
  return true;
}

void RegisterGlobalCustomKernel(const std::string& domain, const std::string& op_type,
                                CustomKernelFn fn) {
  RegistryChange()->custom_kernels[KernelKey(domain, op_type)] = std::move(fn);
}

bool UnregisterGlobalCustomKernel(const std::string& domain, const std::string& op_type) {
  return RegistryChange()->custom_kernels.erase(KernelKey(domain, op_type)) != 0;
}

void ClearGlobalCustomKernels() { RegistryChange()->custom_kernels.clear(); }
const CustomKernelMap& GlobalCustomKernels() { return TheRegistry().custom_kernels; }

void RegisterSequenceMapPackFn(SequenceMapPackFn fn) { RegistryChange()->pack = std::move(fn); }
const SequenceMapPackFn& GetSequenceMapPackFn() { return TheRegistry().pack; }

void RegisterModelRewriteFn(ModelRewriteFn fn) {
  if (fn) {
    return AddDefaultBackend(
        std::make_shared<Backend>(Backend{.name = kRewriteHookName, .rewrite = std::move(fn)}));
  }
  const RegistryChange registry;
  if (!registry->Remove(kRewriteHookName) && registry->first_rewrite) {
    const auto first = registry->FirstRewriter();
    auto without_rewrite = std::make_shared<Backend>(**first);
    without_rewrite->rewrite = nullptr;
    *first = std::move(without_rewrite);
  }
  registry->UpdateFirstRewrite();
}

const ModelRewriteFn& GetModelRewriteFn() { return TheRegistry().first_rewrite; }

void AddDefaultBackend(std::shared_ptr<const Backend> backend, Precedence precedence) {
  if (backend == nullptr) wire::Fail(wire::kBadInput, {"the backend is null"});
  const RegistryChange registry;
  registry->Remove(backend->name);
  Backends& backends = registry->backends;
  backends.insert(precedence == Precedence::kFirst ? backends.begin() : backends.end(),
                  std::move(backend));
  registry->UpdateFirstRewrite();
}

bool RemoveDefaultBackend(std::string_view name) {
  const RegistryChange registry;
  const bool was_there = registry->Remove(name);
  registry->UpdateFirstRewrite();
  return was_there;
}

Backends DefaultBackends() {
  const std::lock_guard lock(TheRegistry().mutex);
  return TheRegistry().backends;
}

std::shared_ptr<const KernelSources> RegisteredSources() {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (registry.snapshot == nullptr) {
    registry.snapshot = std::make_shared<KernelSources>(
        KernelSources{registry.custom_kernels, registry.backends,
                      std::make_shared<KernelTable>(registry.table), registry.pack});
  }
  return registry.snapshot;
}

const KernelSources& KernelSourcesOf(const RuntimeContext& rt) {
  const Plan* plan = rt.state().at.plan;
  return plan != nullptr ? *plan->sources : *RegisteredSources();
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
