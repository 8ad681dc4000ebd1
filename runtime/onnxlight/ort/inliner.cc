#include "onnxlight/ort/inliner.h"

#include "onnxlight/ort/graph_order.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

struct Inliner::Call {
  const NodeProto& node;
  const FunctionProto& function;
  Opsets opsets;

  const AttributeProto* Argument(const std::string& name) const {
    if (const AttributeProto* given = FindAttribute(node, name)) return given;
    for (const AttributeProto& fallback : function.attribute_proto()) {
      if (fallback.name() == name) return &fallback;
    }
    return nullptr;
  }
};

Inliner::Inliner(const ModelProto& model, Opsets& opsets, FreshNames& names)
    : opsets_(opsets), names_(names) {
  for (const FunctionProto& function : model.functions()) {
    functions_[{NormalDomain(function.domain()), function.name(), function.overload()}] = &function;
    opsets.merge(OpsetsOf(function.opset_import()));
  }
}

const FunctionProto* Inliner::Find(const NodeProto& node) const {
  const auto found = functions_.find({node.domain(), node.op_type(), node.overload()});
  return found != functions_.end() ? found->second : nullptr;
}

void Inliner::Charge(const Message& copied) {
  // That is 250,000 small pieces, which is more than onnxruntime loads.
  constexpr uint64_t kLeastCost = 256;
  constexpr uint64_t kLargestCost = 64'000'000;
  uint64_t size = copied.ByteSizeLong();
  // Copies share their payloads.
  wire::ForEachTensor(copied, [&](Message& tensor) {
    size -= static_cast<TensorProto&>(tensor).raw_data().size();
  });
  cost_ += kLeastCost + size;
  if (cost_ > kLargestCost) wire::Fail({"the model's functions are too large to inline"});
}

void Inliner::Bind(NodeProto& node, const Call& call, const Renames& renames) {
  const std::string_view domain = NormalDomain(node.domain());
  if (const auto own = call.opsets.find(domain); own != call.opsets.end()) {
    const int64_t models = opsets_.find(domain)->second;
    if (FindOperator(domain, node.op_type(), own->second) !=
        FindOperator(domain, node.op_type(), models)) {
      wire::Fail({Describe(node), " means something else in the function's opset ", own->second,
                  " than in the model's ", models});
    }
  }
  if (!node.name().empty()) node.set_name(names_.Make(node.name()));
  for (auto* names : {node.mutable_input(), node.mutable_output()}) {
    for (std::string& name : *names) {
      if (name.empty()) continue;
      const auto found = renames.find(name);
      if (found == renames.end()) wire::Fail({"its body never defines ", utils::Quoted(name)});
      name = found->second;
    }
  }
  auto attributes = std::move(*node.mutable_attribute());
  for (AttributeProto& attribute : attributes) {
    if (attribute.ref_attr_name().empty()) {
      if (attribute.has_g()) Bind(*attribute.mutable_g(), call, renames);
      *node.add_attribute() = std::move(attribute);
    } else if (const AttributeProto* argument = call.Argument(attribute.ref_attr_name())) {
      Charge(*argument);
      AttributeProto& bound = *node.add_attribute() = *argument;
      bound.set_name(attribute.name());
    }
  }
}

void Inliner::Bind(GraphProto& graph, const Call& call, Renames renames) {
  for (const std::string_view name : DefinedNames(graph)) {
    renames[std::string(name)] = names_.Make(name);
  }
  const auto rename = [&](auto& named) {
    if (const auto found = renames.find(named.name()); found != renames.end()) {
      named.set_name(found->second);
    }
  };
  for (auto* values : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (ValueInfoProto& value : *values) rename(value);
  }
  for (TensorProto& tensor : *graph.mutable_initializer()) rename(tensor);
  for (SparseTensorProto& tensor : *graph.mutable_sparse_initializer()) {
    rename(*tensor.mutable_values());
  }
  for (NodeProto& node : *graph.mutable_node()) Bind(node, call, renames);
}

std::vector<NodeProto> Inliner::Instantiate(const NodeProto& call, const FunctionProto& function) {
  if (call.input_size() > function.input_size() || call.output_size() > function.output_size()) {
    wire::Fail({"it has more inputs or outputs than its function"});
  }
  Renames renames;
  for (int i = 0; i < function.input_size(); ++i) renames[function.input(i)] = InputOf(call, i);
  NodeList aliases(names_, 0);
  for (int i = 0; i < call.output_size(); ++i) {
    if (call.output(i).empty()) continue;
    const auto [known, is_new] = renames.emplace(function.output(i), call.output(i));
    if (is_new) continue;
    // The function returns an input, or one value twice.
    aliases.Add("Identity", {known->second});
    aliases.NameResult(call.output(i));
  }
  GraphProto body;
  for (const NodeProto& node : function.node()) {
    Charge(node);
    *body.add_node() = node;
    for (const std::string& name : node.output()) renames.emplace(name, names_.Make(name));
  }
  if (const NodeProto* stuck = SortNodes(body)) {
    wire::Fail({Describe(*stuck), " depends on a cycle"});
  }
  const Call context{call, function, OpsetsOf(function.opset_import())};
  std::vector<NodeProto> nodes;
  for (NodeProto& node : *body.mutable_node()) {
    Bind(node, context, renames);
    nodes.push_back(std::move(node));
  }
  for (NodeProto& alias : aliases.nodes()) nodes.push_back(std::move(alias));
  return nodes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
