#include "onnxlight/workbench/hosted/config_rules.h"

#include <algorithm>

#include "onnxlight/ops/nodes.h"
#include "onnxlight/system/denormals.h"
#include "onnxlight/workbench/engine.h"
#include "onnxlight/workbench/hosted/error_class.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

struct RefusedKey {
  std::string_view key;
  std::string_view harmless_value;
};

constexpr RefusedKey kRefusedKeys[] = {
    {"ep.context_enable", "0"},
    {"optimization.enable_cast_chain_elimination", "0"},
    {"optimization.enable_gelu_approximation", "0"},
    {"session.compile_only", "0"},
    {"session.enable_quant_qdq_cleanup", "0"},
    {"session.gqa_value_layout", "BNSH"},
    {"session.moe.offload.min_expert_weight", "0"},
    {"session.moe.offload.tail_substitution_threshold", "0"},
};

bool HasNode(const ModelProto& model, utils::FunctionRef<bool(const NodeProto&)> matches) {
  bool is_found = false;
  const auto visit = [&](const NodeProto& node, int /*depth*/) { is_found |= matches(node); };
  ops::ForEachNode(model.graph().node(), visit);
  for (const FunctionProto& function : model.functions()) ops::ForEachNode(function.node(), visit);
  return is_found;
}

// Fusions keep results, but for those that turn pairs of DequantizeLinear and QuantizeLinear into
// integer arithmetic, and those that would take a node away from a custom kernel.
bool ForbidsFusion(const ModelProto& model, const SessionSettings& settings,
                   const Backend* custom) {
  const bool keeps_pairs = settings.optimization_level == 0 ||
                           ConfigValue(settings.config, "session.disable_quant_qdq") == "1";
  if (!keeps_pairs && custom == nullptr) return false;
  return HasNode(model, [&](const NodeProto& node) {
    if (keeps_pairs && node.op_type() == "QuantizeLinear") return true;
    const std::string key = KernelKey(node.domain(), node.op_type());
    return custom != nullptr && custom->kernels.contains(key) &&
           KernelDispatchTable().contains(key);
  });
}

EngineOptions EngineOptionsOf(const ConfigEntries& config) {
  const std::string_view precision = ConfigValue(config, "onnxlight.precision");
  if (!precision.empty() && precision != "float" && precision != "bf16") {
    Refuse(ErrorClass::kInvalidArgument,
           {"onnxlight.precision is float or bf16, not ", utils::Quoted(precision)});
  }
  EngineOptions options;
  options.bfloat16 = precision == "bf16";
  options.float_activations = ConfigValue(config, "mlas.qnbit.force_fp32") == "1";
  return options;
}

}  // namespace

void RefuseUnservedConfig(const ConfigEntries& config) {
  for (const auto& [key, harmless_value] : kRefusedKeys) {
    const std::string_view value = ConfigValue(config, key);
    if (value.empty() || value == harmless_value) continue;
    Refuse(ErrorClass::kNotImplemented,
           {"onnxlight does not serve the config entry ", key, " = ", utils::Quoted(value)});
  }
  if (ConfigValue(config, "session.set_denormal_as_zero") == "1" && !wire::kCanFlushDenormals) {
    Refuse(ErrorClass::kNotImplemented, {"onnxlight cannot flush denormals on this processor"});
  }
  if (ConfigValue(config, "session.disable_cpu_ep_fallback") == "1") {
    Refuse(ErrorClass::kFail,
           {"session.disable_cpu_ep_fallback is set, and the CPU is the only provider"});
  }
}

Backends BackendsFor(ModelProto& model, const SessionSettings& settings) {
  Backends backends = BackendsOf(EngineOptionsOf(settings.config));
  std::shared_ptr<const Backend> custom;
  if (settings.make_custom_backend) custom = settings.make_custom_backend(model);
  if (ForbidsFusion(model, settings, custom.get())) {
    for (std::shared_ptr<const Backend>& backend : backends) {
      auto without_rewrite = std::make_shared<Backend>(*backend);
      without_rewrite->rewrite = nullptr;
      backend = std::move(without_rewrite);
    }
  }
  if (custom != nullptr) backends.insert(backends.begin(), std::move(custom));
  return backends;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
