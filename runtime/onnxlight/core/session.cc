#include "onnxlight/core/session.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/planner.h"
#include "onnxlight/core/type_check.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

void CollectKeys(const utils::RepeatedPtrField<NodeProto>& nodes, std::set<std::string>& keys) {
  for (const NodeProto& node : nodes) {
    keys.insert(KernelKey(node.domain(), node.op_type()));
    ops::ForEachSubgraph(node, [&](const GraphProto& graph) { CollectKeys(graph.node(), keys); });
  }
}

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

Port PortOf(const ValueInfoProto& info) {
  return {info.name(), info.has_type() ? &info.type() : nullptr};
}

void CheckInput(const Port& port, const Value& value, symbolic::Device device) {
  if (const Value* misfit = port.type != nullptr ? FindMisfit(value, *port.type) : nullptr) {
    wire::Fail({"input ", utils::Quoted(port.name), ": expected ",
                utils::Printable(TypeText(*port.type)), ", got ",
                misfit == &value ? "" : "an item ", misfit->Describe()});
  }
  const symbolic::Device place = value.is_tensor() ? value.tensor().device() : device;
  if (!symbolic::IsHost(place) && place != device) {
    wire::Fail({"input ", utils::Quoted(port.name), " is on GPU ", static_cast<int>(place),
                ", and the session runs on ",
                symbolic::IsHost(device) ? "the CPU" : "another one"});
  }
}

}  // namespace

struct RuntimeSession::Impl {
  explicit Impl(ModelProto source) : model(std::move(source)) {
    const GraphProto& graph = model.graph();
    std::set<std::string_view> initializers;
    for (const TensorProto& tensor : graph.initializer()) initializers.insert(tensor.name());
    for (const auto& sparse : graph.sparse_initializer())
      initializers.insert(sparse.values().name());
    // Before IR version 4 each initializer had to be listed as an input, and was constant still.
    const bool lists_constants = model.ir_version() > 0 && model.ir_version() < 4;
    for (const ValueInfoProto& input : graph.input()) {
      const bool has_default = initializers.contains(input.name());
      if (has_default && lists_constants) continue;
      inputs.push_back(PortOf(input));
      inputs.back().has_default = has_default;
    }
    for (const ValueInfoProto& output : graph.output()) outputs.push_back(PortOf(output));
  }

  bool Uses(const std::string& key) {
    if (keys.empty()) {
      CollectKeys(model.graph().node(), keys);
      for (const FunctionProto& function : model.functions()) CollectKeys(function.node(), keys);
    }
    return keys.contains(key);
  }

  // A backend's rewrite would take nodes away from such kernels.
  bool ReplacesEntries(const CustomKernelMap& custom_kernels) {
    return std::ranges::any_of(custom_kernels, [&](const auto& entry) {
      return KernelDispatchTable().contains(entry.first) && Uses(entry.first);
    });
  }

  std::unique_ptr<Plan> MakePlan(RuntimeContext& rt, bool may_specialize) {
    auto result = std::make_unique<Plan>();
    if (may_specialize && model.ir_version() != 0 && GetModelRewriteFn() &&
        !ReplacesEntries(rt.state().custom_kernels) && !ReplacesEntries(GlobalCustomKernels())) {
      result->rewritten = GetModelRewriteFn()(model, rt);
      result->is_specialized = result->rewritten != nullptr;
    }
    LayOutSteps(*result, result->rewritten ? *result->rewritten : model, inputs, rt);
    if (result->main.outputs.size() != outputs.size()) {
      wire::Fail({"the backend's rewrite changed the outputs of the model"});
    }
    ShareSlots(*result);
    MakeKernels(*result, rt, may_specialize);
    return result;
  }

  bool NeedsGeneralPlan(const RuntimeContext& rt) {
    if (!plan->is_specialized) return false;
    return std::ranges::any_of(rt.state().custom_kernels, [&](const auto& entry) {
      const auto op = std::ranges::find(plan->ops, entry.first, &Operator::key);
      return op != plan->ops.end() ? !op->is_deferred : Uses(entry.first);
    });
  }

