#include "onnxlight/workbench/runnable.h"

#include <tuple>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/workbench/engine.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

bool HasKernel(const NodeProto& node) {
  const std::string key = core::runtime::KernelKey(node.domain(), node.op_type());
  if (core::runtime::KernelDispatchTable().contains(key)) return true;
  const ops::Operator* op = ops::FindOperator(node.domain(), node.op_type());
  return (op != nullptr && op->Is(ops::kControlFlow)) ||
         core::runtime::GlobalCustomKernels().contains(key);
}

}  // namespace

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

std::map<std::string, uint64_t> FindUnsupportedOperators(const ModelProto& model) {
  onnx_kernels::RegisterKernelFunctions();
  // Not an ops::FunctionTable, which refuses some broken models. A body is null once it is queued.
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, const ops::NodeList*> bodies;
  for (const FunctionProto& function : model.functions()) {
    bodies[{ops::NormalDomain(function.domain()), function.name(), function.overload()}] =
        &function.node();
  }
  std::map<std::string, uint64_t> unsupported;
  std::vector<const ops::NodeList*> queue = {&model.graph().node()};
  for (size_t next = 0; next < queue.size(); ++next) {
    ops::ForEachNode(*queue[next], [&](const NodeProto& node, int /*depth*/) {
      const auto body =
          bodies.find({ops::NormalDomain(node.domain()), node.op_type(), node.overload()});
      if (body == bodies.end()) {
        if (!HasKernel(node)) ++unsupported[analysis::OperatorText(node)];
      } else if (body->second != nullptr) {
        queue.push_back(std::exchange(body->second, nullptr));
      }
    });
  }
  return unsupported;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
