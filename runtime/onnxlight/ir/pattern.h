// Finds groups of nodes by the formula that they compute. docs/patterns.md shows the use.
//
//   const Pattern x = Any("x");
//   const Pattern silu = x * Op("Sigmoid", x);
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir::pattern {

struct Term;

// The values and nodes that a pattern has found. They belong to the model, which must outlive it.
class ONNX_LIGHT_IR_API Match {
 public:
  // The node that computes the value of the whole formula. It throws std::out_of_range if the
  // pattern matched no node, as Any() alone does.
  Node& root() const { return *nodes_.at(0); }
  // All nodes of the match, each once, with the root first.
  const std::vector<Node*>& nodes() const { return nodes_; }

  // Returns the value of that name, or null if the name is in no part of the pattern that was
  // taken.
  Value* operator[](std::string_view name) const;
  // Returns the producer of that value, or null if there is no such value or it has no producer.
  Node* node(std::string_view name) const;
  // Whether the match has a value of that name.
  bool has(std::string_view name) const { return (*this)[name] != nullptr; }
  // Returns the number that a named Scalar holds. Throws for any other name.
  double number(std::string_view name) const;
  // Returns the values that Pattern::Among has gathered under that name.
  std::vector<Value*> all(std::string_view name) const;

 private:
  friend class Matcher;

  struct Binding {
    const std::string* name;
    Value* value;
  };

  std::vector<Binding> bindings_;
  std::vector<Node*> nodes_;
  std::shared_ptr<const Term> pattern_;  // It owns the names.
};

// Describes a value by how it is computed. A pattern never changes: each member returns a new one.
// It is cheap to copy, and threads may share it.
class ONNX_LIGHT_IR_API Pattern {
 public:
  // The same as Number(number), so that a formula can say `1 + x`.
  Pattern(double number);
  // Internal.
  explicit Pattern(Term term);

  // Names the value, so that the Match gives it. Wherever the name comes again, the value must be
  // the same.
  Pattern As(std::string_view name) const;
  // Adds the value to a list, which Match::all gives.
  Pattern Among(std::string_view name) const;

  // These add a condition: on the value, on its producer, or on all that has been matched up to and
  // including this part. A value without a producer fails the second.
  Pattern If(std::function<bool(const Value&)> test) const;
  Pattern If(std::function<bool(const Node&)> test) const;
  Pattern If(std::function<bool(const Match&)> test) const;

  // For an Op: matches the node, or else what its first operand matches. Throws for a pattern that
  // is not a node with an operand.
  Pattern Optional() const;
  // Also matches an input that the node does not have.
  Pattern OrSkipped() const;
  // Lets other nodes read the values of this part, which may then also lie in an outer graph.
  // Without it, only the value of the root may have readers outside the match.
  Pattern Shared() const;

 protected:
  friend class Matcher;
  friend struct Term;

  std::shared_ptr<const Term> term_;
};

// Describes the output of a node; Op() makes one. It does not match a node that has an attribute,
// an input or an output which the pattern does not mention.
class ONNX_LIGHT_IR_API NodePattern : public Pattern {
 public:
  NodePattern(ir::Op op, std::vector<Pattern> inputs);

  // Allows the node to have these attributes, with any value.
  NodePattern Knowing(std::initializer_list<std::string_view> attributes) const;
  // Requires this number, text or list, be it written in the node or the operator's default.
  NodePattern With(Attribute attribute) const;
  // Allows the node to have any further inputs.
  NodePattern WithMoreInputs() const;
  // Matches that output of a node, which may have others.
  NodePattern Output(size_t index) const;

 private:
  explicit NodePattern(Term term);
};

// Matches the output of a node with this operator and these inputs. The two inputs of a commutative
// operator match in either order.
template <class... Inputs>
NodePattern Op(ir::Op op, const Inputs&... inputs) {
  return NodePattern(op, {Pattern(inputs)...});
}

// Matches any value. Here and below, a name that is not empty acts as Pattern::As.
ONNX_LIGHT_IR_API Pattern Any(std::string_view name = {});
// Matches an input that the node does not have.
ONNX_LIGHT_IR_API Pattern Skipped();
// Matches a value for which Value::constant gives a tensor.
ONNX_LIGHT_IR_API Pattern Constant(std::string_view name = {});
// Matches a constant number: one element, in a tensor of rank 0 or 1.
ONNX_LIGHT_IR_API Pattern Scalar(std::string_view name = {});
// Matches a Scalar with this value. A number that no float holds exactly may be off by 2e-6 of
// itself, or by 1e-3 in float16 and 8e-3 in bfloat16.
ONNX_LIGHT_IR_API Pattern Number(double number);
// Matches an int64 constant of rank 0 or 1 that holds these elements, of which there may be up to
// 64.
ONNX_LIGHT_IR_API Pattern Integers(std::vector<int64_t> integers);

// Matches `a`, or `b` where `a` does not lead to a match of the whole pattern.
ONNX_LIGHT_IR_API Pattern operator|(const Pattern& a, const Pattern& b);
// These match Add, Mul, Sub and Div nodes. Up to six terms of a sum or factors of a product match
// in any order and grouping. Multiplying by a Number matches dividing by its inverse, and the other
// way round. So `x / 2` does not match a division of integers; Op("Div", x, 2) does.
ONNX_LIGHT_IR_API Pattern operator+(const Pattern& a, const Pattern& b);
ONNX_LIGHT_IR_API Pattern operator*(const Pattern& a, const Pattern& b);
ONNX_LIGHT_IR_API Pattern operator-(const Pattern& a, const Pattern& b);
ONNX_LIGHT_IR_API Pattern operator/(const Pattern& a, const Pattern& b);

// Narrows a search, or reports on it. Both functions may be left empty.
struct MatchOptions {
  // A node for which this returns false is part of no match.
  std::function<bool(const Node&)> filter = {};
  // Is called for a formula that would match if `value`, which is inside it, had no other readers.
  std::function<void(Node& root, const Value& value)> on_other_readers = {};
};

// Returns the match if the pattern describes that value, which may be null. The search itself
// throws only for a constant whose data does not fill its shape; what a condition throws is passed
// on.
ONNX_LIGHT_IR_API std::optional<Match> Find(const Pattern& pattern, Value* value,
                                            const MatchOptions& options = {});
// Calls `rewrite`, which may edit the graph, for each match whose root is a node of `graph`. It
// goes from the last node to the first, so that a formula with an optional end is found whole. It
// does not enter subgraphs, and does not try the nodes that `rewrite` adds as roots.
ONNX_LIGHT_IR_API void ForEachMatch(Graph& graph, const Pattern& pattern,
                                    const std::function<void(const Match&)>& rewrite,
                                    const MatchOptions& options = {});

// Returns the number if the value is a Scalar. For any other value, and for null, it returns
// nothing.
ONNX_LIGHT_IR_API std::optional<double> NumberIn(const Value* value);
// Returns the elements of an int64 constant of rank 0, or of rank 1 with up to 64 elements. For any
// other value, and for null, the vector is empty.
ONNX_LIGHT_IR_API std::vector<int64_t> IntegersIn(const Value* value);

}  // namespace ONNX_LIGHT_NAMESPACE::ir::pattern
