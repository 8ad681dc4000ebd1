// Turns names into operands, and nodes into steps.
#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "onnxlight/core/plan/constants.h"
#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/control_flow.h"
#include "onnxlight/core/plan/planner.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// The names of one graph, or of one call of a function.
struct Scope {
  const Operand* Find(std::string_view name) const {
    const auto found = names.find(name);
    if (found != names.end()) return &found->second;
    return outer != nullptr ? outer->Find(name) : nullptr;
  }

  const Scope* outer = nullptr;
  const FunctionProto* function = nullptr;
  const Call* call = nullptr;
  int depth = 0;
  absl::flat_hash_map<std::string_view, Operand> names{};
  const ops::NodeList* nodes = nullptr;
  // Filled only once a name turns out to be defined twice.
  absl::flat_hash_map<std::string_view, std::vector<const NodeProto*>> producers{};
};

// True for an operator that the table lacks.
bool FitsFirstVersion(const NodeProto& node) {
  const ops::Operator* first = ops::FindOperator(node.domain(), node.op_type(), 1);
  if (first == nullptr) return ops::FindOperator(node.domain(), node.op_type()) == nullptr;
  return std::ranges::all_of(node.attribute(), [&](const AttributeProto& attribute) {
    return first->Attribute(attribute.name()) != nullptr;
  });
}

class Layout {
 public:
  Layout(Plan& plan, const RuntimeContext& rt)
      : plan_(plan), model_(plan.model()), rt_(rt), functions_(model_), constants_(plan) {}

  void AddMain(const std::vector<Port>& inputs) {
    functions_.Expand(model_.graph().node());  // Refuses what is past a limit, before any work.
    Scope scope;
    AddInitializers(model_.graph(), scope);
    for (const Port& input : inputs) {
      const Operand* initializer = scope.Find(input.name);
      Constant* fallback = initializer != nullptr ? initializer->constant : nullptr;
      if (fallback != nullptr) ++fallback->readers;
      plan_.defaults.push_back(fallback);
      AddInput(input.name, scope, plan_.main);
    }
    AddBody(model_.graph(), scope, plan_.main);
  }

 private:
  void AddInitializers(const GraphProto& graph, Scope& scope) {
    const auto add = [&](const std::string& name, Constant& constant) {
      const bool is_new = scope.names.insert_or_assign(name, Operand{&constant}).second;
      if (!is_new && !name.empty()) WarnOfTwoDefinitions(name);
    };
    scope.names.reserve(graph.node_size() + graph.initializer_size() + graph.input_size());
    // The body of a function is read again for each call.
    const bool has_no_other_use = plan_.rewritten != nullptr && scope.call == nullptr;
    for (const TensorProto& tensor : graph.initializer()) {
      add(tensor.name(), constants_.For(tensor, has_no_other_use));
    }
    for (const auto& sparse : graph.sparse_initializer()) {
      add(sparse.values().name(), plan_.constants.emplace_back(Constant{.sparse = &sparse}));
    }
  }

  void AddInput(const std::string& name, Scope& scope, Block& block) {
    Operand& operand = scope.names[name];
    if (operand.slot != kNoSlot) {
      wire::Fail(wire::kBadModel, {"input ", utils::Quoted(name), " is defined twice"});
    }
    operand = {.slot = plan_.slot_count++};
    block.inputs.push_back(operand.slot);
  }

  void AddBody(const GraphProto& graph, Scope& scope, Block& block) {
    block.graph = &graph;
    scope.nodes = &graph.node();
    block.steps.reserve(graph.node_size());
    for (const NodeProto* node : ops::SortedNodes(graph.node())) AddNode(*node, scope, block);
    for (const ValueInfoProto& output : graph.output()) {
      const Operand* operand = scope.Find(output.name());
      if (operand == nullptr || !operand->exists()) {
        wire::Fail(wire::kBadModel, {"nothing defines output ", utils::Quoted(output.name()),
                                     " of graph ", utils::Quoted(graph.name())});
      }
      block.outputs.push_back(*operand);
    }
  }

