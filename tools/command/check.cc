// The faults that can be seen without knowing any operator.
#include <algorithm>
#include <iostream>
#include <set>
#include <unordered_set>

#include "onnxlight/analysis/draw/subgraphs.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/model/tensor_view.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using utils::Quoted;
using wire::Concat;
using Nodes = utils::RepeatedPtrField<NodeProto>;
using Opsets = utils::RepeatedPtrField<OperatorSetIdProto>;

// The values that are defined so far, in a graph and around it.
struct Scope {
  bool Sees(std::string_view name) const {
    return names.contains(name) || (outer != nullptr && outer->Sees(name));
  }

  const Scope* outer = nullptr;
  std::unordered_set<std::string_view> names{};
};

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

class Checker {
 public:
  Checker(const ModelProto& model, const std::string& path) : model_(model), path_(path) {}

  size_t Run() {
    if (model_.ir_version() <= 0) Report("model", {"it has no IR version"});
    if (model_.ir_version() >= 3 && model_.opset_import().empty()) {
      Report("model", {"it imports no opset; the file may be truncated"});
    }
    std::set<std::string_view> keys;
    for (const StringStringEntryProto& entry : model_.metadata_props()) {
      if (!keys.insert(entry.key()).second)
        Report("model", {"metadata key ", Quoted(entry.key()), " is used twice"});
    }
    UseOpsets(model_.opset_import());
    CheckGraph(model_.graph(), nullptr, "graph " + Quoted(model_.graph().name()));
    std::set<std::string> functions;
    for (const FunctionProto& function : model_.functions()) {
      const std::string place =
          "function " + Quoted(Concat({function.domain(), ":", function.name()}));
      if (!functions.insert(place + function.overload()).second)
        Report(place, {"it is defined twice"});
      CheckFunction(function, place);
    }
    wire::ForEachTensor(model_,
                        [&](Message& tensor) { CheckTensor(static_cast<TensorProto&>(tensor)); });
    return faults_;
  }

 private:
  void Report(const std::string& place, std::initializer_list<wire::Piece> fault) {
    constexpr size_t kMostShown = 100;
    if (++faults_ > kMostShown) return;
    std::cerr << Concat(
        {utils::Printable(path_), ": ", place, place.empty() ? "" : ": ", Concat(fault), "\n"});
  }

  void UseOpsets(const Opsets& opsets) {
    domains_.clear();
    if (model_.ir_version() < 3) domains_.insert(analysis::DomainText(""));
    for (const OperatorSetIdProto& opset : opsets)
      domains_.insert(analysis::DomainText(opset.domain()));
  }

  void Define(Scope& scope, const std::string& name, const std::string& place, const char* role) {
    if (name.empty()) {
      Report(place, {"an ", role, " has no name"});
    } else if (!scope.names.insert(name).second) {
      Report(place, {role, " ", Quoted(name), " is defined twice"});
    }
  }

  void CheckGraph(const GraphProto& graph, const Scope* outer, const std::string& place) {
    Scope scope{outer};
    Scope weights;
    for (const ValueInfoProto& input : graph.input()) Define(scope, input.name(), place, "input");
    for (const TensorProto& tensor : graph.initializer())
      Define(weights, tensor.name(), place, "initializer");
    for (const SparseTensorProto& sparse : graph.sparse_initializer()) {
      Define(weights, sparse.values().name(), place, "initializer");
      CheckSparse(sparse, place);
    }
    scope.names.merge(weights.names);
    CheckNodes(graph.node(), scope, place);
    for (const ValueInfoProto& output : graph.output()) CheckOutput(scope, output.name(), place);
    if (outer != nullptr) return;
    for (const auto* values : {&graph.input(), &graph.output()}) {
      for (const ValueInfoProto& value : *values) {
        if (value.type().value_case() == TypeProto::VALUE_NOT_SET)
          Report(place, {Quoted(value.name()), " has no type"});
      }
    }
  }

  void CheckFunction(const FunctionProto& function, const std::string& place) {
    UseOpsets(function.opset_import());
    Scope scope;
    for (const std::string& input : function.input()) Define(scope, input, place, "input");
    in_function_ = true;
    CheckNodes(function.node(), scope, place);
    for (const std::string& output : function.output()) CheckOutput(scope, output, place);
  }

  void CheckOutput(const Scope& scope, const std::string& name, const std::string& place) {
    if (!scope.Sees(name)) Report(place, {"output ", Quoted(name), " is not defined"});
  }

