#include "onnxlight/analysis/check/types.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "onnxlight/analysis/check/onnx_gaps.h"
#include "onnxlight/analysis/check/operators.h"
#include "onnxlight/analysis/check/signature.h"
#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/decoder.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

const ops::Operator* OperatorOf(const ir::Node& node) {
  return ops::FindOperator(node.domain(), node.op_type(), node.opset());
}

Breach BreachOf(ShapeFault::Kind kind) {
  switch (kind) {
    case ShapeFault::kInconsistent:
    case ShapeFault::kDeclaredType:
      return Breach::kFatal;
    case ShapeFault::kCannotRun:
      return Breach::kUnchecked;
    case ShapeFault::kTolerated:
    case ShapeFault::kDeclaredShape:
      return Breach::kTolerated;
    default:
      return Breach::kNotice;
  }
}

// A call may leave out an input that a node of the function cannot do without.
void RejectUnboundInputs(RuleContext& c) {
  for (size_t index = 0; index < c.input_count(); ++index) {
    if (c.HasInput(index) || c.node().input(index) == nullptr) continue;
    const ops::Operator* op = OperatorOf(c.node());
    const ops::Parameter* parameter = op != nullptr ? op->Input(index) : nullptr;
    if (parameter == nullptr || parameter->is_optional) continue;
    return c.Reject({"the call leaves out ", utils::Quoted(c.node().input(index)->name()),
                     ", which is not optional here"});
  }
}

// Where the nodes of a model stand.
class Locator {
 public:
  Locator(const ir::Model& model, const ops::CallGraph& calls) : model_(model), calls_(calls) {}

  // In the words of the structural check.
  std::string Describe(const ir::Node& node) {
    return Describe(node.graph()) + ", " +
           NodePlace(PositionOf(node).index, node.name(), node.op_type());
  }

  std::string Describe(const ir::Graph& graph) {
    if (const ir::Node* owner = graph.owner()) {
      const auto holder =
          std::ranges::find_if(owner->attributes(), [&](const ir::Attribute& attribute) {
            return std::ranges::count(attribute.graphs(), &graph) != 0;
          });
      const bool is_held = holder != owner->attributes().end();
      return Describe(*owner) + (is_held ? ", " + utils::Quoted(holder->name()) : "");
    }
    for (const ir::Function* function : model_.functions()) {
      if (&function->body() == &graph) return FunctionPlace(function->details());
    }
    return GraphPlace(graph.name());
  }

  // Past an operator that it does not know, ONNX drops the faults of inference in that graph.
  bool IsMutedInOnnx(const ir::Node& node) {
    const ir::Node* owner = node.graph().owner();
    return PositionOf(node).is_muted || (owner != nullptr && IsMutedInOnnx(*owner));
  }

 private:
  struct Position {
    size_t index = 0;
    bool is_muted = false;
  };

  // A graph is indexed at its first fault.
  Position PositionOf(const ir::Node& wanted) {
    if (const auto found = positions_.find(&wanted); found != positions_.end())
      return found->second;
    Position next;
    for (const ir::Node* node : wanted.graph().nodes()) {
      const ops::Operator* op = OperatorOf(*node);
      const bool is_standard = op != nullptr && IsSeenByOnnx(*op);
      if (!is_standard && calls_.Find(*node) == ops::CallGraph::kNone) next.is_muted = true;
      positions_[node] = next;
      ++next.index;
    }
    return positions_[&wanted];
  }

  const ir::Model& model_;
  const ops::CallGraph& calls_;
  std::unordered_map<const ir::Node*, Position> positions_;
};

class TypeChecker {
 public:
  TypeChecker(const ir::Model& model, const ops::CallGraph& calls, Findings& findings)
      : model_(model), calls_(calls), findings_(findings), locator_(model, calls) {}