  std::unique_ptr<Block> MakeSubgraph(const GraphProto& graph, const Scope& outer) {
    auto block = std::make_unique<Block>();
    Scope scope{&outer, outer.function, outer.call, outer.depth + 1};
    AddInitializers(graph, scope);
    for (const ValueInfoProto& input : graph.input()) {
      // Before IR version 4, each initializer had to be listed as an input too.
      const auto initializer = scope.names.find(input.name());
      if (initializer != scope.names.end() && initializer->second.constant != nullptr) continue;
      AddInput(input.name(), scope, *block);
    }
    AddBody(graph, scope, *block);
    return block;
  }

  static Operand Read(const NodeProto& node, const std::string& name, const Scope& scope) {
    if (name.empty()) return {};
    const Operand* operand = scope.Find(name);
    if (operand == nullptr)
      Refuse(node, scope, {"nothing defines its input ", utils::Quoted(name)});
    return *operand;
  }

  void Define(const NodeProto& node, const std::string& name, Operand operand, Scope& scope) {
    const auto [entry, is_new] = scope.names.emplace(name, operand);
    if (is_new) return;
    // onnxruntime takes a Constant node for one more initializer.
    if (!IsConstantNode(node) || (entry->second.constant == nullptr && !IsRepeated(node, scope))) {
      Refuse(node, scope, {"its output ", utils::Quoted(name), " is defined twice"});
    }
    WarnOfTwoDefinitions(name);
    entry->second = operand;
  }

  // Whether all nodes of the scope that have the Constant's output are the same Constant.
  static bool IsRepeated(const NodeProto& constant, Scope& scope) {
    if (scope.producers.empty()) {
      for (const NodeProto& node : *scope.nodes) {
        for (const std::string& output : node.output()) scope.producers[output].push_back(&node);
      }
    }
    const std::vector<const NodeProto*>& nodes = scope.producers[constant.output(0)];
    const NodeProto& first = *nodes[0];
    return nodes.size() > 1 && IsConstantNode(first) && first.attribute() == constant.attribute();
  }

  void WarnOfTwoDefinitions(const std::string& name) {
    plan_.journal.warnings.Add("the constant " + utils::Quoted(name) +
                               " is defined twice; the later one counts, as in onnxruntime");
  }

  [[noreturn]] static void Refuse(const NodeProto& node, const Scope& scope,
                                  std::initializer_list<wire::Piece> cause) {
    wire::Fail(wire::kBadModel, {DescribeNode(node, 0, scope.call), ": ", wire::Concat(cause)});
  }

  void AddNode(const NodeProto& node, Scope& scope, Block& block) {
    // Graphs that are passed as attributes can nest and multiply too, which Expand does not see.
    if (scope.depth > ops::kDeepestNesting) {
      wire::Fail(wire::kUnsupported,
                 {DescribeNode(node), ": it is nested more than ", ops::kDeepestNesting, " deep"});
    }
    if (scope.call != nullptr && ++inlined_nodes_ > ops::kMostInlinedNodes) ops::FailExpansion();
    if (const FunctionProto* function = functions_.Callee(node)) {
      return Inline(node, *function, scope, block);
    }
    // As a step, it would be loaded anew for each call.
    if (const TensorProto* weight = scope.call != nullptr ? WeightOfConstant(node) : nullptr) {
      return Define(node, node.output(0), {&constants_.For(*weight, false)}, scope);
    }
    Step& step = block.steps.emplace_back();
    step.node = &node;
    step.call = scope.call;
    step.opset = OpsetOf(node, scope);
    for (const std::string& name : node.input()) step.inputs.push_back(Read(node, name, scope));
    step.op = OperatorOf(node);
    if (step.op == kControlFlow) {
      ops::ForEachSubgraph(node, [&](const GraphProto& graph) {
        step.blocks.push_back(MakeSubgraph(graph, scope));
      });
    } else {
      ops::ForEachSubgraph(node, [&](const GraphProto& graph) {
        ops::ForEachFreeName(graph, [&](const std::string& name) {
          const Operand* operand = scope.Find(name);
          if (operand != nullptr && operand->exists()) step.captures.emplace_back(name, *operand);
        });
      });
    }
    for (const std::string& name : node.output()) {
      step.outputs.push_back(name.empty() ? kNoSlot : plan_.slot_count++);
      if (!name.empty()) Define(node, name, {.slot = step.outputs.back()}, scope);
    }
  }

