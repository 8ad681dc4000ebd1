#include "onnxlight/core/session.h"

#include <algorithm>
#include <set>

#include "onnxlight/core/plan/constants.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/preparation.h"
#include "onnxlight/core/type_check.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/system/os.h"
#include "onnxlight/wire/error.h"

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

Port PortOf(const ValueInfoProto& info) {
  return {info.name(), info.has_type() ? &info.type() : nullptr};
}

std::vector<Port> InputsOf(const ModelProto& model) {
  const GraphProto& graph = model.graph();
  std::set<std::string_view> initializers;
  for (const TensorProto& tensor : graph.initializer()) initializers.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) initializers.insert(sparse.values().name());
  // Before IR version 4 each initializer had to be listed as an input, and was constant still. Some
  // exporters of that time list the results of Constant nodes too.
  const bool lists_constants = model.ir_version() > 0 && model.ir_version() < 4;
  std::set<std::string_view> names;
  for (const ValueInfoProto& input : graph.input()) names.insert(input.name());
  for (const NodeProto& node : graph.node()) {
    if (IsConstantNode(node)) names.erase(node.output(0));
  }
  std::vector<Port> inputs;
  for (const ValueInfoProto& input : graph.input()) {
    const bool has_default = initializers.contains(input.name());
    if ((has_default && lists_constants) || !names.contains(input.name())) continue;
    inputs.push_back(PortOf(input));
    inputs.back().has_default = has_default;
  }
  return inputs;
}

// As in onnxruntime, such an input takes any shape: callers pass [1] for a scalar, and exporters
// write no dimensions for a shape that they do not know.
bool FitsScalarDeclaration(const Value& value, const TypeProto& type) {
  const TypeProto& inner = type.has_optional_type() ? type.optional_type().elem_type() : type;
  const TypeProto::Tensor& declared = inner.tensor_type();
  return inner.has_tensor_type() && declared.shape().dim_size() == 0 && value.is_tensor() &&
         (declared.elem_type() == kUndefined || declared.elem_type() == value.tensor().type());
}

void CheckInput(const Port& port, const Value& value, symbolic::Device device) {
  const Value* misfit = port.type != nullptr ? FindMisfit(value, *port.type) : nullptr;
  if (misfit != nullptr && !FitsScalarDeclaration(value, *port.type)) {
    wire::Fail(wire::kBadInput, {"input ", utils::Quoted(port.name), ": expected ",
                                 utils::Printable(TypeText(*port.type)), ", got ",
                                 misfit == &value ? "" : "an item ", misfit->Describe()});
  }
  const symbolic::Device place = value.is_tensor() ? value.tensor().device() : device;
  if (!symbolic::IsHost(place) && place != device) {
    wire::Fail(wire::kBadInput, {"input ", utils::Quoted(port.name), " is on GPU ",
                                 static_cast<int>(place), ", and the session runs on ",
                                 symbolic::IsHost(device) ? "the CPU" : "another one"});
  }
}

// A decoder has dozens of inputs, of which the first few tell the pattern.
std::string ListPorts(const std::vector<const Port*>& ports, bool with_types) {
  constexpr size_t kMostShown = 8;
  std::string list;
  for (size_t index = 0; index < std::min(ports.size(), kMostShown); ++index) {
    const Port& port = *ports[index];
    list += (index == 0 ? "" : ", ") + utils::Quoted(port.name);
    if (with_types && port.type != nullptr) {
      list += " (" + utils::Printable(TypeText(*port.type)) + ")";
    }
  }
  if (ports.size() > kMostShown)
    list += wire::Concat({" and ", ports.size() - kMostShown, " more"});
  return ports.empty() ? "none" : list;
}

}  // namespace

struct RuntimeSession::Impl {
  // The heap keeps what is freed between live blocks, and a server has those everywhere.
  struct HeapTrim {
    HeapTrim() = default;
    HeapTrim(const HeapTrim&) = delete;
    HeapTrim& operator=(const HeapTrim&) = delete;
    ~HeapTrim() {
      constexpr size_t kWorthwhileBytes = size_t{8} << 20;
      if (freed_bytes >= kWorthwhileBytes) wire::os::ReturnFreeMemory();
    }

    size_t freed_bytes = 0;
  };

  explicit Impl(ModelProto source) : model(std::move(source)), inputs(InputsOf(model)) {
    for (const ValueInfoProto& output : model.graph().output()) outputs.push_back(PortOf(output));
  }
  ~Impl() { trim.freed_bytes = preparation.constant_bytes(); }

  // Returns the outputs in their order. `find` gives null for an input that was not given.
  std::vector<Value> Run(RuntimeContext& rt,
                         utils::FunctionRef<const Value*(const std::string&)> find) {
    const Plan& plan = preparation.PlanFor(rt);
    std::vector<Value> values;
    values.reserve(std::max(inputs.size(), outputs.size()));
    std::vector<const Port*> missing;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Port& port = inputs[index];
      if (const Value* given = find(port.name); given != nullptr && given->is_set()) {
        CheckInput(port, *given, rt.device());
        values.push_back(*given);
      } else if (plan.defaults[index] != nullptr) {
        values.push_back(plan.defaults[index]->value);
      } else if (port.type != nullptr && port.type->has_optional_type()) {
        values.push_back(Value::None());
      } else {
        missing.push_back(&port);
      }
    }
    if (!missing.empty())
      wire::Fail(wire::kBadInput, {"missing input: ", ListPorts(missing, true)});
    RunPlan(plan, rt, values);
    return values;
  }

  HeapTrim trim;  // First, so that it ends last.
  const ModelProto model;
  const std::vector<Port> inputs;
  std::vector<Port> outputs;
  Preparation preparation{model, inputs};
};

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

const std::vector<Port>& RuntimeSession::inputs() const { return impl_->inputs; }
const std::vector<Port>& RuntimeSession::outputs() const { return impl_->outputs; }

void RuntimeSession::SetBackends(Backends backends) {
  impl_->preparation.SetBackends(std::move(backends));
}

void RuntimeSession::Prepare(RuntimeContext& rt) const { impl_->preparation.PlanFor(rt); }
SessionReport RuntimeSession::Report() const { return impl_->preparation.Report(); }
std::vector<std::string> RuntimeSession::Warnings() const { return impl_->preparation.Warnings(); }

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
    std::vector<const Port*> known;
    NamedValues unknown = inputs;
    for (const Port& port : impl_->inputs) {
      unknown.erase(port.name);
      if (!port.has_default) known.push_back(&port);
    }
    wire::Fail(wire::kBadInput, {"the model has no input ", utils::Quoted(unknown.begin()->first),
                                 "; it takes ", ListPorts(known, false)});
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
