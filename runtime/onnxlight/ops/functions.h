// The functions of a model: which one a node calls, and the limits on calls. Everything that runs,
// checks or rewrites a model uses these rules, so all accept the same models.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "onnxlight/ops/nodes.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// The deepest that calls and subgraphs may nest, counted together.
inline constexpr int kDeepestNesting = 200;
// The most nodes that all calls of a graph may expand to.
inline constexpr int64_t kMostInlinedNodes = int64_t{1} << 21;

// Returns a text for messages, such as `function "local::Block"`. It is safe to print.
ONNX_LIGHT_OPS_API std::string Describe(const FunctionProto& function);

// Throws the UnsupportedError for calls that expand to more than `limit` nodes.
[[noreturn]] ONNX_LIGHT_OPS_API void FailExpansion(int64_t limit = kMostInlinedNodes);

// How large a graph's calls become when they are inlined.
struct Expansion {
  int64_t nodes = 0;  // The nodes in the bodies of all calls, without the graph's own.
  int depth = 0;      // The deepest nesting of calls and subgraphs.
};

// Applies the rules to functions that are identified by numbers from 0, so that it serves any
// representation of a model. Most programs should use FunctionTable, or ir::FunctionTable for the
// editable graph.
class ONNX_LIGHT_OPS_API CallGraph {
 public:
  // The number that stands for no function.
  static constexpr int kNone = -1;
  // It is called for one node, with the function that it calls or kNone, and with the number of
  // subgraphs around it.
  using Visit = utils::FunctionRef<void(int callee, int depth)>;
  // Calls `visit` for each node of the function `body`. If that is kNone, it does so for the graph
  // that is being measured.
  using Walk = utils::FunctionRef<void(int body, Visit visit)>;

  // Gives the next number to a function, which must outlive this object. If an earlier one has the
  // same domain, name and overload, `equals_earlier` is called with its number. Unless that returns
  // true, Define throws a BadModelError.
  void Define(const FunctionProto& head, utils::FunctionRef<bool(int)> equals_earlier);
  // These return the number of the function that a node calls, or kNone.
  int Find(std::string_view domain, std::string_view op_type, std::string_view overload) const;
  template <class Node>
  int Find(const Node& node) const {
    return heads_.empty() ? kNone : Find(node.domain(), node.op_type(), node.overload());
  }
  // Measures the calls of a graph, without inlining them. Recursion is a BadModelError, and passing
  // a limit is an UnsupportedError. A function that the graph never reaches is not looked at.
  Expansion Expand(Walk walk, int64_t max_nodes = kMostInlinedNodes) const;

 private:
  class Meter;
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;

  std::map<Key, int> numbers_;
  std::vector<const FunctionProto*> heads_;
};

// Finds the functions of a model. The model must outlive it, and its functions must not change
// meanwhile.
class ONNX_LIGHT_OPS_API FunctionTable {
 public:
  // Throws a BadModelError if a function is defined twice in different ways.
  explicit FunctionTable(const ModelProto& model);

  // Returns the function that the node calls, which the model owns, or null if it calls none.
  const FunctionProto* Callee(const NodeProto& node) const;
  // Measures the calls among these nodes and their subgraphs. It throws as CallGraph::Expand does.
  Expansion Expand(const NodeList& nodes) const;

 private:
  const utils::RepeatedPtrField<FunctionProto>& functions_;
  CallGraph calls_;
};

// Returns whether the node, or one in its subgraphs, has an attribute that refers to an attribute
// of a function.
ONNX_LIGHT_OPS_API bool HasAttributeReferences(const NodeProto& node);
// Replaces each such attribute of `node` by the value that `call` gives, or else by the function's
// default. If there is neither, it removes the attribute.
ONNX_LIGHT_OPS_API void BindAttributes(NodeProto& node, const NodeProto& call,
                                       const FunctionProto& function);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
