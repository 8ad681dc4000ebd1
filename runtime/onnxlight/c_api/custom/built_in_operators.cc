// The engine's own operators, for a custom kernel to call.
#include <map>
#include <mutex>

#include "onnxlight/c_api/custom/kernel.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/core/session.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/workbench/engine.h"
#include "onnxlight/workbench/hosted/owned_values.h"

struct OrtOp {
  ONNX_LIGHT_NAMESPACE::NodeProto node;  // With every input and output, named by its position.
  int opset = 0;
  // A call may skip optional inputs, so there is a session for each list of names that was used.
  mutable std::mutex mutex;
  mutable std::map<std::vector<std::string>, ONNX_LIGHT_NAMESPACE::core::runtime::RuntimeSession>
      sessions;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

const RuntimeSession& SessionOfOperator(const OrtOp& op,
                                        const std::vector<std::string>& input_names) {
  const std::lock_guard lock(op.mutex);
  if (const auto found = op.sessions.find(input_names); found != op.sessions.end())
    return found->second;
  ModelProto model;
  OperatorSetIdProto& import = *model.add_opset_import();
  import.set_domain(op.node.domain());
  import.set_version(op.opset);
  GraphProto& graph = *model.mutable_graph();
  NodeProto& node = *graph.add_node() = op.node;
  node.mutable_input()->Assign(input_names.begin(), input_names.end());
  for (const std::string& name : input_names) {
    if (!name.empty()) graph.add_input()->set_name(name);
  }
  for (const std::string& name : node.output()) graph.add_output()->set_name(name);
  RuntimeSession session(std::move(model));
  session.SetBackends(workbench::BackendsOf({}));
  RuntimeContext rt;
  session.Prepare(rt);
  return op.sessions.emplace(input_names, std::move(session)).first->second;
}

// A kernel here takes all the types of its operator, so the constraints choose nothing.
OrtOp* CreateOp(const OrtKernelInfo& /*info*/, std::string_view op_type, std::string_view domain,
                int opset, const char** /*constraint_names*/,
                const ONNXTensorElementDataType* /*constraint_types*/, int /*constraint_count*/,
                const OrtOpAttr* const* attributes, int attribute_count, int input_count,
                int output_count) {
  if (ops::FindOperator(domain, op_type, opset) == nullptr) {
    Refuse(ErrorClass::kFail, {"there is no operator ", utils::Quoted(KernelKey(domain, op_type)),
                               " in opset ", opset});
  }
  auto op = std::make_unique<OrtOp>();
  op->opset = opset;
  op->node.set_op_type(op_type);
  op->node.set_domain(domain);
  for (const OrtOpAttr* attribute :
       ArrayAt(attributes, static_cast<size_t>(std::max(attribute_count, 0)))) {
    *op->node.add_attribute() = ObjectAt(attribute).proto;
  }
  for (int index = 0; index < input_count; ++index)
    op->node.add_input(wire::Concat({"input ", index}));
  for (int index = 0; index < output_count; ++index)
    op->node.add_output(wire::Concat({"output ", index}));
  SessionOfOperator(*op, {op->node.input().begin(), op->node.input().end()});
  return op.release();
}

void InvokeOp(const OrtKernelContext& context, const OrtOp& op, const OrtValue* const* inputs,
              int input_count, OrtValue* const* outputs, int output_count) {
  if (input_count != op.node.input_size() || output_count != op.node.output_size()) {
    RefuseArgument({"the operator was made for ", op.node.input_size(), " inputs and ",
                    op.node.output_size(), " outputs"});
  }
  std::vector<std::string> names;
  NamedValues given;
  for (const OrtValue* input : ArrayAt(inputs, static_cast<size_t>(input_count))) {
    names.push_back(input != nullptr ? op.node.input(static_cast<int>(names.size())) : "");
    if (input != nullptr) given[names.back()] = input->value();
  }
  const NamedValues results = SessionOfOperator(op, names).Run(given, context.rt);
  int index = 0;
  for (const OrtValue* output : ArrayAt(outputs, static_cast<size_t>(output_count))) {
    const Tensor& result = results.at(op.node.output(index++)).tensor();
    if (output == nullptr) continue;
    Tensor buffer = output->tensor();
    if (buffer.type() != result.type() || buffer.shape() != result.shape()) {
      Refuse(ErrorClass::kFail,
             {"the buffer ", buffer.Describe(), " does not fit the output ", result.Describe()});
    }
    workbench::CopyElements(result, buffer);
  }
}

}  // namespace

void ServeBuiltInOperators(OrtApi& api) {
  SERVE(CreateOp);
  SERVE(InvokeOp);
  SERVE_RELEASE(ReleaseOp, OrtOp);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
