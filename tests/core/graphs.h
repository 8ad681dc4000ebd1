// Small graphs of float scalars, and kernels for them.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/kernel_dispatch_table.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE::test {

using namespace core::runtime;
using core::symbolic::Device;
using Names = std::vector<std::string>;

inline Tensor Scalar(float value) { return Tensor::Of<float>({}, {value}); }
inline float NumberOf(const Value& value) { return value.tensor().Values<float>()[0]; }

inline NodeProto Node(const std::string& op_type, const Names& inputs = {"x"},
                      const Names& outputs = {"y"}) {
  NodeProto node;
  node.set_op_type(op_type);
  for (const std::string& name : inputs) node.add_input(name);
  for (const std::string& name : outputs) node.add_output(name);
  return node;
}

inline GraphProto Graph(const std::vector<NodeProto>& nodes, const Names& inputs = {"x"},
                        const Names& outputs = {"y"}) {
  GraphProto graph;
  for (const NodeProto& node : nodes) *graph.add_node() = node;
  for (const std::string& name : inputs) graph.add_input()->set_name(name);
  for (const std::string& name : outputs) graph.add_output()->set_name(name);
  return graph;
}

inline ModelProto Model(GraphProto graph) {
  ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(21);
  *model.mutable_graph() = std::move(graph);
  return model;
}

// From x to y, through `count` nodes.
inline GraphProto Chain(const std::string& op_type, int count) {
  GraphProto graph = Graph({});
  for (int index = 0; index < count; ++index) {
    *graph.add_node() = Node(op_type, {index == 0 ? "x" : std::to_string(index)},
                             {index + 1 == count ? "y" : std::to_string(index + 1)});
  }
  return graph;
}

inline void AddGraph(NodeProto& node, const std::string& name, GraphProto graph) {
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(AttributeProto::GRAPH);
  *attribute.mutable_g() = std::move(graph);
}

inline CustomKernelFn Adding(float term) {
  return [term](const NodeProto& /*node*/, RuntimeContext& rt) {
    *rt.Output<float>(0, {}) = NumberOf(rt.Input(0)) + term;
  };
}

inline NodeKernelFn FactoryOf(CustomKernelFn run) {
  struct Kernel final : KernelBase {
    void Run(RuntimeContext& rt) override { body(node(), rt); }
    CustomKernelFn body;
  };
  return [run = std::move(run)](const NodeProto& node, RuntimeContext& /*rt*/) {
    auto kernel = std::make_unique<Kernel>();
    kernel->body = run;
    kernel->set_node(node);
    return kernel;
  };
}

inline void Enter(const std::string& op_type, CustomKernelFn run) {
  RegisterKernelFn("", op_type, Device::kCPU, FactoryOf(std::move(run)));
}

// The y for an x of 0.
inline float ResultOf(const RuntimeSession& session, RuntimeContext& rt) {
  return NumberOf(session.Run({{"x", Scalar(0)}}, rt).at("y"));
}

inline float ResultOf(ModelProto model) {
  RuntimeContext rt;
  return ResultOf(RuntimeSession(std::move(model)), rt);
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
