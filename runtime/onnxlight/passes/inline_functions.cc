#include <algorithm>
#include <map>

#include "onnxlight/ops/attributes.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/passes/splice.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

// Each level of subgraphs is three of messages, and readers refuse a file that nests too deeply.
constexpr int kDeepestWrittenGraph = 12;

using NodeOpsets = std::unordered_map<const ir::Node*, int64_t>;

int DepthOf(const ir::Graph& graph) {
  return graph.parent() != nullptr ? DepthOf(*graph.parent()) + 1 : 0;
}

std::vector<ir::Node*> WithInnerNodes(std::vector<ir::Node*> nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const ir::Graph* graph : nodes[i]->subgraphs()) {
      nodes.insert(nodes.end(), graph->nodes().begin(), graph->nodes().end());
    }
  }
  return nodes;
}

void BindAttributes(ir::Node& node, const ir::Node& call, const ir::Function& function) {
  std::vector<std::pair<std::string, std::string>> references;
  for (const ir::Attribute& attribute : node.attributes()) {
    if (!attribute.is_reference()) continue;
    references.emplace_back(attribute.name(), attribute.proto().ref_attr_name());
  }
  for (const auto& [name, parameter] : references) {
    const ir::Attribute* given = call.attribute(parameter);
    const auto* fallback = ops::FindAttribute(function.details().attribute_proto(), parameter);
    if (given == nullptr && fallback == nullptr) {
      node.RemoveAttribute(name);
      continue;
    }
    ir::Attribute bound = given != nullptr ? *given : ir::Attribute(*fallback);
    bound.set_name(name);
    node.SetAttribute(std::move(bound));
  }
}

class Inliner {
 public:
  // With `other_opsets`, no call stays.
  Inliner(ir::Model& model, size_t max_nodes, NodeOpsets* other_opsets)
      : model_(model),
        functions_(model),
        max_nodes_(static_cast<int64_t>(std::min<uint64_t>(max_nodes, INT64_MAX))),
        other_opsets_(other_opsets) {}

  size_t Run() {
    functions_.Expand(model_.graph(),
                      max_nodes_);  // Refuses what is past a limit, before any edit.
    const ir::NodeRange nodes = model_.graph().nodes();
    std::vector<ir::Node*> pending = WithInnerNodes({nodes.begin(), nodes.end()});
    size_t inlined = 0;
    for (size_t i = 0; i < pending.size(); ++i) {
      ir::Node& call = *pending[i];
      ir::Function* function = call.is_removed() ? nullptr : functions_.Callee(call);
      if (function == nullptr) continue;
      if (const char* obstacle = ObstacleTo(call, *function)) {
        if (other_opsets_ == nullptr) continue;
        wire::Fail(wire::kUnsupported, {call.Describe(), " cannot be inlined: ", obstacle});
      }
      for (ir::Node* node : Inline(call, *function)) pending.push_back(node);
      ++inlined;
    }
    // For the Identity nodes that hand over outputs; from 16 on, they take any value but a map.
    if (inlined != 0 && model_.graph().opset() == 0) model_.SetOpset("", 16);
    return inlined;
  }

 private:
  struct Survey {
    int graph_depth = 0;
    std::map<std::string, int64_t> opsets;  // Of the domains that it uses.
    bool keeps_meaning = true;              // At the model's opsets.
  };

  const Survey& SurveyOf(ir::Function& function) {
    const auto [entry, is_new] = surveys_.try_emplace(&function);
    Survey& survey = entry->second;
    if (!is_new) return survey;
    for (const ir::Graph* graph : function.body().graphs()) {
      survey.graph_depth = std::max(survey.graph_depth, DepthOf(*graph));
      for (const ir::Node* node : graph->nodes()) {
        survey.opsets[node->domain()] = node->opset();
        if (!KeepsMeaning(*node)) survey.keeps_meaning = false;
      }
    }
    return survey;
  }

