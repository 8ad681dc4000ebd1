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

// An operator: "Conv", or {"Gelu", "com.microsoft"}.
struct Op {
  Op(const char* op_type) : type(op_type) {}
  Op(const std::string& op_type) : type(op_type) {}
  Op(std::string_view op_type, std::string_view op_domain = {})
      : type(op_type), domain(op_domain) {}

  std::string_view type;
  std::string_view domain;
};

// One use of an operator. A pointer to one is valid as long as its model, even after its removal.
class ONNX_LIGHT_IR_API Node {
 public:
  Node(GraphKey /*key*/, Graph& graph, size_t id, std::unique_ptr<NodeProto> details)
      : graph_(&graph), details_(std::move(details)), id_(id) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  const std::string& op_type() const { return details_->op_type(); }
  const std::string& domain() const { return details_->domain(); }
  const std::string& name() const { return details_->name(); }
  bool Is(std::string_view type, std::string_view op_domain = {}) const {
    return op_type() == type && NormalDomain(domain()) == NormalDomain(op_domain);
  }
  void set_op(Op op);
  void set_name(std::string_view name) { details_->set_name(name); }
  // Tells apart functions of one name.
  const std::string& overload() const { return details_->overload(); }
  // The other fields, such as the doc string. It holds no inputs, outputs or attributes.
  NodeProto details() const;
  NodeProto& mutable_details();
  // The version of its domain; 0 if that is not imported.
  int64_t opset() const;
  // Such as `node "fc" (Gemm)`, for messages.
  std::string Describe() const;

  Graph& graph() const { return *graph_; }
  bool is_removed() const { return removed_; }
  // Null at the ends of the graph.
  Node* next() const;
  Node* previous() const { return previous_; }

  // A skipped slot is null, and so is any past the end.
  Value* input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
  Value* output(size_t index = 0) const {
    return index < outputs_.size() ? outputs_[index] : nullptr;
  }
  const std::vector<Value*>& inputs() const { return inputs_; }
  const std::vector<Value*>& outputs() const { return outputs_; }
  // These throw for a value that the node cannot see. Slots are added as needed.
  void SetInput(size_t index, Value* value);
  void SetInputs(std::vector<Value*> values);
  // Makes this node the producer of a value of its graph, which keeps its name and uses. What the
  // slot held is removed if it is unused, and otherwise needs a new producer.
  void SetOutput(size_t index, Value* value);
  // Appends an output, with a fresh name that starts with `hint`.
  Value* AddOutput(std::string_view hint = {});

  const std::vector<Attribute>& attributes() const { return attributes_; }
  // Null if it has none of that name.
  const Attribute* attribute(std::string_view name) const;
  // These throw if the attribute is of another kind, or is a reference.
  int64_t Int(std::string_view name, int64_t fallback) const;
  float Float(std::string_view name, float fallback) const;
  std::string_view String(std::string_view name, std::string_view fallback = {}) const;
  std::vector<int64_t> Ints(std::string_view name, std::vector<int64_t> fallback = {}) const;
  std::vector<float> Floats(std::string_view name, std::vector<float> fallback = {}) const;
  // Replaces any of the same name.
  void SetAttribute(Attribute attribute);
  void RemoveAttribute(std::string_view name);

  // Sets a GRAPH attribute to an empty graph, which can use the values around it.
  Graph& AddSubgraph(std::string_view attribute_name);
  // Null if there is no such GRAPH attribute.
  Graph* subgraph(std::string_view attribute_name) const;
  std::vector<Graph*> subgraphs() const;
  // The values from outside the node that its subgraphs use, at any depth, each once.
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
