#include "onnxlight/core/plan/ports.h"

#include <algorithm>
#include <set>

#include "onnxlight/core/plan/constants.h"
#include "onnxlight/core/type_check.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

Port PortOf(const ValueInfoProto& info) {
  return {info.name(), info.has_type() ? &info.type() : nullptr};
}

std::vector<Port> InputPorts(const ModelProto& model) {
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
         (declared.elem_type() == kUndefined || declared.elem_type() == value.element_type());
}

void CheckInput(const Port& port, const Value& value, symbolic::Device device) {
  const Value* misfit = port.type != nullptr ? FindMisfit(value, *port.type) : nullptr;
  if (misfit != nullptr && !FitsScalarDeclaration(value, *port.type)) {
    wire::Fail(wire::kBadInput, {"input ", utils::Quoted(port.name), ": expected ",
                                 utils::Printable(TypeText(*port.type)), ", got ",
                                 misfit == &value ? "" : "an item ", misfit->Describe()});
  }
  if (!value.is_tensor() || value.deferred() != nullptr) return;
  const symbolic::Device place = value.tensor().device();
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

bool IsOptional(const Port& port) { return port.type != nullptr && port.type->has_optional_type(); }

}  // namespace

Ports::Ports(std::vector<Port> list, bool are_inputs)
    : list_(std::move(list)), are_inputs_(are_inputs) {
  for (size_t index = 0; index < list_.size(); ++index) indices_.emplace(list_[index].name, index);
}

Ports Ports::InputsOf(const ModelProto& model) { return {InputPorts(model), true}; }

Ports Ports::OutputsOf(const ModelProto& model) {
  std::vector<Port> outputs;
  for (const ValueInfoProto& output : model.graph().output()) outputs.push_back(PortOf(output));
  return {std::move(outputs), false};
}

std::optional<size_t> Ports::Find(std::string_view name) const {
  const auto found = indices_.find(name);
  if (found == indices_.end()) return std::nullopt;
  return found->second;
}

size_t Ports::IndexOf(std::string_view name) const {
  if (const std::optional<size_t> index = Find(name)) return *index;
  std::vector<const Port*> known;
  for (const Port& port : list_) {
    if (!port.has_default) known.push_back(&port);
  }
  wire::Fail(wire::kBadInput,
             {"the model has no ", are_inputs_ ? "input " : "output ", utils::Quoted(name),
              are_inputs_ ? "; it takes " : "; it gives ", ListPorts(known, false)});
}

size_t Ports::Checked(size_t index) const {
  if (index < list_.size()) return index;
  wire::Fail(wire::kBadInput, {"the model has no ", are_inputs_ ? "input" : "output", " number ",
                               index, "; it has ", list_.size()});
}

void CheckInputs(const Ports& inputs, std::span<const Value> given, const Plan& plan,
                 const Selection* selection, symbolic::Device device) {
  std::vector<const Port*> missing;
  for (size_t index = 0; index < given.size(); ++index) {
    const Port& port = inputs.list()[index];
    if (given[index].is_set()) {
      CheckInput(port, given[index], device);
    } else if (plan.defaults[index] == nullptr && !IsOptional(port) &&
               (selection == nullptr || selection->needs_input[index])) {
      missing.push_back(&port);
    }
  }
  if (!missing.empty()) wire::Fail(wire::kBadInput, {"missing input: ", ListPorts(missing, true)});
}

void AddDefaultInputs(const Ports& inputs, std::span<Value> given, const Plan& plan) {
  for (size_t index = 0; index < given.size(); ++index) {
    if (given[index].is_set()) continue;
    if (plan.defaults[index] != nullptr) {
      given[index] = plan.defaults[index]->value;
    } else if (IsOptional(inputs.list()[index])) {
      given[index] = Value::None();
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
