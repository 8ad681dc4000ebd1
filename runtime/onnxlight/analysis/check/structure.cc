#include "onnxlight/analysis/check/structure.h"

#include <optional>

#include "onnxlight/analysis/check/signature.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

using utils::Quoted;
using NameSet = std::unordered_set<std::string_view>;

// From this IR version on, an initializer need not be an input.
constexpr int64_t kIrWithConstantInitializers = 4;
constexpr int64_t kIrWithAttributeTypes = 2;

// The types for which the attribute has a value.
std::vector<AttributeProto::AttributeType> TypesHeld(const AttributeProto& attribute) {
  const std::pair<bool, AttributeProto::AttributeType> candidates[] = {
      {attribute.has_f(), AttributeProto::FLOAT},
      {attribute.has_i(), AttributeProto::INT},
      {attribute.has_s(), AttributeProto::STRING},
      {attribute.has_t(), AttributeProto::TENSOR},
      {attribute.has_g(), AttributeProto::GRAPH},
      {attribute.has_sparse_tensor(), AttributeProto::SPARSE_TENSOR},
      {attribute.has_tp(), AttributeProto::TYPE_PROTO},
      {!attribute.floats().empty(), AttributeProto::FLOATS},
      {!attribute.ints().empty(), AttributeProto::INTS},
      {!attribute.strings().empty(), AttributeProto::STRINGS},
      {!attribute.tensors().empty(), AttributeProto::TENSORS},
      {!attribute.graphs().empty(), AttributeProto::GRAPHS},
      {!attribute.sparse_tensors().empty(), AttributeProto::SPARSE_TENSORS},
      {!attribute.type_protos().empty(), AttributeProto::TYPE_PROTOS}};
  std::vector<AttributeProto::AttributeType> held;
  for (const auto& [present, type] : candidates) {
    if (present) held.push_back(type);
  }
  return held;
}

}  // namespace

// The values that are defined so far, in a graph and around it.
struct StructureChecker::Scope {
  bool Sees(std::string_view name) const {
    return names.contains(name) || (outer != nullptr && outer->Sees(name));
  }

  // Whether any node gives the value, here or around, wherever that node stands.
  bool IsProduced(std::string_view name) const {
    if (!produced) {
      produced.emplace();
      for (const NodeProto& node : *nodes)
        produced->insert(node.output().begin(), node.output().end());
    }
    return produced->contains(name) || (outer != nullptr && outer->IsProduced(name));
  }

  const Nodes* nodes;
  const Scope* outer = nullptr;
  NameSet names{};
  mutable std::optional<NameSet> produced{};  // A sound graph never needs it.
};

void StructureChecker::MainGraph() {
  const GraphProto& graph = model_.graph();
  const Place place(GraphPlace(graph.name()));
  operators_.EnterModel();
  for (const ValueInfoProto& input : graph.input()) storage_.Port(input, true, place);
  for (const ValueInfoProto& output : graph.output()) storage_.Port(output, false, place);
  Graph(graph, nullptr, place);
}

void StructureChecker::Function(const FunctionProto& function) {
  const Place place(FunctionPlace(function));
  operators_.EnterFunction(function, place);
  in_function_ = true;
  if (function.name().empty()) findings_.Add(Breach::kFatal, place, {"it has no name"});
  if (!function.has_domain()) findings_.Add(Breach::kTolerated, place, {"it has no domain"});
  Scope scope{&function.node()};
  for (const std::string& input : function.input()) Define(scope.names, input, "input", place);
  const Scope inputs = scope;
  Parameters(function, place);
  for (const ValueInfoProto& value : function.value_info()) storage_.Declaration(value, place);
  Body(function.node(), scope, place);

  NameSet outputs;
  for (const std::string& output : function.output()) {
    if (!outputs.insert(output).second) {
      findings_.Add(Breach::kTolerated, place, {"output ", Quoted(output), " is listed twice"});
    } else if (!scope.Sees(output)) {
      findings_.Add(Breach::kFatal, place, {"output ", Quoted(output), " is not defined"});
    }
  }
  for (const AttributeProto& fallback : function.attribute_proto()) {
    Default(parameters_[fallback.name()], inputs, place);
  }
  in_function_ = false;
}

