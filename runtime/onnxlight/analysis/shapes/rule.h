// Lets you tell shape inference what an operator does. docs/shape-inference.md has an example.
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

// A list of numbers that are known, such as the axes of a reduction.
using Integers = std::vector<int64_t>;
// The texts and integers that make up a message. The types of the node's inputs are added to it.
using Wording = std::initializer_list<wire::Piece>;

// One node, as its shape rule sees it. It is valid only while the rule runs. The outputs start with
// the element types that the operator's type constraints imply. A rule sets what it is sure of and
// leaves the rest; it may assume that the node runs without an error. No index is out of range:
// what a node lacks reads as unknown.
//
// Below, to "fail" is to record a fault and end the rule, by an exception that the rule must let
// pass. To "reject" is to record the fault and go on. Either way the outputs get no shape.
class ONNX_LIGHT_ANALYSIS_API RuleContext {
 public:
  RuleContext(const RuleContext&) = delete;
  RuleContext& operator=(const RuleContext&) = delete;

  // The node, the version of its domain, and the options of this inference.
  const ir::Node& node() const { return node_; }
  int64_t opset() const { return opset_; }
  const InferenceOptions& options() const;

  // The count includes inputs that are skipped, for which HasInput is false and the type is
  // unknown.
  size_t input_count() const { return inputs_.size(); }
  bool HasInput(size_t index) const { return index < inputs_.size() && inputs_[index] != &absent_; }
  const Type& Input(size_t index) const {
    return index < inputs_.size() ? *inputs_[index] : absent_;
  }
  // Returns the shape of an input, or null if its rank is unknown.
  const Sizes* Shape(size_t input) const {
    return Input(input).shape ? &*Input(input).shape : nullptr;
  }
  // Returns `expected`, with each size replaced by that of the input where that is better known.
  // Fails if the input has another rank, or another number on an axis.
  Sizes Match(size_t input, Sizes expected);
  // Returns the shape of an input that must have this rank. Fails if it has another.
  Sizes Shape(size_t input, size_t rank) { return Match(input, Sizes(rank)); }
  // Returns the elements of an input of integers, each of which may be unknown. Returns nothing if
  // their count is unknown, or if they are unknown and more than 128.
  std::optional<Sizes> List(size_t input) const;
  // The same, but returns nothing unless all elements are numbers.
  std::optional<Integers> Numbers(size_t input) const;
  // Returns the one element of an input of integers, or else an unknown size.
  Size Scalar(size_t input) const;

  // Returns null if the node lacks the attribute. In a function, one that refers to an attribute of
  // the caller is replaced by that.
  const AttributeProto* Attribute(std::string_view name) const;
  bool Has(std::string_view name) const { return Attribute(name) != nullptr; }
  // These return `fallback` if the node lacks the attribute. They fail if it has another type, and
  // Int also fails if it is missing and there is no fallback.
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = std::nullopt);
  float Float(std::string_view name, float fallback);
  std::string_view String(std::string_view name, std::string_view fallback = {});
  Integers Ints(std::string_view name, Integers fallback = {});
  // Reads an attribute that holds an element type, and fails if it is none. A fallback of 0 means
  // unknown.
  int32_t ElementType(std::string_view name, int32_t fallback);

  // The count includes outputs that are skipped. What a rule writes to one of those, or past the
  // last, has no effect.
  size_t output_count() const { return outputs_.size(); }
  bool HasOutput(size_t index) const { return node_.output(index) != nullptr; }
  Type& Output(size_t index) { return index < outputs_.size() ? outputs_[index] : unused_; }
  // These make the output a tensor. CopyShape does nothing if the rank of the input is unknown.
  void SetElementType(size_t output, int32_t element_type);
  void SetShape(size_t output, Sizes shape);
  void CopyShape(size_t input, size_t output);

  // Turns an axis in [-rank, rank) into one in [0, rank), and fails for any other.
  size_t Axis(int64_t axis, size_t rank);
  // The same for a list. It also fails for an axis that is listed twice.
  std::vector<size_t> Axes(const Integers& axes, size_t rank);
  // Returns the better known of two sizes that must be equal. It rejects two different numbers, in
  // a message that calls the size `what`.
  Size Merge(const Size& a, const Size& b, std::string_view what);
  // Returns the shape to which both broadcast, and rejects shapes that do not.
  Sizes Broadcast(const Sizes& a, const Sizes& b);
  // Infers the graph of an attribute for inputs of these types, and returns the types of its
  // outputs. Fails if the graph is missing, or takes another number of inputs.
  std::vector<Type> InferSubgraph(std::string_view name, std::vector<Type> inputs);

  // These record a ShapeFault::kInconsistent. Require fails unless the condition holds.
  [[noreturn]] void Fail(Wording message);
  void Reject(Wording message);
  void Require(bool holds, Wording message) {
    if (!holds) Fail(message);
  }
  // Unless the condition holds, the first records a kCannotRun and the second a kTolerated. The
  // rule goes on, and the outputs keep their shapes.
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

// Sets the types of a node's outputs from those of its inputs. A std::exception that it throws
// becomes a fault of the node, except for std::bad_alloc.
using ShapeRule = std::function<void(RuleContext&)>;

// Sets the rule of an operator for every later inference of the process, in place of any earlier or
// built-in rule. A function of the model with that name still comes first. A null rule removes the
// registered one. Any thread may call it.
ONNX_LIGHT_ANALYSIS_API void RegisterShapeRule(std::string_view domain, std::string_view op_type,
                                               ShapeRule rule);
// Whether the operator has a rule, be it registered or built in.
ONNX_LIGHT_ANALYSIS_API bool HasShapeRule(std::string_view domain, std::string_view op_type);

// Rules that many operators share. Each sets the first output. For an operator that the table of
// operators lacks, its element type is the first input's.

// Gives the output the shape of the first input.
ONNX_LIGHT_ANALYSIS_API void SameAsInput(RuleContext& c);
// Gives the output the shape to which all inputs broadcast.
ONNX_LIGHT_ANALYSIS_API void Broadcast(RuleContext& c);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
