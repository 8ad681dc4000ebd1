#include "onnxlight/ort/lower.h"

#include <unordered_set>

#include "onnxlight/ort/constants.h"
#include "onnxlight/ort/expansions.h"
#include "onnxlight/ort/float16.h"
#include "onnxlight/ort/graph_order.h"
#include "onnxlight/ort/inliner.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using wire::Fail;

// Of calls, subgraphs and expansions together.
constexpr int kDeepestNesting = 100;

// Its message names the innermost node and its caller, which is enough to find the place.
struct NodeError : std::runtime_error {
  NodeError(const std::string& what, int named) : runtime_error(what), nodes_named(named) {}
  int nodes_named;
};

// What the graphs of a model share.
struct Context {
  explicit Context(const ModelProto& model)
      : opsets(OpsetsOf(model.opset_import())),
        names(model.graph()),
        inliner(model, opsets, names),
        lists_initializers(model.ir_version() < 4) {}

  Opsets opsets;
  FreshNames names;
  Inliner inliner;
  // Before IR version 4, each initializer is listed as an input, and yet is constant.
  bool lists_initializers;
};

void AddDefaults(NodeProto& node, const Operator& op) {
  for (const AttributeProto& fallback : op.defaults) {
    if (FindAttribute(node, fallback.name()) == nullptr) *node.add_attribute() = fallback;
  }
}

class GraphLowering {
 public:
  GraphLowering(Context& context, GraphProto& graph, Scope* outer, int depth)
      : context_(context),
        graph_(graph),
        scope_(graph, outer),
        widener_(graph, scope_, context.names),
        is_subgraph_(outer != nullptr),
        depth_(depth) {}

  void Run(utils::FunctionRef<TypeProto(int index)> input_type) {
    if (const NodeProto* stuck = SortNodes(graph_)) Fail({Describe(*stuck), " depends on a cycle"});
    DefineInputs(input_type);
    auto nodes = std::move(*graph_.mutable_node());
    for (NodeProto& node : nodes) Add(node, depth_);
    for (ValueInfoProto& output : *graph_.mutable_output()) {
      *output.mutable_type() = scope_.Use(output.name());
      if (!is_subgraph_ || scope_.Owns(output.name())) continue;
      // onnxruntime lets no subgraph return an outer value as it is.
      NodeList identity(context_.names, 0);
      output.set_name(identity.Add("Identity", {output.name()}));
      Add(identity.nodes().back(), depth_);
    }
    widener_.Finish();
    // Those that the widener added.
    for (NodeProto& node : *graph_.mutable_node()) {
      if (node.op_type() == "Cast" && node.domain().empty()) AddDefaults(node, *Find(node));
    }
  }

 private:
  void DefineInputs(utils::FunctionRef<TypeProto(int index)> input_type) {
    std::unordered_set<std::string_view> constants;
    for (const TensorProto& tensor : graph_.initializer()) constants.insert(tensor.name());
    auto inputs = std::move(*graph_.mutable_input());
    std::unordered_set<std::string> overridable;
    for (ValueInfoProto& input : inputs) {
      if (context_.lists_initializers && constants.contains(input.name())) continue;
      scope_.Define(input.name(), input_type(graph_.input_size()), true);
      overridable.insert(input.name());
      *graph_.add_input() = std::move(input);
    }
    for (const TensorProto& tensor : graph_.initializer()) {
      if (overridable.erase(tensor.name()) != 0) continue;
      scope_.DefineInitializer(tensor.name(), tensor.data_type(), tensor.dims());
    }
    for (const SparseTensorProto& tensor : graph_.sparse_initializer()) {
      if (overridable.erase(tensor.values().name()) != 0) continue;
      scope_.DefineInitializer(tensor.values().name(), tensor.values().data_type(), tensor.dims());
    }
  }

  void Add(NodeProto& node, int depth) {
    const std::string place = Describe(node);
    try {
      if (depth > kDeepestNesting) Fail({"functions call themselves, or are nested too deeply"});
      node.set_domain(std::string(NormalDomain(node.domain())));
      Rewrite(node, depth);
    } catch (const NodeError& error) {
      if (error.nodes_named > 1) throw;
      throw NodeError(wire::Concat({place, ": ", error.what()}), 2);
    } catch (const std::runtime_error& error) {
      throw NodeError(wire::Concat({place, ": ", error.what()}), 1);
    }
  }