void StructureChecker::Parameters(const FunctionProto& function, const Place& place) {
  parameters_.clear();
  const auto declare = [&](const std::string& name, const AttributeProto* fallback) {
    if (parameters_.emplace(name, Parameter{fallback}).second) return;
    findings_.Add(Breach::kTolerated, place, {"attribute ", Quoted(name), " is declared twice"});
  };
  for (const std::string& name : function.attribute()) declare(name, nullptr);
  for (const AttributeProto& fallback : function.attribute_proto()) {
    declare(fallback.name(), &fallback);
    if (LacksItsMessage(fallback)) {
      findings_.Add(Breach::kFatal, place,
                    {"the default of attribute ", Quoted(fallback.name()), " has no value"});
    }
  }
}

void StructureChecker::Define(NameSet& names, const std::string& name, const char* role,
                              const Place& place) {
  if (name.empty()) {
    findings_.Add(Breach::kFatal, place, {"an ", role, " has no name"});
  } else if (!names.insert(name).second) {
    findings_.Add(Breach::kFatal, place, {role, " ", Quoted(name), " is defined twice"});
  }
}

void StructureChecker::Graph(const GraphProto& graph, const Scope* outer, const Place& place) {
  if (graph.name().empty()) findings_.Add(Breach::kTolerated, place, {"the graph has no name"});
  Scope scope{&graph.node(), outer};
  for (const ValueInfoProto& input : graph.input()) {
    Define(scope.names, input.name(), "input", place);
  }
  for (const auto* values : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const ValueInfoProto& value : *values) storage_.Declaration(value, place);
  }
  Initializers(graph, scope, place);
  Body(graph.node(), scope, place);
  for (const ValueInfoProto& output : graph.output()) Output(output.name(), scope, place);
}

void StructureChecker::Initializers(const GraphProto& graph, Scope& scope, const Place& place) {
  const bool must_be_inputs = model_.ir_version() < kIrWithConstantInitializers;
  NameSet weights;
  for (const TensorProto& tensor : graph.initializer()) {
    Define(weights, tensor.name(), "initializer", place);
    storage_.Tensor(tensor, place);
    const bool is_input = scope.names.contains(tensor.name());
    if (must_be_inputs && !is_input && model_.ir_version() > 0) {
      findings_.Add(Breach::kTolerated, place,
                    {"initializer ", Quoted(tensor.name()),
                     " is not an input, as it must be before IR version 4"});
    } else if (!must_be_inputs && is_input && scope.outer != nullptr) {
      findings_.Add(Breach::kFatal, place,
                    {Quoted(tensor.name()), " is both an input and an initializer of a subgraph"});
    }
  }
  for (const SparseTensorProto& sparse : graph.sparse_initializer()) {
    Define(weights, sparse.values().name(), "initializer", place);
    storage_.Sparse(sparse, place);
  }
  scope.names.merge(weights);
}

void StructureChecker::Output(const std::string& name, const Scope& scope, const Place& place) {
  if (scope.names.contains(name)) return;
  if (name.empty()) return findings_.Add(Breach::kFatal, place, {"an output has no name"});
  if (!scope.Sees(name)) {
    return findings_.Add(Breach::kFatal, place, {"output ", Quoted(name), " is not defined"});
  }
  findings_.Add(Breach::kTolerated, place,
                {"output ", Quoted(name), " comes from a graph around; pass it through Identity"});
}

void StructureChecker::Body(const Nodes& nodes, Scope& scope, const Place& graph_place) {
  for (int index = 0; index < nodes.size(); ++index) {
    Node(nodes[index], scope, Place(nodes[index], index, graph_place));
  }
}

