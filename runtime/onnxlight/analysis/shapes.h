// Finds the type and the shape of every value of a model, without running or changing it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onnxlight/analysis/shapes/type.h"
#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Something that inference found wrong. The pointers lead into the model that was inferred.
struct ShapeFault {
  // What is wrong.
  enum Kind : uint8_t {
    kInconsistent,   // The inputs or attributes do not fit together. Its outputs get no shape.
    kCannotRun,      // The same, in a way that ONNX's own inference does not look for.
    kTolerated,      // ONNX's inference refuses it, and runtimes accept it.
    kDeclaredType,   // The model declares another type for `value`.
    kDeclaredShape,  // It declares another rank or size.
    kLimit,          // Inference gave up here: a function is recursive, or there is too much work.
  };

  Kind kind = kInconsistent;
  const ir::Node* node = nullptr;    // Null for an input or an initializer of the main graph.
  const ir::Value* value = nullptr;  // Only for a declaration.
  // It is escaped, so it is safe to print. It names neither the node nor the calls.
  std::string message;
  // The calls of functions that lead to the node, outermost first.
  std::vector<const ir::Node*> calls;
  // Whether the node is in a subgraph, which a run may never enter.
  bool is_conditional = false;
};

class RuleContext;

// Says what inference may believe, and lets a caller watch it. The defaults suit showing shapes to
// a person; use ForEveryRun() for a rewrite of the model.
struct InferenceOptions {
  // What to believe of `value_info` and of the declared outputs, which go stale when a model is
  // edited. What is inferred always wins, and a conflict is always a fault.
  enum Declarations : uint8_t {
    kNothing,
    kElementTypes,  // Types that no rule finds, and no shapes.
    kWithoutRule,   // Also the shapes of outputs of operators that have no rule.
    kEverything,    // All that no rule finds, as ONNX does.
  };
  // Whether an initializer that is also an input counts as a constant.
  enum Defaults : uint8_t {
    kNever,
    kBeforeIrVersion4,  // Where every initializer had to be an input.
    kAlways,            // As ONNX does.
  };
  // Gets a node with the types of its inputs and outputs, by position. A skipped one has an unknown
  // type. The spans are valid only during the call.
  using Observer = std::function<void(const ir::Node& node, std::span<const Type* const> inputs,
                                      std::span<const Type> outputs)>;

  // Believes only the ranks, numbers and element types of the model's inputs, so that a rewrite
  // that builds on the result holds for every run that a session accepts.
  static InferenceOptions ForEveryRun() {
    return {.declarations = kNothing,
            .defaults = kNever,
            .trusts_inputs = false,
            .covers_empty_tensors = true};
  }
  // Knows what ONNX's full check knows, and so finds the same faults.
  static InferenceOptions LikeOnnx() {
    return {.declarations = kEverything, .defaults = kAlways, .follows_values = false};
  }

  Declarations declarations = kWithoutRule;
  Defaults defaults = kBeforeIrVersion4;
  // Whether to believe two things of the inputs that a session does not check: that axes of one
  // name have one size, and that a scalar has rank 0. If not, each such axis gets an anonymous
  // symbol.
  bool trusts_inputs = true;
  // Empty tensors meet rules of their own: Reshape reads a 0 as "copy the input's size", a 0
  // broadcasts over a 1, and a loop of no iterations stacks nothing. By default a size is the one
  // that all other tensors get. With this it is a formula that holds for empty ones too, or
  // unknown.
  bool covers_empty_tensors = false;
  // Whether small values flow through Shape, Gather and the like, and choose the branch of an If,
  // and whether a Loop's shapes are followed from one iteration to the next.
  bool follows_values = true;
  // How many faults of each kind are recorded.
  size_t max_faults = 1000;
  // Is called after each node. It sees a node of a function once for each different call, and a
  // node in a loop perhaps several times, with types that grow more general.
  Observer observer = nullptr;
  // Is called after each shape rule, and may change what the rule has set.
  std::function<void(RuleContext&)> after_rule = nullptr;
};

class Engine;

// The inferred types and shapes of a model's values. The model must outlive it. Threads may call
// const members at once.
class ONNX_LIGHT_ANALYSIS_API Shapes {
 public:
  // Infers the whole model. A bad node is an entry of faults(), and no exception. It throws only
  // for a graph with a cycle, which is a BadModelError.
  explicit Shapes(const ir::Model& model, InferenceOptions options = {});
  Shapes(Shapes&&) noexcept;
  Shapes& operator=(Shapes&&) noexcept;
  ~Shapes();

  // Returns what is known of a value of the main graph or of its subgraphs. The type is unknown for
  // null, for a value in a function's body, and for one that was added later. The reference is
  // valid as long as this object.
  const Type& operator[](const ir::Value* value) const;
  // What was found wrong, in the order in which it was found.
  const std::vector<ShapeFault>& faults() const;

  // Infers one node that was added or edited since, from what is known of its inputs. The nodes
  // that read its outputs are not inferred again.
  void Update(const ir::Node& node);

 private:
  std::unique_ptr<Engine> engine_;
};

// Writes the inferred types into the model: for the outputs of all nodes of the main graph and its
// subgraphs, and for the inputs of subgraphs. A size with an anonymous symbol is written as
// unknown. An old declaration fills the gaps, unless it is outdated. A value whose element type is
// unknown is left alone. Returns how many values changed.
ONNX_LIGHT_ANALYSIS_API size_t WriteValueInfo(const Shapes& shapes, ir::Model& model);
// Whether the value's declaration conflicts with `type`, or has a number where `type` has a
// formula.
ONNX_LIGHT_ANALYSIS_API bool IsOutdated(const Type& type, const ir::Value& value);
// Does for one value what WriteValueInfo does for all. Returns whether its declaration changed.
ONNX_LIGHT_ANALYSIS_API bool Declare(const Type& type, ir::Value& value);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
