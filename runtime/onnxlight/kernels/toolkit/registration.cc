#include "onnxlight/kernels/toolkit/registration.h"

#include "onnxlight/core/registry.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

struct FunctionKernel final : KernelBase {
  void Run(RuntimeContext& rt) override { run(rt); }

  void (*run)(RuntimeContext&) = nullptr;
};

void Enter(std::string_view name, BuiltInFactory factory) {
  const size_t colon = name.find(':');
  const std::string domain(colon == name.npos ? "" : name.substr(0, colon));
  RegisterKernelFn(domain, std::string(name.substr(colon + 1)), core::symbolic::Device::kCPU,
                   factory,
                   /*overwrite=*/false);
}

}  // namespace

std::unique_ptr<KernelBase> BuiltInFactory::operator()(const NodeProto& node,
                                                       RuntimeContext& rt) const {
  std::unique_ptr<KernelBase> kernel = factory(node, rt);
  if (run != nullptr) static_cast<FunctionKernel&>(*kernel).run = run;
  return kernel;
}

void Register(std::string_view name, KernelFactory factory) { Enter(name, {factory}); }

void Register(std::string_view name, Arity arity, void (*run)(RuntimeContext&)) {
  Enter(name, {Factory<FunctionKernel>(arity), run});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
