// Walks a model, and gives each node to its rule. Internal.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include <optional>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "onnxlight/analysis/shapes/engine/declarations.h"
#include "onnxlight/analysis/shapes/engine/registry.h"
#include "onnxlight/analysis/shapes/rule.h"
#include "onnxlight/ir/functions.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Gives a variable another value until the end of a scope, which a failing rule may cut short.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

// How RuleContext::Fail ends a rule, once it has recorded the fault.
struct RuleEnded {};

// Drops the sizes that hold an anonymous symbol newer than `mark`. Such a symbol of a body stands
// for another size in each iteration or call.
Type WithoutSymbolsAfter(uint64_t mark, Type type);

class Engine {
 public:
  // A call of a function that is being inferred.
  struct Call {
    const ir::Node* node;
    const ir::Function* function;
    const Call* caller;   // Where the call's own attributes are resolved.
    const Call* running;  // The same, unless the call is in a graph that came as an attribute.
  };
  // An attribute with its references resolved.
  struct Argument {
    const AttributeProto* proto = nullptr;
    const ir::Graph* graph = nullptr;
    const Call* call = nullptr;  // In which the graph stands.
  };

  Engine(const ir::Model& model, InferenceOptions options);

  const InferenceOptions& options() const { return options_; }
  const std::vector<ShapeFault>& faults() const { return faults_; }
  const Type& TypeOf(const ir::Value* value) const;
  void InferNode(const ir::Node& node);

  // For RuleContext.
  Argument Resolve(const ir::Node& node, std::string_view name) const {
    return Resolve(node, name, call_);
  }
  std::vector<Type> InferSubgraph(RuleContext& c, const Argument& body, std::vector<Type> inputs);
  void Report(const RuleContext& c, ShapeFault::Kind kind, Wording message);

 private:
  friend class Iteration;

  struct Slot {
    Type type;
    bool is_absent = false;  // An input that the call of a function leaves out.

    bool operator==(const Slot& other) const = default;
  };
  struct CallResult {
    const ir::Function* function;
    std::vector<Slot> inputs;
    std::vector<std::pair<std::string, const AttributeProto*>> attributes;
    std::vector<Type> outputs;
  };
  static constexpr size_t kFaultKinds = ShapeFault::kLimit + 1;

  void InferMainGraph();
  void InferInitializers(const ir::Graph& graph);
  std::vector<Type> InferNodes(const ir::Graph& graph);
  int64_t OpsetOf(const ir::Node& node) const;
  // Returns whether something is known of the operator's shapes.
  bool ApplyRule(RuleContext& c);
  void InferRemainingSubgraphs(RuleContext& c);
  bool MayNest(RuleContext& c);
  bool has_work_left() const { return nested_nodes_ < ops::kMostInlinedNodes; }

  // Compares with the value's declaration, takes from it what `trust` allows, and stores the type.
  void Define(const ir::Node* node, const ir::Value& value, Type& type, Trust trust);
  Trust TrustIn(bool has_rule) const;
  void NameUnknownSizes(Type& type);
  // Null if the fault is not to be recorded.
  ShapeFault* NewFault(ShapeFault::Kind kind, const ir::Node* node, const ir::Value* value);

  // In calls.cc.
  static Argument Resolve(const ir::Node& node, std::string_view name, const Call* call);
  void InferCall(RuleContext& c, const ir::Function& function);
  std::vector<Type> InferBody(const CallResult& arguments, const ir::Node& node);

  const ir::Graph& main_graph_;
  const int64_t ir_version_;
  const InferenceOptions options_;
  std::optional<ir::FunctionTable> functions_;
  RuleCache rules_;
  DeclarationReader declarations_;
  absl::node_hash_map<const ir::Value*, Slot> slots_;
  std::unordered_multimap<size_t, CallResult> call_results_;  // By a hash of the arguments.
  uint64_t newest_symbol_ = 0;

  const Call* call_ = nullptr;     // Whose attributes the node at hand refers to.
  const Call* running_ = nullptr;  // The innermost.
  int depth_ = 0;                  // Of calls and subgraphs.
  int loop_depth_ = 0;
  int64_t nested_nodes_ = 0;
  bool is_conditional_ = false;
  bool is_dead_ = false;  // In a branch that is never taken.

  std::vector<ShapeFault> faults_;
  size_t fault_counts_[kFaultKinds] = {};
  absl::flat_hash_set<std::tuple<int, const ir::Node*, const ir::Value*>> reported_;
};

// What the rules of control flow need from the engine, for as long as they infer one node's body.
class Iteration {
 public:
  explicit Iteration(RuleContext& c)
      : c_(c),
        mark_(c.engine_.newest_symbol_),
        depth_(c.engine_.loop_depth_, c.engine_.loop_depth_ + 1) {}

  // Whether the body may be inferred several times. The work multiplies with each loop around it.
  bool may_repeat() const {
    constexpr int kDeepestRepeatedLoop = 4;
    return c_.engine_.loop_depth_ <= kDeepestRepeatedLoop && c_.engine_.has_work_left();
  }
  bool is_outermost() const { return c_.engine_.loop_depth_ == 1; }
  // Null if the node has none.
  const ir::Graph* body() const { return c_.engine_.Resolve(c_.node(), "body").graph; }
  // What holds for the outputs of every iteration that has such inputs.
  std::vector<Type> Infer(std::vector<Type> inputs) const;
  // By how much each size of a state grew in the last Infer, where that is alike in every
  // iteration.
  Type Growth(size_t input, size_t output) const;
  // Infers a branch whose faults do not count.
  static std::vector<Type> InferDeadBranch(RuleContext& c, std::string_view name);

 private:
  RuleContext& c_;
  uint64_t mark_;  // Newer symbols are those of the body.
  ScopedValue<int> depth_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
