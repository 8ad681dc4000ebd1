#include "onnxlight/workbench/engine.h"

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/wire/error.h"
#ifdef ONNXLIGHT_WITH_CPU
#include "onnxlight/cpu/cpu.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::workbench {

using namespace core::runtime;

RuntimeSession OpenSession(const utils::PathRef& path, RuntimeContext& rt,
                           const EngineOptions& options) {
#ifdef ONNXLIGHT_WITH_CPU
  if (!options.reference) cpu::RegisterBackend();
#endif
  onnx_kernels::RegisterKernelFunctions();
  RuntimeSession session(ReadModelFile(path, options.parse));
  try {
    session.Prepare(rt);
  } catch (const std::exception& error) {
    wire::Fail(wire::BlameOf(error), {utils::Printable(path.str()), ": ", error.what()});
  }
  return session;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
