#include "onnxlight/workbench/engine.h"

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/wire/error.h"
#ifdef ONNXLIGHT_WITH_CPU
#include "onnxlight/cpu/cpu.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::workbench {

using namespace core::runtime;

Backends BackendsOf([[maybe_unused]] const EngineOptions& options) {
#ifdef ONNXLIGHT_WITH_CPU
  if (!options.reference) {
    if (!options.bfloat16 && !options.float_activations) return {cpu::TunedBackend()};
    const auto precision = options.bfloat16 ? cpu::Precision::kBfloat16 : cpu::Precision::kFloat;
    return {cpu::TunedBackendWith({precision, options.float_activations})};
  }
#endif
  onnx_kernels::RegisterKernelFunctions();
  return {};
}

RuntimeSession OpenSession(const utils::PathRef& path, RuntimeContext& rt,
                           const EngineOptions& options) {
  return PrepareSession(ReadModelFile(path, options.parse), path.str(), rt, options);
}

RuntimeSession PrepareSession(ModelProto model, std::string_view label, RuntimeContext& rt,
                              const EngineOptions& options) {
  RuntimeSession session(std::move(model));
  session.SetBackends(BackendsOf(options));
  try {
    session.Prepare(rt);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    wire::Fail(wire::BlameOf(error), {utils::Printable(label), ": ", error.what()});
  }
  return session;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
