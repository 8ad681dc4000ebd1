#include "onnxlight/ops/functions.h"

#include <algorithm>

#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

std::string Describe(const FunctionProto& function) {
  const std::string domain = function.domain().empty() ? "" : function.domain() + "::";
  return "function " + utils::Quoted(domain + function.name());
}

void FailExpansion(int64_t limit) {
  wire::Fail(wire::kUnsupported, {"the model's functions expand to more than ", limit, " nodes"});
}

void CallGraph::Define(const FunctionProto& head, utils::FunctionRef<bool(int)> equals_earlier) {
  const Key key(NormalDomain(head.domain()), head.name(), head.overload());
  const auto [entry, is_new] = numbers_.emplace(key, static_cast<int>(heads_.size()));
  if (!is_new && !equals_earlier(entry->second)) {
    wire::Fail(wire::kBadModel, {Describe(head), " is defined twice, in different ways"});
  }
  heads_.push_back(&head);
}

int CallGraph::Find(std::string_view domain, std::string_view op_type,
                    std::string_view overload) const {
  const auto found = numbers_.find({NormalDomain(domain), op_type, overload});
  return found != numbers_.end() ? found->second : kNone;
}

// Follows the calls, and visits each function once.
class CallGraph::Meter {
 public:
  Meter(const CallGraph& graph, Walk walk, int64_t max_nodes)
      : graph_(graph),
        walk_(walk),
        // So that no sum overflows.
        max_nodes_(std::min(max_nodes, INT64_MAX / 4)),
        known_(graph.heads_.size()) {}

  // `level` counts the calls and subgraphs around the body.
  Expansion Measure(int body, int level) {
    Expansion total;
    walk_(body, [&](int callee, int depth) {
      Expansion part = {body == kNone ? 0 : 1, depth};
      if (callee != kNone) {
        const Expansion inner = OfCall(callee, level + depth + 1);
        part = {part.nodes + inner.nodes, depth + 1 + inner.depth};
      }
      total.nodes += part.nodes;
      total.depth = std::max(total.depth, part.depth);
      if (total.nodes > max_nodes_) FailExpansion(max_nodes_);
    });
    return total;
  }

 private:
  enum State : uint8_t { kUnseen, kOpen, kMeasured };
  struct Known {
    State state = kUnseen;
    Expansion expansion;
  };

  Expansion OfCall(int function, int level) {
    Known& known = known_[function];
    if (known.state == kOpen) {
      wire::Fail(wire::kBadModel, {Describe(*graph_.heads_[function]), " is recursive"});
    }
    if (known.state == kUnseen && level <= kDeepestNesting) {
      known.state = kOpen;
      known = {kMeasured, Measure(function, level)};
    }
    if (level + known.expansion.depth > kDeepestNesting) {
      wire::Fail(wire::kUnsupported, {Describe(*graph_.heads_[function]), " is nested more than ",
                                      kDeepestNesting, " deep"});
    }
    return known.expansion;
  }

  const CallGraph& graph_;
  Walk walk_;
  int64_t max_nodes_;
  std::vector<Known> known_;
};

Expansion CallGraph::Expand(Walk walk, int64_t max_nodes) const {
  return heads_.empty() ? Expansion() : Meter(*this, walk, max_nodes).Measure(kNone, 0);
}

FunctionTable::FunctionTable(const ModelProto& model) : functions_(model.functions()) {
  for (const FunctionProto& function : functions_) {
    calls_.Define(function, [&](int earlier) { return functions_.Get(earlier) == function; });
  }
}

const FunctionProto* FunctionTable::Callee(const NodeProto& node) const {
  const int number = calls_.Find(node);
  return number != CallGraph::kNone ? &functions_.Get(number) : nullptr;
}

Expansion FunctionTable::Expand(const NodeList& nodes) const {
  return calls_.Expand([&](int body, CallGraph::Visit visit) {
    ForEachNode(body == CallGraph::kNone ? nodes : functions_.Get(body).node(),
                [&](const NodeProto& node, int depth) { visit(calls_.Find(node), depth); });
  });
}

bool HasAttributeReferences(const NodeProto& node) {
  bool found = std::ranges::any_of(node.attribute(), [](const AttributeProto& attribute) {
    return !attribute.ref_attr_name().empty();
  });
  ForEachSubgraph(node, [&](const GraphProto& graph) {
    found = found || std::ranges::any_of(graph.node(), HasAttributeReferences);
  });
  return found;
}

void BindAttributes(NodeProto& node, const NodeProto& call, const FunctionProto& function) {
  const auto bind_graph = [&](GraphProto& graph) {
    for (NodeProto& inner : *graph.mutable_node()) BindAttributes(inner, call, function);
  };
  for (int index = node.attribute_size(); index-- > 0;) {
    AttributeProto& attribute = *node.mutable_attribute(index);
    if (attribute.ref_attr_name().empty()) {
      if (attribute.has_g()) bind_graph(*attribute.mutable_g());
      for (GraphProto& graph : *attribute.mutable_graphs()) bind_graph(graph);
      continue;
    }
    const AttributeProto* given = FindAttribute(call.attribute(), attribute.ref_attr_name());
    if (given == nullptr) {
      given = FindAttribute(function.attribute_proto(), attribute.ref_attr_name());
    }
    if (given == nullptr) {
      node.mutable_attribute()->DeleteSubrange(index, 1);
      continue;
    }
    const std::string name = attribute.name();
    attribute = *given;
    attribute.set_name(name);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
