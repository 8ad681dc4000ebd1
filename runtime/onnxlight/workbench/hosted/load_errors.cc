#include "onnxlight/workbench/hosted/load_errors.h"

#include <algorithm>
#include <optional>
#include <set>

#include "onnxlight/ops/nodes.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

bool ReadsUndefinedValue(const GraphProto& graph) {
  std::set<std::string, std::less<>> undefined;
  ops::ForEachFreeName(graph, [&](const std::string& name) { undefined.insert(name); });
  return std::ranges::any_of(graph.node(), [&](const NodeProto& node) {
    return std::ranges::any_of(node.input(),
                               [&](const std::string& name) { return undefined.contains(name); });
  });
}

// onnxruntime holds each node to its schema before it looks for kernels.
std::optional<ErrorClass> ClassOfSchemaFault(const NodeProto& node, const ModelProto& model,
                                             const Backends& backends) {
  const std::string key = KernelKey(node.domain(), node.op_type());
  const auto defines = [&](const FunctionProto& function) {
    return KernelKey(function.domain(), function.name()) == key;
  };
  if (std::ranges::any_of(model.functions(), defines)) return std::nullopt;
  const ops::Operator* op = ops::FindOperator(
      node.domain(), node.op_type(), ops::ImportedOpset(model.opset_import(), node.domain()));
  if (op == nullptr) {
    const auto has_kernel = [&](const auto& backend) { return backend->kernels.contains(key); };
    if (std::ranges::any_of(backends, has_kernel)) return std::nullopt;
    const ops::Domain* domain = ops::FindDomain(node.domain());
    return domain != nullptr && domain->is_standard ? ErrorClass::kInvalidGraph : ErrorClass::kFail;
  }
  const auto is_unknown = [&](const AttributeProto& attribute) {
    return op->Attribute(attribute.name()) == nullptr;
  };
  if (!op->Is(ops::kAnyAttribute) && std::ranges::any_of(node.attribute(), is_unknown)) {
    return ErrorClass::kInvalidGraph;
  }
  return std::nullopt;
}

ErrorClass ClassByCause(const std::exception& error, const ModelProto& model,
                        const Backends& backends) {
  if (dynamic_cast<const RunCancelled*>(&error) != nullptr) return ErrorClass::kLoadCancelled;
  if (wire::BlameOf(error) == wire::kUnsupported) {
    std::optional<ErrorClass> fault;
    ops::ForEachNode(model.graph().node(), [&](const NodeProto& node, int /*depth*/) {
      if (!fault) fault = ClassOfSchemaFault(node, model, backends);
    });
    return fault.value_or(ErrorClass::kNotImplemented);
  }
  if (wire::BlameOf(error) != wire::kBadModel) return ErrorClass::kFail;
  if (IsFromKernel(error)) return ErrorClass::kInvalidGraph;
  return ReadsUndefinedValue(model.graph()) ? ErrorClass::kInvalidArgument : ErrorClass::kFail;
}

}  // namespace

ErrorClass ClassOfLoadError(const std::exception& error, const ModelProto& model,
                            const Backends& backends) {
  return GivenClassOf(error, ClassByCause(error, model, backends));
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
