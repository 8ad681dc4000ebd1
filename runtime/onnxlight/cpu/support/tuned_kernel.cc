#include "onnxlight/cpu/support/tuned_kernel.h"

#include <algorithm>
#include <string>

#include "onnxlight/core/registry.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

struct TunedFactory {
  std::unique_ptr<KernelBase> operator()(const NodeProto& node, RuntimeContext& rt) const {
    std::unique_ptr<KernelBase> plain_kernel = plain ? plain(node, rt) : nullptr;
    Attributes attrs(node);
    std::unique_ptr<TunedKernel> kernel(make(attrs, rt));
    if (kernel == nullptr) return plain_kernel;
    if (plain_kernel != nullptr) plain_kernel->set_node(node);
    kernel->set_node(node);
    kernel->plain_ = std::move(plain_kernel);
    kernel->opset_ = rt.opset();
    return kernel;
  }

  NodeKernelFn plain;
  MakeTunedKernel make;
};

namespace {

FunctionProto FunctionOfNode(const NodeProto& node, int opset) {
  FunctionProto function;
  OperatorSetIdProto& import = *function.add_opset_import();
  import.set_domain(node.domain());
  import.set_version(opset);
  NodeProto& copy = *function.add_node();
  copy = node;
  // The node may read a value twice, or skip one.
  for (int i = 0; i < node.input_size(); ++i) {
    function.add_input("input " + std::to_string(i));
    if (!node.input(i).empty()) copy.set_input(i, function.input(i));
  }
  for (int i = 0; i < node.output_size(); ++i) {
    function.add_output("output " + std::to_string(i));
    copy.set_output(i, function.output(i));
  }
  return function;
}

FunctionProto OriginalOf(const NodeProto& node) {
  FunctionProto function;
  Require(function.ParseFromString(Attributes(node).String(kOriginalAttribute)),
          {"the attribute original holds no function"});
  return function;
}

}  // namespace

TunedKernel::TunedKernel() = default;
TunedKernel::~TunedKernel() = default;

void TunedKernel::Release(RuntimeContext& rt, int input) {
  rt.ConstantInput(input)->ReleasePages();
  rt.ReleaseConstantInput(input);
  released_.push_back(input);
}

Tensor TunedKernel::Restore(RuntimeContext& /*rt*/, int input) const {
  Fail({"input ", input, " was released"});
}

void TunedKernel::FallBack(RuntimeContext& rt) {
  if (plain_ != nullptr && released_.empty()) return plain_->Run(rt);
  std::call_once(original_is_made_, [&] {
    original_ = std::make_unique<RuntimeSession>(plain_ != nullptr ? FunctionOfNode(node(), opset_)
                                                                   : OriginalOf(node()));
  });
  NamedValues inputs;
  int index = 0;
  for (const Port& port : original_->inputs()) {
    if (std::ranges::count(released_, index) != 0) {
      inputs[port.name] = Restore(rt, index);
    } else {
      inputs[port.name] = rt.HasInput(index) ? rt.InputValue(index) : Value::None();
    }
    ++index;
  }
  NamedValues outputs = original_->Run(inputs, rt);
  index = 0;
  for (const Port& port : original_->outputs()) {
    rt.SetOutput(index++, std::move(outputs[port.name]));
  }
}

void Replace(std::string_view name, MakeTunedKernel make) {
  const size_t colon = name.find(':');
  const bool has_domain = colon != std::string_view::npos;
  const std::string domain(has_domain ? name.substr(0, colon) : "");
  const std::string op_type(has_domain ? name.substr(colon + 1) : name);
  const auto entry = KernelDispatchTable().find(KernelKey(domain, op_type));
  if (entry == KernelDispatchTable().end() || entry->second.target<BuiltInFactory>() == nullptr) {
    return;
  }
  RegisterKernelFn(domain, op_type, core::symbolic::Device::kCPU,
                   TunedFactory{entry->second, make});
}

void RegisterFused(std::string_view op_type, MakeTunedKernel make) {
  RegisterKernelFn(kFusedDomain, std::string(op_type), core::symbolic::Device::kCPU,
                   TunedFactory{nullptr, make});
}

bool IsBuiltIn(std::string_view domain, std::string_view op_type) {
  const std::string key = KernelKey(domain, op_type);
  const auto entry = KernelDispatchTable().find(key);
  return entry != KernelDispatchTable().end() && !GlobalCustomKernels().contains(key) &&
         (entry->second.target<BuiltInFactory>() != nullptr ||
          entry->second.target<TunedFactory>() != nullptr);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