  void CheckNodes(const Nodes& nodes, Scope& scope, const std::string& graph_place) {
    std::unordered_set<std::string_view> produced;
    for (const NodeProto& node : nodes) produced.insert(node.output().begin(), node.output().end());
    for (int index = 0; index < nodes.size(); ++index) {
      const NodeProto& node = nodes[index];
      const std::string place =
          Concat({graph_place, ", node ", index, " ", Quoted(node.name()), " (",
                  utils::Printable(node.op_type().substr(0, 100)), ")"});
      if (node.op_type().empty()) Report(place, {"it has no op_type"});
      if (!domains_.contains(analysis::DomainText(node.domain()))) {
        Report(place, {"no opset is imported for its domain ",
                       Quoted(analysis::DomainText(node.domain()))});
      }
      for (const std::string& input : node.input()) {
        if (input.empty() || scope.Sees(input)) continue;
        Report(place,
               {"input ", Quoted(input),
                produced.contains(input)
                    ? " is produced later: the nodes are not in topological order, or form a cycle"
                    : " is not defined"});
      }
      CheckAttributes(node, place);
      for (const auto& [name, graph] : analysis::NamedSubgraphsOf(node))
        CheckGraph(*graph, &scope, place + ", " + Quoted(*name));
      for (const std::string& output : node.output()) {
        if (output.empty()) continue;
        if (scope.Sees(output)) Report(place, {"output ", Quoted(output), " is defined twice"});
        scope.names.insert(output);
      }
    }
  }

  void CheckAttributes(const NodeProto& node, const std::string& place) {
    Scope names;
    for (const AttributeProto& attribute : node.attribute()) {
      Define(names, attribute.name(), place, "attribute");
      const auto report = [&](const std::string& fault) {
        Report(place, {"attribute ", Quoted(attribute.name()), fault});
      };
      if (!attribute.ref_attr_name().empty() && !in_function_)
        report(" is a reference, but is in no function");
      if (attribute.has_sparse_tensor()) CheckSparse(attribute.sparse_tensor(), place);
      if (attribute.type() == AttributeProto::UNDEFINED) {
        if (model_.ir_version() >= 2) report(" has no type");
        continue;
      }
      for (const AttributeProto::AttributeType held : TypesHeld(attribute)) {
        if (held == attribute.type()) continue;
        report(" has the type " + AttributeProto::AttributeType_Name(attribute.type()) +
               ", but holds " + AttributeProto::AttributeType_Name(held));
      }
    }
  }

  void CheckSparse(const SparseTensorProto& sparse, const std::string& place) {
    const auto report = [&](const char* fault) {
      Report(place, {"sparse tensor ", Quoted(sparse.values().name()), fault});
    };
    const auto& shape = sparse.indices().dims();
    if (sparse.values().dims_size() != 1) return report(" has values that are not a vector");
    if (sparse.values().dims(0) == 0) return;
    if (shape.empty() || shape.size() > 2 || shape[0] != sparse.values().dims(0) ||
        (shape.size() == 2 && shape[1] != sparse.dims_size())) {
      return report(" has indices of the wrong shape");
    }
    try {
      TensorProto dense;
      *dense.mutable_dims() = sparse.dims();
      const uint64_t size = tensors::TensorView(static_cast<const Message&>(dense)).ElementCount();
      const std::vector<uint64_t> indices = tensors::ReadValues<uint64_t>(sparse.indices());
      for (size_t i = 0; i < indices.size(); ++i) {
        const uint64_t limit =
            shape.size() == 1 ? size : sparse.dims(static_cast<int>(i % sparse.dims_size()));
        if (indices[i] >= limit) return report(" has an index outside its shape");
      }
    } catch (const std::invalid_argument& error) {
      Report(place, {error.what()});
    }
  }

  void CheckTensor(const TensorProto& tensor) {
    const tensors::TensorView view(tensor);
    try {
      if (tensor.data_type() == TensorProto::UNDEFINED) view.Refuse({"it has no element type"});
      if (tensor.has_raw_data() && view.has_typed_values())
        view.Refuse({"it has both raw_data and typed values"});
      if (tensor.data_type() == TensorProto::STRING) {
        tensors::ReadStrings(tensor);
      } else if (view.RawSize()) {
        tensors::RawBytes(tensor);
      }
    } catch (const std::invalid_argument& error) {
      Report("", {error.what()});
    }
  }

  const ModelProto& model_;
  const std::string& path_;
  std::set<std::string> domains_;
  bool in_function_ = false;
  size_t faults_ = 0;
};

}  // namespace

ExitStatus Check(const Input& input) {
  const ModelProto model = ReadModel(input, Payloads::kTouched);
  const size_t faults = Checker(model, input.path).Run();
  (faults == 0 ? std::cout : std::cerr)
      << utils::Printable(input.path) << ": "
      << (faults == 0 ? "ok" : analysis::CountText(faults, "fault")) << '\n';
  return faults == 0 ? kFine : kBadInput;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
