#include "tools/command/run_inputs.h"

#include <optional>

#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/inputs.h"
#include "onnxlight/workbench/value_file.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {

using namespace core::runtime;

workbench::EngineOptions EngineOptionsOf(const Input& input, const KernelSettings& kernels,
                                         ProgressBar& bar) {
  return {.reference = kernels.reference,
          .parse = ReadingOptions(input, Payloads::kAll, bar),
          .bfloat16 = kernels.precision == "bf16",
          .float_activations = kernels.float_activations};
}

RuntimeContext MakeContext(const Input& input) {
  RuntimeContext rt;
  rt.set_num_threads(input.threads);
  rt.set_memory_limit(static_cast<size_t>(input.max_memory));
  return rt;
}

RuntimeSession OpenSession(const Input& input, const RunSettings& settings, RuntimeContext& rt,
                           NamedValues& weights) {
  ProgressBar bar("reading");
  const workbench::EngineOptions options = EngineOptionsOf(input, settings, bar);
  if (settings.weights.empty()) return workbench::OpenSession(input.path, rt, options);
  std::optional<RuntimeSession> session;
  ReadOneVersion(input.path, [&] {
    weights.clear();
    session.emplace(workbench::OpenSession(input.path, rt, options));
    workbench::AddWeights(*session, settings.weights, input.path, weights);
  });
  return std::move(session).value();
}

NamedValues ReadInputs(const RunSettings& settings, const RuntimeSession& session,
                       NamedValues weights) {
  NamedValues values;
  for (const std::string& argument : settings.inputs) {
    // Both a name and a path may have an equals sign, so the model's names settle where to split.
    size_t split = argument.find('=');
    const TypeProto* type = nullptr;
    for (const Port& port : session.inputs()) {
      if (port.name.size() < split || !argument.starts_with(port.name + "=")) continue;
      split = port.name.size();
      type = port.type;
    }
    const std::string name = argument.substr(0, split);
    if (!values.emplace(name, workbench::ReadValue(argument.substr(split + 1), type)).second) {
      wire::Fail({"input ", utils::Quoted(name), " is given twice"});
    }
  }
  values.merge(weights);
  return values;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