  // Null for an operator that onnxruntime does not know.
  const Operator* Find(const NodeProto& node) {
    const int newest = NewestOpset(node.domain());
    if (newest == 0) return nullptr;
    // onnxruntime imports its own domains itself.
    if (!node.domain().empty()) context_.opsets.emplace(node.domain(), newest);
    const auto opset = context_.opsets.find(node.domain());
    if (opset == context_.opsets.end()) Fail({"the model imports no opset for it"});
    if (opset->second > newest) {
      Fail({"its opset is ", opset->second, ", but the newest that can be written is ", newest});
    }
    return FindOperator(node.domain(), node.op_type(), opset->second);
  }

  void Rewrite(NodeProto& node, int depth) {
    const Operator* op = Find(node);
    const FunctionProto* function = context_.inliner.Find(node);
    if (function != nullptr && (op == nullptr || op->support != Support::kPlain)) {
      for (NodeProto& step : context_.inliner.Instantiate(node, *function)) Add(step, depth + 1);
      return;
    }
    if (op == nullptr) Fail({"onnxruntime has no such operator in the model's opset"});
    if (node.op_type() == "Constant") return LiftConstant(node, graph_, scope_);
    const InputTypes inputs = TypesOfInputs(node, *op);
    AddDefaults(node, *op);
    LowerSubgraphs(node, *op, inputs, depth);
    if (NeedsExpansion(node, *op, inputs)) return AddExpansion(node, *op, inputs, depth);

    // onnxruntime's own schemas are looser than its kernels, so there a declared type wins.
    const bool is_certain = !node.domain().starts_with("com.microsoft");
    for (int i = 0; i < node.output_size(); ++i) {
      if (node.output(i).empty()) continue;
      scope_.Define(node.output(i), OutputType(node, *op, inputs, i), is_certain);
    }
    if (!node.name().empty() && !node_names_.insert(node.name()).second) {
      node.set_name(context_.names.Make(node.name()));
    }
    widener_.Add(std::move(node), *op);
  }

  InputTypes TypesOfInputs(const NodeProto& node, const Operator& op) {
    if ((node.input_size() > 0 && ParameterAt(op.inputs, node.input_size() - 1) == nullptr) ||
        (node.output_size() > 0 && ParameterAt(op.outputs, node.output_size() - 1) == nullptr)) {
      Fail({"it has more inputs or outputs than its operator takes"});
    }
    InputTypes types;
    for (const std::string& name : node.input()) {
      types.push_back(name.empty() ? nullptr : &scope_.Use(name));
    }
    return types;
  }

  void LowerSubgraphs(NodeProto& node, const Operator& op, const InputTypes& inputs, int depth) {
    for (AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.has_g()) continue;
      GraphLowering(context_, *attribute.mutable_g(), &scope_, depth + 1).Run([&](int index) {
        return SubgraphInputType(node, op, inputs, index);
      });
    }
  }

  void AddExpansion(const NodeProto& node, const Operator& op, const InputTypes& inputs,
                    int depth) {
    NodeList steps(context_.names, context_.opsets[node.domain()]);
    if (!Expand(node, inputs, steps)) {
      if (op.support == Support::kRemoved) Fail({"it was removed in opset ", op.since_version});
      Fail({"onnxruntime has no kernel for it in ", tensors::NameOf(ElementType(inputs, 0)),
            ", and expands it only in ONNX files"});
    }
    for (NodeProto& step : steps.nodes()) Add(step, depth + 1);
  }

  Context& context_;
  GraphProto& graph_;
  Scope scope_;
  Float16Widener widener_;
  bool is_subgraph_;
  int depth_;
  // onnxruntime refuses two nodes of one name.
  std::unordered_set<std::string> node_names_;
};

}  // namespace

void Lower(ModelProto& model) {
  if (!model.has_graph()) Fail({"the model has no graph"});
  if (model.training_info_size() != 0) Fail({"the .ort format cannot hold training_info"});
  Context context(model);
  GraphLowering(context, *model.mutable_graph(), nullptr, 0).Run([](int) { return TypeProto(); });
  if (context.lists_initializers) model.set_ir_version(4);
  // onnxruntime may put operators of its own in place of others as it loads the file.
  context.opsets.emplace("com.microsoft", 1);
  model.clear_functions();
  model.clear_opset_import();
  for (const auto& [domain, version] : context.opsets) {
    OperatorSetIdProto& opset = *model.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