  void Inline(const NodeProto& node, const FunctionProto& function, Scope& caller, Block& block) {
    if (node.input_size() > function.input_size() || node.output_size() > function.output_size()) {
      Refuse(node, caller,
             {"its function has only ", function.input_size(), " inputs and ",
              function.output_size(), " outputs"});
    }
    plan_.calls.push_back({&node, caller.call});
    Scope scope{nullptr, &function, &plan_.calls.back(), caller.depth + 1};
    scope.nodes = &function.node();
    for (int index = 0; index < function.input_size(); ++index) {
      scope.names[function.input(index)] =
          index < node.input_size() ? Read(node, node.input(index), caller) : Operand{};
    }
    for (const NodeProto* inner : ops::SortedNodes(function.node())) {
      if (ops::HasAttributeReferences(*inner)) {
        ops::BindAttributes(plan_.bound_nodes.emplace_back(*inner), node, function);
        inner = &plan_.bound_nodes.back();
      }
      AddNode(*inner, scope, block);
    }
    for (int index = 0; index < node.output_size(); ++index) {
      if (node.output(index).empty()) continue;
      const Operand* result = scope.Find(function.output(index));
      if (result == nullptr || !result->exists()) {
        Refuse(node, caller,
               {"its function never defines ", utils::Quoted(function.output(index))});
      }
      Define(node, node.output(index), *result, caller);
    }
  }

  int OpsetOf(const NodeProto& node, const Scope& scope) {
    const std::string_view domain = DomainName(node.domain());
    int64_t version = 0;
    if (scope.function != nullptr) {
      version = ops::ImportedOpset(scope.function->opset_import(), domain);
    }
    if (version == 0) version = ops::ImportedOpset(model_.opset_import(), domain);
    if (version != 0) return static_cast<int>(std::min<int64_t>(version, INT32_MAX));
    // Imports came with IR version 3. A bare graph has no version, and follows the context.
    if (model_.ir_version() == 0) return rt_.state().DefaultOpset(domain);
    if (model_.ir_version() < 3) return 1;
    if (domain != kDefaultOnnxDomain) return FitsFirstVersion(node) ? 1 : ops::NewestOpset(domain);
    if (model_.opset_import().empty()) return 0;
    // Converters of classical models import only their own domain.
    plan_.journal.warnings.Add(
        "the model imports no version of \"ai.onnx\"; the newest serves, as in onnxruntime");
    return ops::NewestOpset();
  }

  int32_t OperatorOf(const NodeProto& node) {
    const auto [entry, is_new] = ops_.try_emplace({DomainName(node.domain()), node.op_type()},
                                                  static_cast<int32_t>(plan_.ops.size()));
    if (!is_new) return entry->second;
    if (IsControlFlow(node)) return entry->second = kControlFlow;
    plan_.ops.push_back({KernelKey(node.domain(), node.op_type())});
    return entry->second;
  }

  Plan& plan_;
  const ModelProto& model_;
  const RuntimeContext& rt_;
  ops::FunctionTable functions_;
  ConstantTable constants_;
  int64_t inlined_nodes_ = 0;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, int32_t> ops_;
};

}  // namespace

std::string DescribeNode(const NodeProto& node, int opset, const Call* call) {
  const std::string text = ops::Describe(node, opset);
  return call != nullptr ? text + " in " + DescribeNode(*call->node, 0, call->caller) : text;
}

void LayOutSteps(Plan& plan, const std::vector<Port>& inputs, const RuntimeContext& rt) {
  Layout(plan, rt).AddMain(inputs);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
