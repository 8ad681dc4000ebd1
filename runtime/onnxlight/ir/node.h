#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/attribute.h"
#include "onnxlight/ir/value.h"
#include "onnxlight/ops/domains.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

using ops::NormalDomain;

// Names an operator in a call: "Conv", or {"Gelu", "com.microsoft"}. It only views the strings.
struct Op {
  Op(const char* op_type) : type(op_type) {}
  Op(const std::string& op_type) : type(op_type) {}
  Op(std::string_view op_type, std::string_view op_domain = {})
      : type(op_type), domain(op_domain) {}

  std::string_view type;
  std::string_view domain;
};

// A node of a graph, made by Graph::AddNode and its relatives. The model owns it, and a pointer to
// it stays valid even after its removal. Changing the inputs, outputs or attributes of a removed
// node is an error.
class ONNX_LIGHT_IR_API Node {
 public:
  // Internal.
  Node(GraphKey /*key*/, Graph& graph, size_t id, std::unique_ptr<NodeProto> details)
      : graph_(&graph), details_(std::move(details)), id_(id) {}
  // To copy nodes, use CopyNodes.
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  // The fields of the same names in NodeProto.
  const std::string& op_type() const { return details_->op_type(); }
  const std::string& domain() const { return details_->domain(); }
  const std::string& name() const { return details_->name(); }
  // Whether it has this operator. The domains "" and "ai.onnx" are the same.
  bool Is(std::string_view type, std::string_view op_domain = {}) const {
    return op_type() == type && NormalDomain(domain()) == NormalDomain(op_domain);
  }
  // Changes the operator and its domain, and keeps the inputs, outputs and attributes. It also
  // keeps the overload; to drop that, use mutable_details().
  void set_op(Op op);
  // Names of nodes need not be unique.
  void set_name(std::string_view name) { details_->set_name(name); }
  // Selects among functions that have the same name.
  const std::string& overload() const { return details_->overload(); }
  // The other fields, such as the doc string. The message holds no inputs, outputs or attributes.
  // The first returns a copy.
  NodeProto details() const;
  NodeProto& mutable_details();
  // Returns the version at which its domain is imported, or 0 if it is not.
  int64_t opset() const;
  // Returns text for a message, such as `node "fc" (Gemm)`.
  std::string Describe() const;

  // The graph that it is in, or was in before its removal.
  Graph& graph() const { return *graph_; }
  // Whether an edit has taken it out of the graph. It then has no inputs, outputs or attributes.
  bool is_removed() const { return removed_; }
  // Its neighbours in the graph's list of nodes, or null at the ends.
  Node* next() const;
  Node* previous() const { return previous_; }

  // These give null for an input or output that is skipped, and for an index past the end.
  Value* input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
  Value* output(size_t index = 0) const {
    return index < outputs_.size() ? outputs_[index] : nullptr;
  }
  // All of them, with null for each that is skipped. An edit of the node changes the vector.
  const std::vector<Value*>& inputs() const { return inputs_; }
  const std::vector<Value*>& outputs() const { return outputs_; }
  // Null skips the input, and the list grows as needed. Both throw, and change nothing, for a value
  // that is removed or belongs to neither this graph nor one around it.
  void SetInput(size_t index, Value* value);
  void SetInputs(std::vector<Value*> values);
  // Makes this node the producer of `value`, which keeps its name and its readers, and loses its
  // former source. Null skips the output. The value that the output held is removed if it is
  // unused; otherwise it needs a new source before the model is written. Throws for a value of
  // another graph.
  void SetOutput(size_t index, Value* value);
  // Appends an output, with an unused name that starts with `hint`, or else with the operator.
  Value* AddOutput(std::string_view hint = {});

  // Setting or removing an attribute invalidates all references to the node's attributes.
  const std::vector<Attribute>& attributes() const { return attributes_; }
  // Returns null if the node has no attribute of that name.
  const Attribute* attribute(std::string_view name) const;
  // These return `fallback` if the node lacks the attribute; the operator's own default is not
  // looked up. They throw a BadModelError if it has another type, and a std::runtime_error if it
  // refers to an attribute of a function's caller.
  int64_t Int(std::string_view name, int64_t fallback) const;
  float Float(std::string_view name, float fallback) const;
  std::string_view String(std::string_view name, std::string_view fallback = {}) const;
  std::vector<int64_t> Ints(std::string_view name, std::vector<int64_t> fallback = {}) const;
  std::vector<float> Floats(std::string_view name, std::vector<float> fallback = {}) const;
  // Adds the attribute, or replaces the one of the same name. Graphs in it become subgraphs of this
  // node, and it throws if one reads a value that it cannot see.
  void SetAttribute(Attribute attribute);
  // Also removes the attribute's subgraphs. It does nothing if there is no such attribute.
  void RemoveAttribute(std::string_view name);

  // Sets a GRAPH attribute to a new, empty graph, whose nodes can read the values around it.
  Graph& AddSubgraph(std::string_view attribute_name);
  // Returns null if there is no such GRAPH attribute.
  Graph* subgraph(std::string_view attribute_name) const;
  // Returns the graphs of all its attributes, without those nested in them.
  std::vector<Graph*> subgraphs() const;
  // Returns the values from outside the node that its subgraphs use, at any depth, each once.
  std::vector<Value*> captures() const;

 private:
  friend class Copier;
  friend class Decoder;
  friend class Encoder;
  friend class Graph;

  // Takes the attributes out of details_, and drops the names in it.
  void TakeApart();
  // Without checks.
  void Connect(size_t index, Value* value);
  void RequireLive() const;
  const AttributeProto* Find(std::string_view name, AttributeProto::AttributeType type) const;

  Graph* graph_;
  std::unique_ptr<NodeProto> details_;
  std::vector<Value*> inputs_;
  std::vector<uint32_t> use_positions_;  // Of each input in its value's uses, for quick removal.
  std::vector<Value*> outputs_;
  std::vector<Attribute> attributes_;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;  // A removed node keeps it, so that a loop can go on.
  size_t id_;             // Counts the nodes that its graph made before it.
  bool removed_ = false;
  bool op_is_new_ = false;
  // details_ still has the file's inputs, outputs and attributes, so that the encoder can use it as
  // it is. The names go stale with edits.
  bool whole_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
