// The functions of a model: which one a node calls, and the limits on calls. Whatever runs, checks
// or rewrites a model asks here, so all give one verdict.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "onnxlight/ops/nodes.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// Of calls and subgraphs together.
inline constexpr int kDeepestNesting = 200;
// The nodes that all calls of a graph may stand for.
inline constexpr int64_t kMostInlinedNodes = int64_t{1} << 21;

// Such as `function "local::Block"`, for messages.
ONNX_LIGHT_OPS_API std::string Describe(const FunctionProto& function);

// Throws the UnsupportedError for calls that stand for too many nodes.
[[noreturn]] ONNX_LIGHT_OPS_API void FailExpansion(int64_t limit = kMostInlinedNodes);

// What the calls of a graph come to.
struct Expansion {
  int64_t nodes = 0;
  int depth = 0;
};

// The rules, on functions that are numbers from 0. FunctionTable puts messages behind them, and
// ir::FunctionTable the editable graph.
class ONNX_LIGHT_OPS_API CallGraph {
 public:
  static constexpr int kNone = -1;
  // Hears of one node: what it calls or kNone, and how many subgraphs are around it.
  using Visit = utils::FunctionRef<void(int callee, int depth)>;
  // Visits each node of a function, or for kNone of the graph to measure.
  using Walk = utils::FunctionRef<void(int body, Visit visit)>;

  // Gives the next number to a function, which outlives this. A second one of the same domain, name
  // and overload must equal the first, or it is a BadModelError.
  void Define(const FunctionProto& head, utils::FunctionRef<bool(int)> equals_earlier);
  int Find(std::string_view domain, std::string_view op_type, std::string_view overload) const;
  template <class Node>
  int Find(const Node& node) const {
    return heads_.empty() ? kNone : Find(node.domain(), node.op_type(), node.overload());
  }
  // Recursion is a BadModelError, and passing a limit an UnsupportedError. A function that the
  // graph never reaches does not count.
  Expansion Expand(Walk walk, int64_t max_nodes = kMostInlinedNodes) const;

 private:
  class Meter;
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;

  std::map<Key, int> numbers_;
  std::vector<const FunctionProto*> heads_;
};

// The model outlives it. It throws as CallGraph does.
class ONNX_LIGHT_OPS_API FunctionTable {
 public:
  explicit FunctionTable(const ModelProto& model);

  // Null if the node calls none.
  const FunctionProto* Callee(const NodeProto& node) const;
  Expansion Expand(const NodeList& nodes) const;

 private:
  const utils::RepeatedPtrField<FunctionProto>& functions_;
  CallGraph calls_;
};

// Whether the node or one in its subgraphs has an attribute that refers to a function's.
ONNX_LIGHT_OPS_API bool HasAttributeReferences(const NodeProto& node);
// Gives such attributes the value from the call, or else the default, or else removes them.
ONNX_LIGHT_OPS_API void BindAttributes(NodeProto& node, const NodeProto& call,
                                       const FunctionProto& function);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
