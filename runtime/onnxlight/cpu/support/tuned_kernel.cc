#include "onnxlight/cpu/support/tuned_kernel.h"

#include <algorithm>
#include <string>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

class TunedFactory {
 public:
  // A fused operator has no key, as it has no plain kernel.
  TunedFactory(std::string key, MakeTunedKernel make) : key_(std::move(key)), make_(make) {}

  std::unique_ptr<KernelBase> operator()(const NodeProto& node, RuntimeContext& rt) const {
    if (key_.empty()) return MakeChecked(node, rt);
    const NodeKernelFn* plain_factory = BuiltInEntry(KernelSourcesOf(rt), key_);
    if (plain_factory == nullptr) return Decline(rt, "the table's entry is not the built-in one");
    std::unique_ptr<KernelBase> plain = (*plain_factory)(node, rt);
    std::unique_ptr<TunedKernel> kernel;
    try {
      kernel = MakeChecked(node, rt);
    } catch (const RunCancelled&) {
      throw;
    } catch (const std::runtime_error& error) {
      return Decline(rt, error.what());
    }
    if (kernel != nullptr) kernel->plain_ = std::move(plain);
    return kernel;
  }

  static const NodeKernelFn* BuiltInEntry(const KernelSources& sources, const std::string& key) {
    const auto entry = sources.table->find(key);
    const bool is_built_in =
        entry != sources.table->end() && entry->second.target<BuiltInFactory>() != nullptr;
    return is_built_in ? &entry->second : nullptr;
  }

 private:
  std::unique_ptr<TunedKernel> MakeChecked(const NodeProto& node, RuntimeContext& rt) const {
    Attributes attrs(node);
    attrs.Ignore(key_.empty() ? kOriginalAttribute : "consumed_inputs");
    std::unique_ptr<TunedKernel> kernel(make_(attrs, rt));
    if (kernel == nullptr) return nullptr;
    attrs.CheckAllRead();
    kernel->set_node(node);
    kernel->opset_ = rt.opset();
    return kernel;
  }

  std::string key_;
  MakeTunedKernel make_;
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

void TunedKernel::Run(RuntimeContext& rt) {
  try {
    if (TryRun(rt)) return;
    CountFallback(rt, plain_ != nullptr ? "the plain kernel ran" : "the original nodes ran");
  } catch (const RunCancelled&) {
    throw;
  } catch (const MemoryLimitError&) {
    throw;
  } catch (const std::runtime_error& error) {
    // The plain kernels decide what is an error.
    if (CoversAllInputs()) throw;
    CountFallback(rt, error.what());
  }
  FallBack(rt);
}

void TunedKernel::Release(RuntimeContext& rt, int input) {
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

void Replace(Backend& backend, std::string_view name, MakeTunedKernel make) {
  const bool has_domain = name.find(':') != std::string_view::npos;
  const std::string key = has_domain ? std::string(name) : KernelKey("", name);
  backend.kernels[key] = TunedFactory(key, make);
}

void RegisterFused(Backend& backend, std::string_view op_type, MakeTunedKernel make) {
  backend.kernels[KernelKey(kFusedDomain, op_type)] = TunedFactory("", make);
}

bool IsBuiltIn(const RuntimeContext& rt, std::string_view domain, std::string_view op_type) {
  const std::string key = KernelKey(domain, op_type);
  const KernelSources& sources = KernelSourcesOf(rt);
  if (sources.custom_kernels.contains(key)) return false;
  for (const auto& backend : sources.backends) {
    const bool has_kernel = backend->kernels.contains(key);
    if (backend->name == kBackendName) {
      return domain == kFusedDomain ? has_kernel
                                    : TunedFactory::BuiltInEntry(sources, key) != nullptr;
    }
    if (has_kernel) return false;
  }
  return false;  // Someone else has called the rewrite, and the fused nodes would find no kernel.
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