void StructureChecker::Node(const NodeProto& node, Scope& scope, const Place& place) {
  if (node.input().empty() && node.output().empty()) {
    findings_.Add(Breach::kFatal, place, {"it has no inputs and no outputs"});
  }
  for (const std::string& input : node.input()) {
    if (input.empty() || scope.Sees(input)) continue;
    // A cycle is found when the nodes are sorted.
    if (scope.IsProduced(input)) {
      findings_.Add(
          Breach::kTolerated, place,
          {"input ", Quoted(input),
           " is produced later: the nodes are not in topological order, or form a cycle"});
    } else {
      findings_.Add(Breach::kFatal, place, {"input ", Quoted(input), " is not defined"});
    }
  }
  operators_.Node(node, scope.outer != nullptr, place);
  NameSet attributes;
  for (const AttributeProto& attribute : node.attribute()) {
    Define(attributes, attribute.name(), "attribute", place);
    Attribute(attribute, scope, place);
  }
  for (const std::string& output : node.output()) {
    if (output.empty()) continue;
    if (scope.Sees(output)) {
      findings_.Add(Breach::kFatal, place, {"output ", Quoted(output), " is defined twice"});
    }
    scope.names.insert(output);
  }
}

void StructureChecker::Attribute(const AttributeProto& attribute, const Scope& scope,
                                 const Place& place) {
  const auto report = [&](Breach breach, const std::string& fault) {
    findings_.Add(breach, place, {"attribute ", Quoted(attribute.name()), fault});
  };
  const std::vector<AttributeProto::AttributeType> held = TypesHeld(attribute);
  if (attribute.type() == AttributeProto::UNDEFINED) {
    if (model_.ir_version() >= kIrWithAttributeTypes) report(Breach::kFatal, " has no type");
  } else {
    for (const AttributeProto::AttributeType type : held) {
      if (type == attribute.type()) continue;
      report(Breach::kFatal, " has the type " +
                                 AttributeProto::AttributeType_Name(attribute.type()) +
                                 ", but holds " + AttributeProto::AttributeType_Name(type));
    }
  }
  if (!attribute.ref_attr_name().empty()) {
    Reference(attribute, scope, place);
    if (!held.empty()) {
      report(scope.outer != nullptr ? Breach::kTolerated : Breach::kNotice,
             " is a reference, and also has a value");
    }
  }

  if (attribute.has_t()) storage_.Tensor(attribute.t(), place);
  for (const TensorProto& tensor : attribute.tensors()) storage_.Tensor(tensor, place);
  if (attribute.has_sparse_tensor()) storage_.Sparse(attribute.sparse_tensor(), place);
  for (const SparseTensorProto& sparse : attribute.sparse_tensors()) storage_.Sparse(sparse, place);
  if (attribute.has_g()) Graph(attribute.g(), &scope, Place(Quoted(attribute.name()), &place));
  for (const GraphProto& graph : attribute.graphs()) {
    Graph(graph, &scope, Place(Quoted(attribute.name()), &place));
  }
}

void StructureChecker::Reference(const AttributeProto& attribute, const Scope& scope,
                                 const Place& place) {
  const auto report = [&](Breach breach, const std::string& fault) {
    findings_.Add(breach, place, {"attribute ", Quoted(attribute.name()), fault});
  };
  if (!in_function_) return report(Breach::kUnchecked, " is a reference, but is in no function");
  if (in_default_) return report(Breach::kFatal, " is a reference, but is part of a default");
  const auto found = parameters_.find(attribute.ref_attr_name());
  if (found == parameters_.end()) {
    return report(Breach::kTolerated, " refers to " + Quoted(attribute.ref_attr_name()) +
                                          ", which the function does not declare");
  }
  const AttributeProto* fallback = found->second.fallback;
  if (fallback == nullptr) return;
  // A graph that is the default sees the values of the place that it is put in.
  Default(found->second, scope, place);
  if (fallback->type() != attribute.type()) {
    report(Breach::kFatal, " has the type " + AttributeProto::AttributeType_Name(attribute.type()) +
                               ", but the default of " + Quoted(fallback->name()) + " has " +
                               AttributeProto::AttributeType_Name(fallback->type()));
  }
}

void StructureChecker::Default(Parameter& parameter, const Scope& scope, const Place& place) {
  if (parameter.fallback == nullptr || std::exchange(parameter.is_checked, true)) return;
  if (parameter.fallback->name().empty()) {
    findings_.Add(Breach::kFatal, place, {"an attribute has no name"});
  }
  in_default_ = true;
  Attribute(*parameter.fallback, scope, place);
  in_default_ = false;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
