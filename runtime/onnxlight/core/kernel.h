// The base class of kernels. See docs/custom-kernels.md.
#pragma once

#include <memory>
#include <utility>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE {
class NodeProto;
}

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class RuntimeContext;

// Computes one node. A factory builds it, and the session owns it. Threads that share the session
// call Run at once, each with its own context, so Run must not change the kernel without a lock.
class ONNX_LIGHT_CORE_API KernelBase {
 public:
  KernelBase() = default;
  KernelBase(const KernelBase&) = delete;
  KernelBase& operator=(const KernelBase&) = delete;
  virtual ~KernelBase();

  // Reads the inputs from the context, and sets every output there. To fail, throw an exception
  // that says what is wrong. The session adds the node and its inputs to the message.
  virtual void Run(RuntimeContext& rt) = 0;

  // The session sets the node after the factory has returned, so a constructor cannot call node().
  // The node outlives the kernel.
  void set_node(const NodeProto& node) { node_ = &node; }
  const NodeProto& node() const { return *node_; }

 private:
  const NodeProto* node_ = nullptr;
};

// A Kernel that holds an ExecutionScope, such as a stream or a floating-point mode, while it runs.
// Kernel is constructed from (const NodeProto&, RuntimeContext&), and each run constructs a scope
// from the context.
template <class Kernel, class ExecutionScope>
class SessionKernel : public Kernel {
 public:
  SessionKernel(const NodeProto& node, RuntimeContext& rt) : Kernel(node, rt) {}

  void Run(RuntimeContext& rt) override {
    [[maybe_unused]] const ExecutionScope scope(rt);
    Kernel::Run(rt);
  }
};

// The factory of a SessionKernel, to pass to RegisterKernelFn. It throws what Kernel's constructor
// throws.
template <class Kernel, class ExecutionScope>
std::unique_ptr<KernelBase> MakeSessionKernel(const NodeProto& node, RuntimeContext& rt) {
  auto kernel = std::make_unique<SessionKernel<Kernel, ExecutionScope>>(node, rt);
  kernel->set_node(node);
  return kernel;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