  const Plan& PlanFor(RuntimeContext& rt) {
    const std::lock_guard lock(mutex);
    if (!plan) plan = MakePlan(rt, true);
    const bool is_general = NeedsGeneralPlan(rt);
    if (is_general && !general_plan) general_plan = MakePlan(rt, false);
    Plan& chosen = is_general ? *general_plan : *plan;
    if (std::ranges::any_of(chosen.ops, &Operator::is_deferred)) MakeDeferredKernels(chosen, rt);
    return chosen;
  }

  // Returns the outputs in their order. `find` gives null for an input that was not given.
  std::vector<Value> Run(RuntimeContext& rt,
                         utils::FunctionRef<const Value*(const std::string&)> find) {
    const Plan& chosen = PlanFor(rt);
    std::vector<Value> values;
    values.reserve(std::max(inputs.size(), outputs.size()));
    std::string missing;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Port& port = inputs[index];
      if (const Value* given = find(port.name); given != nullptr && given->is_set()) {
        CheckInput(port, *given, rt.device());
        values.push_back(*given);
      } else if (chosen.defaults[index] != nullptr) {
        values.push_back(chosen.defaults[index]->value);
      } else if (port.type != nullptr && port.type->has_optional_type()) {
        values.push_back(Value::None());
      } else {
        missing += (missing.empty() ? "" : ", ") + utils::Quoted(port.name);
        if (port.type != nullptr) missing += " (" + utils::Printable(TypeText(*port.type)) + ")";
      }
    }
    if (!missing.empty()) wire::Fail({"missing input: ", missing});
    RunPlan(chosen, rt, values);
    return values;
  }

  const ModelProto model;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  std::mutex mutex;  // Guards the rest, but not the steps of a plan that has been handed out.
  std::set<std::string> keys;
  std::unique_ptr<Plan> plan;
  // For contexts whose custom kernels the specialized plan cannot serve.
  std::unique_ptr<Plan> general_plan;
};

RuntimeSession::RuntimeSession(ModelProto model)
    : impl_(std::make_unique<Impl>(std::move(model))) {}
RuntimeSession::RuntimeSession(GraphProto graph) : RuntimeSession(ModelAround(std::move(graph))) {}
RuntimeSession::RuntimeSession(FunctionProto function)
    : RuntimeSession(ModelAround(std::move(function))) {}
RuntimeSession::RuntimeSession(RuntimeSession&&) noexcept = default;
RuntimeSession& RuntimeSession::operator=(RuntimeSession&&) noexcept = default;
RuntimeSession::~RuntimeSession() = default;

RuntimeSession RuntimeSession::Load(const utils::PathRef& path) {
  ParseOptions options;
  options.no_copy = true;
  return RuntimeSession(LoadModel(path, options));
}

const std::vector<Port>& RuntimeSession::inputs() const { return impl_->inputs; }
const std::vector<Port>& RuntimeSession::outputs() const { return impl_->outputs; }

void RuntimeSession::Prepare(RuntimeContext& rt) const { impl_->PlanFor(rt); }

void RuntimeSession::Run(RuntimeContext& rt) const {
  std::vector<Value> values = impl_->Run(
      rt, [&](const std::string& name) { return rt.Has(name) ? &rt.Get(name) : nullptr; });
  for (size_t index = 0; index < values.size(); ++index) {
    rt.Set(impl_->outputs[index].name, std::move(values[index]));
  }
}

NamedValues RuntimeSession::Run(const NamedValues& inputs, RuntimeContext& rt) const {
  const auto is_given = [&](const Port& port) { return inputs.contains(port.name); };
  if (std::ranges::count_if(impl_->inputs, is_given) < std::ssize(inputs)) {
    std::string known;
    NamedValues unknown = inputs;
    for (const Port& port : impl_->inputs) {
      unknown.erase(port.name);
      if (!port.has_default) known += (known.empty() ? "" : ", ") + utils::Quoted(port.name);
    }
    wire::Fail({"the model has no input ", utils::Quoted(unknown.begin()->first), "; it takes ",
                known.empty() ? "none" : known});
  }
  std::vector<Value> values = impl_->Run(rt, [&](const std::string& name) {
    const auto found = inputs.find(name);
    return found != inputs.end() ? &found->second : nullptr;
  });
  NamedValues outputs;
  for (size_t index = 0; index < values.size(); ++index) {
    outputs.emplace(impl_->outputs[index].name, std::move(values[index]));
  }
  return outputs;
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
