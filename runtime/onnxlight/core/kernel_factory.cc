#include "onnxlight/core/kernel_factory.h"

#include "onnxlight/onnx.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// Skipped ones at the end do not count.
int CountOf(const auto& names) {
  int count = names.size();
  while (count > 0 && names.Get(count - 1).empty()) --count;
  return count;
}

}  // namespace

KernelBase::~KernelBase() = default;

void CheckArity(const NodeProto& node, Arity arity) {
  const int inputs = CountOf(node.input());
  if (inputs < arity.min_inputs) {
    wire::Fail(wire::kBadModel,
               {"it has ", inputs, " inputs, and needs at least ", arity.min_inputs});
  }
  if (inputs > arity.max_inputs) {
    wire::Fail(wire::kBadModel,
               {"it has ", inputs, " inputs, and takes at most ", arity.max_inputs});
  }
  for (int index = 0; index < arity.min_inputs; ++index) {
    if (node.input(index).empty()) wire::Fail(wire::kBadModel, {"input ", index, " is required"});
  }
  if (const int outputs = CountOf(node.output()); outputs > arity.max_outputs) {
    wire::Fail(wire::kBadModel,
               {"it has ", outputs, " outputs, and gives at most ", arity.max_outputs});
  }
}

std::unique_ptr<KernelBase> KernelFactory::operator()(const NodeProto& node,
                                                      RuntimeContext& rt) const {
  CheckArity(node, arity);
  Attributes attrs(node);
  // A hint for memory reuse that operators carried before opset 6.
  attrs.Ignore("consumed_inputs");
  std::unique_ptr<KernelBase> kernel(make(attrs, rt));
  attrs.CheckAllRead();
  kernel->set_node(node);
  return kernel;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