  bool KeepsMeaning(const ir::Node& node) const {
    const int64_t opset = model_.graph().opset(node.domain());
    if (opset == 0 || node.opset() == 0 || opset == node.opset()) return true;
    if (functions_.Callee(node) != nullptr) return true;
    const ops::Operator* op = functions_.OperatorOf(node);
    if (op == nullptr) return false;
    if (op == ops::FindOperator(node.domain(), node.op_type(), opset)) return true;
    // Types and referenced attributes are not known yet, and an older version may refuse them.
    return opset > node.opset() && ir::OpsetConflict(node, opset).empty() &&
           std::ranges::none_of(node.attributes(), &ir::Attribute::is_reference);
  }

  // Null if the call can be inlined.
  const char* ObstacleTo(const ir::Node& call, ir::Function& function) {
    const ir::Graph& body = function.body();
    if (call.inputs().size() > body.inputs().size() ||
        call.outputs().size() > body.outputs().size()) {
      wire::Fail(wire::kBadModel,
                 {call.Describe(), " has more inputs or outputs than ", function.Describe()});
    }
    for (size_t i = 0; i < body.inputs().size(); ++i) {
      if (call.input(i) == nullptr && body.inputs()[i]->is_output()) {
        return "its function returns an input that it skips";
      }
    }
    for (const AttributeProto& fallback : function.details().attribute_proto()) {
      const bool is_graph = fallback.has_g() || !fallback.graphs().empty();
      if (is_graph && call.attribute(fallback.name()) == nullptr) {
        return "a graph that is the default of an attribute has no scope of its own";
      }
    }
    const Survey& survey = SurveyOf(function);
    const int deepest = other_opsets_ != nullptr ? ops::kDeepestNesting : kDeepestWrittenGraph;
    if (survey.graph_depth > 0 && DepthOf(call.graph()) + survey.graph_depth > deepest) {
      return "its subgraphs would nest too deeply";
    }
    return survey.keeps_meaning || other_opsets_ != nullptr ? nullptr : "it needs another opset";
  }

  // Returns the new nodes, with those of their subgraphs.
  std::vector<ir::Node*> Inline(ir::Node& call, ir::Function& function) {
    const ir::Graph& body = function.body();
    for (const auto& [domain, version] : SurveyOf(function).opsets) {
      if (version == 0 || model_.graph().opset(domain) != 0) continue;
      model_.SetOpset(domain, version);
      // The others were held against a model without it.
      std::erase_if(surveys_, [&](const auto& entry) { return entry.first != &function; });
    }
    ir::ValueMap values;
    for (size_t i = 0; i < body.inputs().size(); ++i) values[body.inputs()[i]] = call.input(i);
    const std::vector<ir::Node*> copies = splicer_.CopyBody(body, call, values);
    for (ir::Node* node : WithInnerNodes(copies)) {
      const int64_t opset = body.opset(node->domain());
      if (other_opsets_ != nullptr && opset != 0 && opset != node->opset()) {
        other_opsets_->emplace(node, opset);
      }
      BindAttributes(*node, call, function);
    }
    Splicer::Finish(body, call, values);
    // Graphs that are passed as attributes can multiply too, which Expand does not see.
    std::vector<ir::Node*> added = WithInnerNodes(copies);
    added_nodes_ += std::ssize(added);
    if (added_nodes_ > max_nodes_) ops::FailExpansion(max_nodes_);
    return added;
  }

  ir::Model& model_;
  ir::FunctionTable functions_;
  int64_t max_nodes_;
  NodeOpsets* other_opsets_;
  int64_t added_nodes_ = 0;
  std::map<const ir::Function*, Survey> surveys_;
  Splicer splicer_;
};

}  // namespace

size_t InlineFunctions(ir::Model& model, size_t max_nodes) {
  if (model.functions().empty()) return 0;
  const size_t inlined = Inliner(model, max_nodes, nullptr).Run();
  RemoveUnusedFunctions(model);
  return inlined;
}

NodeOpsets InlineAllFunctions(ir::Model& model) {
  NodeOpsets other_opsets;
  if (model.functions().empty()) return other_opsets;
  Inliner(model, ops::kMostInlinedNodes, &other_opsets).Run();
  RemoveUnusedFunctions(model);
  std::erase_if(other_opsets, [](const auto& entry) { return entry.first->is_removed(); });
  return other_opsets;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
