#pragma once

#include <memory>
#include <utility>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE {
class NodeProto;
}

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class RuntimeContext;

// Computes one node. Threads that share a session call Run at once, each with its own context, so
// Run must not change the kernel without a lock.
class ONNX_LIGHT_CORE_API KernelBase {
 public:
  KernelBase() = default;
  KernelBase(const KernelBase&) = delete;
  KernelBase& operator=(const KernelBase&) = delete;
  virtual ~KernelBase();

  // Throws what is wrong; the session adds the node and its inputs.
  virtual void Run(RuntimeContext& rt) = 0;

  // The node outlives the kernel.
  void set_node(const NodeProto& node) { node_ = &node; }
  const NodeProto& node() const { return *node_; }

 private:
  const NodeProto* node_ = nullptr;
};

// A Kernel that holds an ExecutionScope, such as a stream or a floating-point mode, while it runs.
template <class Kernel, class ExecutionScope>
class SessionKernel : public Kernel {
 public:
  SessionKernel(const NodeProto& node, RuntimeContext& rt) : Kernel(node, rt) {}

  void Run(RuntimeContext& rt) override {
    [[maybe_unused]] const ExecutionScope scope(rt);
    Kernel::Run(rt);
  }
};

template <class Kernel, class ExecutionScope>
std::unique_ptr<KernelBase> MakeSessionKernel(const NodeProto& node, RuntimeContext& rt) {
  auto kernel = std::make_unique<SessionKernel<Kernel, ExecutionScope>>(node, rt);
  kernel->set_node(node);
  return kernel;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
