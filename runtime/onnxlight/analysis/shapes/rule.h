// How to say what an operator does to shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

using Integers = std::vector<int64_t>;
// The parts of a message. The types of the node's inputs are added to it.
using Wording = std::initializer_list<wire::Piece>;

// One node, as its rule sees it. The outputs start with the element types that the operator's type
// constraints imply. A rule sets what it is sure of and leaves the rest; it may assume that the
// node runs without an error. No index is out of range: what a node lacks reads as unknown.
class ONNX_LIGHT_ANALYSIS_API RuleContext {
 public:
  RuleContext(const RuleContext&) = delete;
  RuleContext& operator=(const RuleContext&) = delete;

  const ir::Node& node() const { return node_; }
  // The version of the node's domain.
  int64_t opset() const { return opset_; }
  const InferenceOptions& options() const;

  size_t input_count() const { return inputs_.size(); }
  bool HasInput(size_t index) const { return index < inputs_.size() && inputs_[index] != &absent_; }
  const Type& Input(size_t index) const {
    return index < inputs_.size() ? *inputs_[index] : absent_;
  }
  // Null if the rank is unknown.
  const Sizes* Shape(size_t input) const {
    return Input(input).shape ? &*Input(input).shape : nullptr;
  }
  // `expected`, with its unknown sizes taken from the input. Fails for another rank or number.
  Sizes Match(size_t input, Sizes expected);
  Sizes Shape(size_t input, size_t rank) { return Match(input, Sizes(rank)); }
  // The elements of an input of integers, which may be unknown. Nothing if their count is.
  std::optional<Sizes> List(size_t input) const;
  // Nothing unless all are numbers.
  std::optional<Integers> Numbers(size_t input) const;
  // Unknown unless the input has one element.
  Size Scalar(size_t input) const;

  // Inside a function, a reference is resolved. Null if the node lacks it.
  const AttributeProto* Attribute(std::string_view name) const;
  bool Has(std::string_view name) const { return Attribute(name) != nullptr; }
  // These fail for an attribute of another kind, and if it is missing and has no fallback.
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = std::nullopt);
  float Float(std::string_view name, float fallback);
  std::string_view String(std::string_view name, std::string_view fallback = {});
  Integers Ints(std::string_view name, Integers fallback = {});
  // An element type. 0 as the fallback means unknown.
  int32_t ElementType(std::string_view name, int32_t fallback);

  size_t output_count() const { return outputs_.size(); }
  bool HasOutput(size_t index) const { return node_.output(index) != nullptr; }
  Type& Output(size_t index) { return index < outputs_.size() ? outputs_[index] : unused_; }
  // These make the output a tensor.
  void SetElementType(size_t output, int32_t element_type);
  void SetShape(size_t output, Sizes shape);
  void CopyShape(size_t input, size_t output);

  // In [0, rank). Fails unless `axis` is in [-rank, rank).
  size_t Axis(int64_t axis, size_t rank);
  // The same, and fails for an axis that is listed twice.
  std::vector<size_t> Axes(const Integers& axes, size_t rank);
  // The better known of two sizes that must be equal. Rejects two different numbers.
  Size Merge(const Size& a, const Size& b, std::string_view what);
  // Rejects shapes that do not broadcast.
  Sizes Broadcast(const Sizes& a, const Sizes& b);
  // Gives a GRAPH attribute those inputs, and returns its outputs. Fails for another count.
  std::vector<Type> InferSubgraph(std::string_view name, std::vector<Type> inputs);

  // These report ShapeFault::kInconsistent. Fail ends the rule, and Reject lets it go on.
  [[noreturn]] void Fail(Wording message);
  void Reject(Wording message);
  void Require(bool holds, Wording message) {
    if (!holds) Fail(message);
  }
  // These report kCannotRun and kTolerated, and the rule goes on.
  void RequireToRun(bool holds, Wording message) {
    if (!holds) Report(ShapeFault::kCannotRun, message);
  }
  void RequireStrictly(bool holds, Wording message) {
    if (!holds) Report(ShapeFault::kTolerated, message);
  }

 private:
  friend class Engine;
  friend class Iteration;

  RuleContext(Engine& engine, const ir::Node& node, int64_t opset)
      : engine_(engine), node_(node), opset_(opset) {}
  const AttributeProto* Find(std::string_view name, AttributeProto::AttributeType type);
  void Report(ShapeFault::Kind kind, Wording message);

  static const Type absent_;

  Engine& engine_;
  const ir::Node& node_;
  int64_t opset_;
  std::vector<const Type*> inputs_;
  std::vector<Type> outputs_;
  Type unused_;
  std::vector<const ir::Graph*> inferred_subgraphs_;
  bool is_rejected_ = false;
};

// An exception that a rule throws becomes a fault of its node.
using ShapeRule = std::function<void(RuleContext&)>;

// For every later inference of the process, in place of any earlier or built-in rule. A function of
// the model still comes first. A null rule undoes it.
ONNX_LIGHT_ANALYSIS_API void RegisterShapeRule(std::string_view domain, std::string_view op_type,
                                               ShapeRule rule);
ONNX_LIGHT_ANALYSIS_API bool HasShapeRule(std::string_view domain, std::string_view op_type);

// Rules that many operators share. Each sets the first output. For an operator that the table of
// operators lacks, its element type is the first input's.

// The shape of the first input.
ONNX_LIGHT_ANALYSIS_API void SameAsInput(RuleContext& c);
// The shape to which all inputs broadcast.
ONNX_LIGHT_ANALYSIS_API void Broadcast(RuleContext& c);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
