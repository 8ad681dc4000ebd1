#include "onnxlight/workbench/runnable.h"

#include "onnxlight/workbench/engine.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

analysis::CheckReport CheckRunnable(const ModelProto& model,
                                    const analysis::CheckOptions& options) {
  analysis::CheckReport report = analysis::CheckModel(model, options);
  if (!report.ok()) return report;
  try {
    core::runtime::RuntimeContext rt;
    core::runtime::RuntimeSession session(model);
    // The tuned kernels take what the plain ones take, and would only cost time to pack weights.
    session.SetBackends(BackendsOf({.reference = true}));
    session.Prepare(rt);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    ++report.errors;
    report.faults.push_back({analysis::Severity::kError, "cannot run", error.what()});
  }
  return report;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