  // With what ONNX knows: the declarations, and the values of constants.
  void LikeOnnx() {
    InferenceOptions options = InferenceOptions::LikeOnnx();
    options.observer = [this](const ir::Node& node, std::span<const Type* const> inputs,
                              std::span<const Type> outputs) {
      Constraints(node, inputs, outputs);
    };
    options.after_rule = [](RuleContext& c) {
      RejectUnboundInputs(c);
      AdjustToOnnx(c);
    };
    const Shapes shapes(model_, std::move(options));
    for (const ShapeFault& fault : shapes.faults()) {
      // It may rest on a stale declaration. The second pass finds it if it does not.
      if (fault.kind == ShapeFault::kCannotRun) continue;
      const auto is_muted = [this](const ir::Node* node) { return locator_.IsMutedInOnnx(*node); };
      bool is_unseen = std::ranges::any_of(fault.calls, is_muted);
      if (fault.node != nullptr) {
        const bool is_of_rule = fault.value == nullptr;
        is_unseen =
            is_unseen || is_muted(fault.node) || (is_of_rule && IsSkippedByOnnx(*fault.node));
      }
      Report(fault, is_unseen);
    }
  }

  // With the shapes that the graph computes, too.
  void BeyondOnnx() {
    const Shapes shapes(model_);
    for (const ShapeFault& fault : shapes.faults()) Report(fault, true);
  }

 private:
  void Constraints(const ir::Node& node, std::span<const Type* const> inputs,
                   std::span<const Type> outputs) {
    const ops::Operator* op = OperatorOf(node);
    if (op == nullptr || calls_.Find(node) != ops::CallGraph::kNone) return;
    Breach breach =
        IsNewerThanOurs(node.domain(), node.opset()) ? Breach::kTolerated : Breach::kFatal;
    std::string fault = FindTypeFault(*op, inputs, outputs);
    if (fault.empty()) {
      fault = FindSparseInput(node);
      breach = Breach::kTolerated;
    }
    if (!IsSeenByOnnx(*op)) breach = UnseenByOnnx(breach);
    if (!fault.empty() && IsNews(&node, nullptr, breach)) Add(breach, &node, {}, fault);
  }

  // Runtimes make it dense. To ONNX it stays sparse, which none of its operators takes.
  static std::string FindSparseInput(const ir::Node& node) {
    for (const ir::Value* input : node.inputs()) {
      if (input == nullptr || input->sparse_initializer() == nullptr || input->type() != nullptr)
        continue;
      return "input " + utils::Quoted(input->name()) + " is sparse, but must be a dense tensor";
    }
    return "";
  }

  void Report(const ShapeFault& fault, bool is_unseen_by_onnx) {
    Breach breach = BreachOf(fault.kind);
    if (is_unseen_by_onnx) breach = UnseenByOnnx(breach);
    // Exporters leave branches that cannot run with the shapes at hand, and are never taken.
    if (breach == Breach::kUnchecked && fault.is_conditional) breach = Breach::kNotice;
    if (!IsNews(fault.node, fault.value, breach)) return;
    Add(breach, fault.node, fault.calls, fault.message);
  }

  // One fault of a node mostly causes the others, so another counts only if it may change a
  // verdict.
  bool IsNews(const ir::Node* node, const ir::Value* value, Breach breach) {
    std::set<Breach>& earlier = reported_[{node, value}];
    if (earlier.contains(Breach::kFatal) || (breach == Breach::kNotice && !earlier.empty())) {
      return false;
    }
    return earlier.insert(breach).second;
  }

  void Add(Breach breach, const ir::Node* node, std::span<const ir::Node* const> calls,
           const std::string& message) {
    std::string place;
    if (findings_.WouldList(breach)) {
      place = node != nullptr ? locator_.Describe(*node) : locator_.Describe(model_.graph());
      if (!calls.empty()) place += ", under " + locator_.Describe(*calls.front());
    }
    findings_.Add(breach, Place(std::move(place)), {message});
  }

  const ir::Model& model_;
  const ops::CallGraph& calls_;
  Findings& findings_;
  Locator locator_;
  std::map<std::pair<const ir::Node*, const ir::Value*>, std::set<Breach>> reported_;
};

}  // namespace

void CheckTypes(const ModelProto& model, const ops::CallGraph& calls, Findings& findings) {
  try {
    const ir::Model decoded = ir::decode_model(model);
    TypeChecker checker(decoded, calls, findings);
    checker.LikeOnnx();
    if (!findings.has_fatal()) checker.BeyondOnnx();
  } catch (const std::runtime_error& error) {
    // Such as a cycle. Whatever ONNX minds about it has been reported with the structure.
    findings.Add(Breach::kUnchecked, Place("model"), {error.what()});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
