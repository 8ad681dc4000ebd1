#include <algorithm>
#include <map>

#include "onnxlight/passes/function_table.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/passes/splice.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

constexpr int kMaxCallDepth = 100;
// Each level of subgraphs is three of messages, and readers refuse a file that nests too deeply.
constexpr int kMaxGraphDepth = 12;

int DepthOf(const ir::Graph& graph) {
  return graph.parent() != nullptr ? DepthOf(*graph.parent()) + 1 : 0;
}

class Inliner {
 public:
  Inliner(ir::Model& model, size_t max_nodes)
      : model_(model), functions_(model), max_nodes_(max_nodes), nodes_left_(max_nodes) {}

  size_t Run() {
    if (ExpandedSize(model_.graph(), 0) > static_cast<double>(max_nodes_)) FailSize();
    std::vector<ir::Node*> pending;
    for (const ir::Graph* graph : model_.graph().graphs()) {
      pending.insert(pending.end(), graph->nodes().begin(), graph->nodes().end());
    }
    size_t inlined = 0;
    for (size_t i = 0; i < pending.size(); ++i) {
      ir::Node& call = *pending[i];
      ir::Function* function = call.is_removed() ? nullptr : functions_.Callee(call);
      if (function == nullptr || !CanInline(call, *function)) continue;
      for (ir::Node* node : Inline(call, *function)) pending.push_back(node);
      ++inlined;
    }
    return inlined;
  }

 private:
  struct Facts {
    double size = -1;  // With its calls expanded; negative while that is being counted.
    int graph_depth = 0;
    std::map<std::string, int64_t> opsets;  // Of the domains that it uses.
  };

  [[noreturn]] void FailSize() const {
    wire::Fail({"inlining the model's functions would make over ", max_nodes_, " nodes"});
  }

  // The nodes that the calls in a graph stand for. A double cannot wrap around.
  double ExpandedSize(ir::Graph& graph, int depth) {
    double size = 0;
    for (ir::Function* callee : functions_.Callees(graph)) {
      const auto [entry, is_new] = facts_.try_emplace(callee);
      Facts& facts = entry->second;
      if (is_new && depth == kMaxCallDepth) {
        wire::Fail({callee->Describe(), " is over ", kMaxCallDepth, " calls deep"});
      }
      if (is_new) facts.size = Survey(*callee, facts) + ExpandedSize(callee->body(), depth + 1);
      if (facts.size < 0) wire::Fail({callee->Describe(), " calls itself"});
      size += facts.size;
    }
    return size;
  }

  // Returns the number of its own nodes.
  static double Survey(ir::Function& function, Facts& facts) {
    size_t nodes = 0;
    for (const ir::Graph* graph : function.body().graphs()) {
      nodes += graph->node_count();
      facts.graph_depth = std::max(facts.graph_depth, DepthOf(*graph));
      for (const ir::Node* node : graph->nodes()) facts.opsets[node->domain()] = node->opset();
    }
    return static_cast<double>(nodes);
  }

  bool CanInline(const ir::Node& call, const ir::Function& function) const {
    const ir::Graph& body = function.body();
    const std::vector<ir::Value*> results = body.outputs();
    if (call.inputs().size() > body.inputs().size() || call.outputs().size() > results.size()) {
      wire::Fail({call.Describe(), " has more inputs or outputs than ", function.Describe()});
    }
    const Facts& facts = facts_.at(&function);
    if (facts.graph_depth > 0 && DepthOf(call.graph()) + facts.graph_depth > kMaxGraphDepth) {
      return false;
    }
    for (const auto& [domain, version] : facts.opsets) {
      const int64_t imported = model_.graph().opset(domain);
      if (imported != 0 && version != 0 && imported != version) return false;
    }
    // A skipped input cannot be returned, and a graph that is a default has no scope of its own.
    for (size_t i = 0; i < body.inputs().size(); ++i) {
      if (call.input(i) == nullptr && body.inputs()[i]->is_output()) return false;
    }
    return std::ranges::none_of(function.details().attribute_proto(), [](const auto& fallback) {
      return fallback.has_g() || !fallback.graphs().empty();
    });
  }

  static std::vector<ir::Node*> WithInnerNodes(std::vector<ir::Node*> nodes) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      for (const ir::Graph* graph : nodes[i]->subgraphs()) {
        nodes.insert(nodes.end(), graph->nodes().begin(), graph->nodes().end());
      }
    }
    return nodes;
  }

  static void BindAttributes(ir::Node& node, const ir::Node& call, const ir::Function& function) {
    std::vector<std::pair<std::string, std::string>> references;
    for (const ir::Attribute& attribute : node.attributes()) {
      if (!attribute.is_reference()) continue;
      references.emplace_back(attribute.name(), attribute.proto().ref_attr_name());
    }
    const auto& defaults = function.details().attribute_proto();
    for (const auto& [name, parameter] : references) {
      const ir::Attribute* given = call.attribute(parameter);
      const auto fallback = std::ranges::find(defaults, parameter, &AttributeProto::name);
      if (given == nullptr && fallback == defaults.end()) {
        node.RemoveAttribute(name);
        continue;
      }
      ir::Attribute bound = given != nullptr ? *given : ir::Attribute(*fallback);
      bound.set_name(name);
      node.SetAttribute(std::move(bound));
    }
  }

  // Returns the new nodes, with those of their subgraphs.
  std::vector<ir::Node*> Inline(ir::Node& call, const ir::Function& function) {
    const ir::Graph& body = function.body();
    for (const auto& [domain, version] : facts_.at(&function).opsets) {
      if (version != 0 && model_.graph().opset(domain) == 0) model_.SetOpset(domain, version);
    }
    ir::ValueMap values;
    for (size_t i = 0; i < body.inputs().size(); ++i) values[body.inputs()[i]] = call.input(i);
    const std::vector<ir::Node*> copies = splicer_.CopyBody(body, call, values);
    for (ir::Node* node : WithInnerNodes(copies)) BindAttributes(*node, call, function);
    Splicer::Finish(body, call, values);
    // Graphs that are passed as attributes can multiply too, which the estimate does not see.
    std::vector<ir::Node*> added = WithInnerNodes(copies);
    if (added.size() > nodes_left_) FailSize();
    nodes_left_ -= added.size();
    return added;
  }

  ir::Model& model_;
  FunctionTable functions_;
  size_t max_nodes_;
  size_t nodes_left_;
  std::map<const ir::Function*, Facts> facts_;
  Splicer splicer_;
};

}  // namespace

size_t InlineFunctions(ir::Model& model, size_t max_nodes) {
  if (model.functions().empty()) return 0;
  const size_t inlined = Inliner(model, max_nodes).Run();
  // For the Identity nodes that hand over outputs; from 16 on, they take any value but a map.
  if (inlined != 0 && model.graph().opset() == 0) model.SetOpset("", 16);
  RemoveUnusedFunctions(model);
  return inlined;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
