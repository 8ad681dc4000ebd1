#include "tools/command/run_inputs.h"

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/wire/error.h"
#include "tools/command/model_file.h"
#include "tools/command/value_file.h"
#ifdef ONNXLIGHT_WITH_CPU
#include "onnxlight/cpu/cpu.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::command {

using namespace core::runtime;

void RegisterKernels([[maybe_unused]] bool reference) {
#ifdef ONNXLIGHT_WITH_CPU
  if (!reference) return cpu::RegisterBackend();
#endif
  onnx_kernels::RegisterKernelFunctions();
}

RuntimeContext MakeContext(const Input& input) {
  RuntimeContext rt;
  rt.set_num_threads(input.threads);
  rt.set_memory_limit(static_cast<size_t>(input.max_memory));
  return rt;
}

RuntimeSession OpenSession(const Input& input, RuntimeContext& rt) {
  RuntimeSession session(ReadModel(input, Payloads::kAll));
  try {
    session.Prepare(rt);
  } catch (const std::exception& error) {
    wire::Fail({utils::Printable(input.path), ": ", error.what()});
  }
  return session;
}

NamedValues ReadInputs(const Input& input, const RunSettings& settings,
                       const RuntimeSession& session) {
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
    if (!values.emplace(name, ReadValue(argument.substr(split + 1), type)).second) {
      wire::Fail({"input ", utils::Quoted(name), " is given twice"});
    }
  }
  if (!settings.weights.empty()) AddWeights(settings.weights, input, session, values);
  return values;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
