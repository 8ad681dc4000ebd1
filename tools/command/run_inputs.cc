#include "tools/command/run_inputs.h"

#include <optional>

#include "onnxlight/workbench/inner_values.h"
#include "onnxlight/workbench/inputs.h"
#include "onnxlight/workbench/value_arguments.h"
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
  const auto open = [&] {
    ModelProto model = workbench::ReadModelFile(input.path, options.parse);
    if (!settings.outputs.empty())
      model = workbench::WithOutputs(std::move(model), settings.outputs);
    return workbench::PrepareSession(std::move(model), input.path, rt, options);
  };
  if (settings.weights.empty()) return open();
  std::optional<RuntimeSession> session;
  ReadOneVersion(input.path, [&] {
    weights.clear();
    session.emplace(open());
    workbench::AddWeights(*session, settings.weights, input.path, weights);
  });
  return std::move(session).value();
}

workbench::InputChoice ReadInputChoice(const InputSettings& settings, const ModelProto& model) {
  return {workbench::ReadInputArguments(model, settings.inputs), settings.sizes};
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
