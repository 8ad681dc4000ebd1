// Finds formulas in a graph. docs/patterns.md shows the use.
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

// The values and nodes that a pattern has found. It is valid as long as their model.
class ONNX_LIGHT_IR_API Match {
 public:
  // The node that makes the whole formula's value.
  Node& root() const { return *nodes_.at(0); }
  // Each once, the root first.
  const std::vector<Node*>& nodes() const { return nodes_; }

  // These two give null for a name in a part of the pattern that was not taken.
  Value* operator[](std::string_view name) const;
  // The producer of that value.
  Node* node(std::string_view name) const;
  bool has(std::string_view name) const { return (*this)[name] != nullptr; }
  // What a Scalar holds. Throws for any other value.
  double number(std::string_view name) const;
  // The values that Pattern::Among has gathered.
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

// Describes a value by how it is made. It never changes, and is cheap to copy; threads may share
// it.
class ONNX_LIGHT_IR_API Pattern {
 public:
  // As Number, so that a formula can say `1 + x`.
  Pattern(double number);
  explicit Pattern(Term term);

  // Names the value. Wherever a pattern has that name again, it must be the same value.
  Pattern As(std::string_view name) const;
  // Adds the value to a list.
  Pattern Among(std::string_view name) const;

  // A test of the value, of its producer, or of all that has been matched up to and with this part.
  Pattern If(std::function<bool(const Value&)> test) const;
  Pattern If(std::function<bool(const Node&)> test) const;
  Pattern If(std::function<bool(const Match&)> test) const;

  // For an Op: the same, or else its first operand alone.
  Pattern Optional() const;
  // The same, or Skipped.
  Pattern OrSkipped() const;
  // Lets other nodes read the values of this part, which may then also lie in an outer graph. A
  // rewrite leaves such nodes in place. Without it, only the root's value may have other readers.
  Pattern Shared() const;

 protected:
  friend class Matcher;
  friend struct Term;

  std::shared_ptr<const Term> term_;
};

// A node. It matches none that has an attribute, an input or an output which it does not mention.
class ONNX_LIGHT_IR_API NodePattern : public Pattern {
 public:
  NodePattern(ir::Op op, std::vector<Pattern> inputs);

  // The node may have these attributes, with any value.
  NodePattern Knowing(std::initializer_list<std::string_view> attributes) const;
  // It must have this number, text or list, or that must be the operator's default.
  NodePattern With(Attribute attribute) const;
  // It may have any further inputs.
  NodePattern WithMoreInputs() const;
  // The value is that output of a node which may have others.
  NodePattern Output(size_t index) const;

 private:
  explicit NodePattern(Term term);
};

// The two inputs of a commutative operator match in either order.
template <class... Inputs>
NodePattern Op(ir::Op op, const Inputs&... inputs) {
  return NodePattern(op, {Pattern(inputs)...});
}

// An empty name binds nothing.
ONNX_LIGHT_IR_API Pattern Any(std::string_view name = {});
// An input that the node does not have.
ONNX_LIGHT_IR_API Pattern Skipped();
// A value that has a Value::constant.
ONNX_LIGHT_IR_API Pattern Constant(std::string_view name = {});
// A constant number: one element, and no axis or one.
ONNX_LIGHT_IR_API Pattern Scalar(std::string_view name = {});
// A Scalar that is this number, or where no float is, what rounding to its type makes of it.
ONNX_LIGHT_IR_API Pattern Number(double number);
// A constant that holds these, as IntegersIn reads them.
ONNX_LIGHT_IR_API Pattern Integers(std::vector<int64_t> integers);

// The first that leads to a match.
ONNX_LIGHT_IR_API Pattern operator|(const Pattern& a, const Pattern& b);
// The terms of a sum and the factors of a product match in any order and grouping. Multiplying by
// a Number matches dividing by its inverse, and the other way round.
ONNX_LIGHT_IR_API Pattern operator+(const Pattern& a, const Pattern& b);
ONNX_LIGHT_IR_API Pattern operator*(const Pattern& a, const Pattern& b);
ONNX_LIGHT_IR_API Pattern operator-(const Pattern& a, const Pattern& b);
ONNX_LIGHT_IR_API Pattern operator/(const Pattern& a, const Pattern& b);

struct MatchOptions {
  // Nodes for which it returns false are part of no match.
  std::function<bool(const Node&)> filter = {};
  // Hears of a formula that is there, and is no match only because a value in it has other readers.
  std::function<void(Node& root, const Value& value)> on_other_readers = {};
};

// Whether the pattern describes that value, which may be null. The matcher itself throws only for a
// constant whose elements do not fill its shape.
ONNX_LIGHT_IR_API std::optional<Match> Find(const Pattern& pattern, Value* value,
                                            const MatchOptions& options = {});
// Calls `rewrite`, which may edit the graph, for each match that ends in one of its nodes. It goes
// from the last node to the first, so that a formula with an optional end is found whole.
ONNX_LIGHT_IR_API void ForEachMatch(Graph& graph, const Pattern& pattern,
                                    const std::function<void(const Match&)>& rewrite,
                                    const MatchOptions& options = {});

// These two take null. What a Scalar holds, or else nothing.
ONNX_LIGHT_IR_API std::optional<double> NumberIn(const Value* value);
// The elements of an int64 constant with no axis, or one of up to 64; or else none.
ONNX_LIGHT_IR_API std::vector<int64_t> IntegersIn(const Value* value);

}  // namespace ONNX_LIGHT_NAMESPACE::ir::pattern
