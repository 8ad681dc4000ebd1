#include "onnxlight/core/session.h"

#include <set>

#include "onnxlight/core/binding.h"
#include "onnxlight/core/plan/constants.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/session_state.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/nodes.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// A model with no versions, whose inputs include the graph's free names.
ModelProto ModelAround(GraphProto graph) {
  std::set<std::string> free_names;
  ops::ForEachFreeName(graph, [&](const std::string& name) { free_names.insert(name); });
  for (const std::string& name : free_names) graph.add_input()->set_name(name);
  ModelProto model;
  *model.mutable_graph() = std::move(graph);
  return model;
}

// The attributes take their defaults.
ModelProto ModelAround(FunctionProto function) {
  ModelProto model;
  GraphProto& graph = *model.mutable_graph();
  for (const std::string& name : function.input()) graph.add_input()->set_name(name);
  for (const std::string& name : function.output()) graph.add_output()->set_name(name);
  *model.mutable_opset_import() = function.opset_import();
  *graph.mutable_node() = std::move(*function.mutable_node());
  for (NodeProto& node : *graph.mutable_node()) ops::BindAttributes(node, NodeProto(), function);
  return model;
}

}  // namespace

void RuntimeSession::Impl::Run(RuntimeContext& rt, std::vector<Value>& values) {
  const Plan& plan = preparation.PlanFor(rt);
  CheckInputs(inputs, values, plan, nullptr, rt.device());
  AddDefaultInputs(inputs, values, plan);
  RunPlan(plan, rt, values, {});
}

RuntimeSession::RuntimeSession(ModelProto model) {
  ShareWeightsOfFunctions(model);
  impl_ = std::make_unique<Impl>(std::move(model));
}

RuntimeSession::RuntimeSession(GraphProto graph) : RuntimeSession(ModelAround(std::move(graph))) {}
RuntimeSession::RuntimeSession(FunctionProto function)
    : RuntimeSession(ModelAround(std::move(function))) {}
RuntimeSession::RuntimeSession(RuntimeSession&&) noexcept = default;
RuntimeSession& RuntimeSession::operator=(RuntimeSession&&) noexcept = default;
RuntimeSession::~RuntimeSession() = default;

RuntimeSession RuntimeSession::Load(const utils::PathRef& path) {
  ParseOptions options;
  options.no_copy = true;
  // libprotobuf's limit, and so onnxruntime's. Each subgraph takes three levels.
  options.max_recursion_depth = 100;
  return RuntimeSession(LoadModel(path, options));
}

const ModelProto& RuntimeSession::model() const { return impl_->model; }
const std::vector<Port>& RuntimeSession::inputs() const { return impl_->inputs.list(); }
const std::vector<Port>& RuntimeSession::outputs() const { return impl_->outputs.list(); }

std::optional<size_t> RuntimeSession::FindInput(std::string_view name) const {
  return impl_->inputs.Find(name);
}

std::optional<size_t> RuntimeSession::FindOutput(std::string_view name) const {
  return impl_->outputs.Find(name);
}

size_t RuntimeSession::InputIndex(std::string_view name) const {
  return impl_->inputs.IndexOf(name);
}

size_t RuntimeSession::OutputIndex(std::string_view name) const {
  return impl_->outputs.IndexOf(name);
}

void RuntimeSession::SetBackends(Backends backends) {
  impl_->preparation.SetBackends(std::move(backends));
}

void RuntimeSession::Prepare(RuntimeContext& rt) const { impl_->preparation.PlanFor(rt); }
SessionReport RuntimeSession::Report() const { return impl_->preparation.Report(); }
std::vector<std::string> RuntimeSession::Warnings() const { return impl_->preparation.Warnings(); }

void RuntimeSession::Run(RuntimeContext& rt) const {
  std::vector<Value> values;
  for (const Port& port : inputs())
    values.push_back(rt.Has(port.name) ? rt.Get(port.name) : Value());
  impl_->Run(rt, values);
  for (size_t index = 0; index < values.size(); ++index) {
    rt.Set(outputs()[index].name, std::move(values[index]));
  }
}

NamedValues RuntimeSession::Run(const NamedValues& inputs, RuntimeContext& rt) const {
  std::vector<Value> values(impl_->inputs.size());
  for (const auto& [name, value] : inputs) values[InputIndex(name)] = value;
  impl_->Run(rt, values);
  NamedValues results;
  for (size_t index = 0; index < values.size(); ++index) {
    results.emplace(outputs()[index].name, std::move(values[index]));
  }
  return results;
}

NamedValues RuntimeSession::Run(const NamedValues& inputs, const std::vector<std::string>& outputs,
                                RuntimeContext& rt) const {
  Binding binding(*this);
  for (const auto& [name, value] : inputs) binding.SetInput(name, value);
  std::vector<size_t> indices;
  indices.reserve(outputs.size());
  for (const std::string& name : outputs) indices.push_back(OutputIndex(name));
  binding.SelectOutputs(indices);
  binding.Run(rt);
  NamedValues results;
  for (size_t index = 0; index < indices.size(); ++index) {
    results.emplace(outputs[index], binding.output(indices[index]));
  }
  return results;
}

NamedValues RuntimeSession::Run(const NamedValues& inputs) const {
  RuntimeContext rt;
  return Run(inputs, rt);
}

void RunNode(const NodeProto& node, RuntimeContext& rt) {
  GraphProto graph;
  *graph.add_node() = node;
  for (const std::string& name : node.output()) {
    if (!name.empty()) graph.add_output()->set_name(name);
  }
  RuntimeSession(std::move(graph)).Run(rt);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
