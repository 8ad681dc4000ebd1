#include "onnxlight/c_api/custom/backend.h"

#include <algorithm>
#include <set>

#include "onnxlight/c_api/custom/kernel.h"
#include "onnxlight/c_api/status.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/nodes.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

// The version that onnxruntime assumes of a custom domain which the model does not import.
constexpr int kOpsetOfUnimportedDomain = 1000;

// Without the functions that return a status, a client reports a failure by throwing through us.
void CallClient(utils::FunctionRef<OrtStatus*()> call) {
  OrtStatus* status = nullptr;
  try {
    status = call();
  } catch (const std::exception& error) {
    Refuse(ErrorClass::kRuntimeException, {error.what()});
  }
  ThrowIfFailed(status);
}

std::string ListTypes(const ElementTypes& types) {
  std::string list;
  for (const DataType type : types) list += (list.empty() ? "" : ", ") + tensors::NameOf(type);
  return list;
}

// The client's state for one node and one overload.
class ClientKernel {
 public:
  ClientKernel(CustomOperator custom, OrtKernelInfo info)
      : custom_(std::move(custom)), info_(std::move(info)) {
    info_.since_version = custom_.first_opset;
    const OrtCustomOp* op = custom_.op;
    const OrtApi* api = &ApiOfVersion(op->version);
    CallClient([&]() -> OrtStatus* {
      // onnxruntime keeps the code of a failed run, but not that of a failed start.
      if (custom_.creates_with_status) {
        ThrowIfFailed(op->CreateKernelV2(op, api, &info_, &state_));
      } else {
        state_ = op->CreateKernel(op, api, &info_);
      }
      return nullptr;
    });
  }
  ClientKernel(const ClientKernel&) = delete;
  ClientKernel& operator=(const ClientKernel&) = delete;
  ~ClientKernel() { custom_.op->KernelDestroy(state_); }

  bool Accepts(const ElementTypes& types) const { return custom_.inputs.Accepts(types); }

  void Run(RuntimeContext& rt, ElementTypes input_types) const {
    OrtKernelContext context = {rt, info_, custom_, std::move(input_types), {}, {}};
    context.inputs.resize(context.input_types.size());
    context.outputs.resize(static_cast<size_t>(rt.output_count()));
    for (int index = 0; index < rt.input_count(); ++index) {
      if (rt.HasInput(index))
        context.inputs[static_cast<size_t>(index)].emplace(rt.InputValue(index));
    }
    CallClient([&]() -> OrtStatus* {
      if (custom_.computes_with_status) return custom_.op->KernelComputeV2(state_, &context);
      custom_.op->KernelCompute(state_, &context);
      return nullptr;
    });
  }

 private:
  CustomOperator custom_;
  OrtKernelInfo info_;
  void* state_ = nullptr;
};

// It has several of the client's kernels only where the types of the inputs are not known before a
// run.
class CustomNodeKernel final : public KernelBase {
 public:
  CustomNodeKernel(const Overloads& overloads, const OrtKernelInfo& info, int opset) {
    const ElementTypes known = ElementTypesOf(info.types.inputs);
    std::string fault;
    for (const CustomOperator& custom : overloads) {
      if (!custom.Serves(opset)) continue;
      fault = custom.inputs.FindCountFault(info.node.input(), "input");
      if (fault.empty()) fault = custom.outputs.FindCountFault(info.node.output(), "output");
      if (fault.empty() && !custom.inputs.Accepts(known))
        fault = "the operator does not take " + ListTypes(known);
      if (!fault.empty()) continue;
      kernels_.push_back(std::make_unique<ClientKernel>(custom, info));
      if (std::ranges::count(known, kUndefined) == 0) return;
    }
    if (!kernels_.empty()) return;
    if (!fault.empty()) Refuse(ErrorClass::kInvalidGraph, {fault});
    Refuse(ErrorClass::kNotImplemented,
           {"the custom operator has no kernel for the CPU in this opset"});
  }

  void Run(RuntimeContext& rt) override {
    ElementTypes types;
    for (int index = 0; index < rt.input_count(); ++index) {
      const bool is_tensor = rt.HasInput(index) && rt.InputValue(index).is_tensor();
      types.push_back(is_tensor ? rt.InputValue(index).element_type() : kUndefined);
    }
    for (const auto& kernel : kernels_) {
      if (kernel->Accepts(types)) return kernel->Run(rt, std::move(types));
    }
    RefuseArgument({"the operator does not take ", ListTypes(types)});
  }

 private:
  std::vector<std::unique_ptr<ClientKernel>> kernels_;
};

OverloadsByKey OperatorsUsedBy(const ModelProto& model,
                               const std::vector<const OrtCustomOpDomain*>& domains) {
  std::set<std::string> used;
  const auto note = [&](const NodeProto& node, int /*depth*/) {
    used.insert(KernelKey(node.domain(), node.op_type()));
  };
  ops::ForEachNode(model.graph().node(), note);
  for (const FunctionProto& function : model.functions()) ops::ForEachNode(function.node(), note);
  OverloadsByKey operators;
  for (const OrtCustomOpDomain* domain : domains) {
    for (const OrtCustomOp* op : domain->operators) {
      CustomOperator custom(*op);
      const std::string key = KernelKey(domain->name, op->GetName(op));
      if (used.contains(key)) operators[key].push_back(std::move(custom));
    }
  }
  return operators;
}

void ImportDomains(ModelProto& model, const std::vector<const OrtCustomOpDomain*>& domains) {
  for (const OrtCustomOpDomain* domain : domains) {
    if (ops::FindDomain(domain->name) != nullptr ||
        ops::ImportedOpset(model.opset_import(), domain->name) != 0)
      continue;
    OperatorSetIdProto& import = *model.add_opset_import();
    import.set_domain(domain->name);
    import.set_version(kOpsetOfUnimportedDomain);
  }
}

}  // namespace

std::shared_ptr<const Backend> MakeCustomBackend(
    ModelProto& model, const std::vector<const OrtCustomOpDomain*>& domains,
    const std::shared_ptr<const SessionFacts>& session) {
  const OverloadsByKey operators = OperatorsUsedBy(model, domains);
  if (operators.empty()) return nullptr;
  ImportDomains(model, domains);
  const auto inferred =
      std::make_shared<const std::vector<NodeTypes>>(InferCustomNodes(model, operators));
  auto backend = std::make_shared<Backend>(Backend{.name = "custom operators"});
  for (const auto& entry : operators) {
    backend->kernels[entry.first] = [overloads = entry.second, inferred, session](
                                        const NodeProto& node, RuntimeContext& rt) {
      OrtKernelInfo info = {node, TypesOfNode(node, *inferred), {}, 1, session};
      info.constant_inputs.resize(info.types.inputs.size());
      for (int index = 0; index < node.input_size(); ++index) {
        if (const Tensor* constant = rt.ConstantInput(index))
          info.constant_inputs[static_cast<size_t>(index)].emplace(*constant);
      }
      return std::make_unique<CustomNodeKernel>(overloads, info, rt.opset());
    };
  }
  return backend;
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
