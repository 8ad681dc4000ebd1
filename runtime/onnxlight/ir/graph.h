#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/node.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

using ops::OpsetImports;

// The nodes of a graph, in order. A loop over them may add and remove any node.
class NodeRange {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Node*;
    using difference_type = std::ptrdiff_t;
    using pointer = Node* const*;
    using reference = Node*;

    Iterator() = default;
    explicit Iterator(Node* node) : node_(node) {}
    Node* operator*() const { return node_; }
    Iterator& operator++() { return *this = Iterator(node_->next()); }
    Iterator operator++(int) { return Iterator(std::exchange(node_, node_->next())); }
    bool operator==(const Iterator& other) const = default;

   private:
    Node* node_ = nullptr;
  };

  explicit NodeRange(Node* first) : first_(first) {}
  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return {}; }

 private:
  Node* first_;
};

// The graph of a model, the body of a function, or a subgraph. An edit that is not allowed throws a
// std::runtime_error that names the value. Threads may call const members at once.
class ONNX_LIGHT_IR_API Graph {
 public:
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  const std::string& name() const { return details_.name(); }
  void set_name(std::string_view name) { details_.set_name(name); }
  // The other fields, such as the doc string. It holds no nodes, values or declarations.
  const GraphProto& details() const { return details_; }
  GraphProto& mutable_details() { return details_; }
  // The node whose attribute it is, and that node's graph. Null unless it is a subgraph.
  Node* owner() const { return owner_; }
  Graph* parent() const { return owner_ != nullptr ? &owner_->graph() : nullptr; }
  bool is_function_body() const { return is_function_body_; }
  // The version that the model or function imports; 0 if none, and the highest of several.
  int64_t opset(std::string_view domain = {}) const;
  // This graph and its subgraphs at any depth, each before those inside it.
  std::vector<Graph*> graphs();

  NodeRange nodes() const { return NodeRange(first_); }
  Node* first_node() const { return first_; }
  Node* last_node() const { return last_; }
  size_t node_count() const { return node_count_; }
  const std::vector<Value*>& inputs() const { return inputs_; }
  std::vector<Value*> outputs() const;
  // The dense and the sparse ones.
  std::vector<Value*> initializers() const;

  // Looks here, then in the graphs around. Find returns null where Get throws.
  Value* FindValue(std::string_view name) const;
  Value* GetValue(std::string_view name) const;
  // `hint`, with a number added if a value that this graph can see has that name.
  std::string FreshName(std::string_view hint);

  Value* AddInput(std::string_view name);
  Value* AddInput(std::string_view name, TypeProto type);
  Value* AddInput(std::string_view name, int32_t data_type, const Shape& shape) {
    return AddInput(name, TensorType(data_type, shape));
  }
  // Named as the tensor, made fresh. In a function's body it is the output of a Constant node.
  Value* AddInitializer(TensorProto tensor);
  void AddOutput(Value* value);
  // Also names the value and declares its type.
  void AddOutput(Value* value, std::string_view name, int32_t data_type, const Shape& shape);
  void SetOutputs(const std::vector<Value*>& values);
  // These give a value a new source. It keeps its name and uses; a producer loses that output.
  void MakeInput(Value* value);
  void MakeInitializer(Value* value, TensorProto tensor);
  // Not in the body of a function.
  void MakeSparseInitializer(Value* value, SparseTensorProto tensor);
  // Takes inputs that have a default off the list of inputs, which makes them constant.
  void FreezeInputs(const std::vector<Value*>& values);
  // Removes an unused input or initializer.
  void Remove(Value* value);

  // Appends a node, whose outputs get fresh names.
  Node* AddNode(Op op, const std::vector<Value*>& inputs, std::vector<Attribute> attributes = {},
                size_t output_count = 1) {
    return InsertNode(nullptr, op, inputs, std::move(attributes), output_count);
  }
  // The same, for the one output.
  Value* Apply(Op op, const std::vector<Value*>& inputs, std::vector<Attribute> attributes = {}) {
    return AddNode(op, inputs, std::move(attributes))->output();
  }
  // Before `position`, or at the end if that is null.
  Node* InsertNode(Node* position, Op op, const std::vector<Value*>& inputs,
                   std::vector<Attribute> attributes = {}, size_t output_count = 1);
  // Puts a new node in the place of `old`, with its name and outputs. What only `old` needed goes
  // too, so replacing the last node of a pattern replaces the pattern.
  Node* ReplaceNode(Node* old, Op op, const std::vector<Value*>& inputs,
                    std::vector<Attribute> attributes = {});
  void MoveNode(Node* node, Node* position);
  // Its outputs must be unused.
  void Remove(Node* node);
  // Removes an unused initializer, or a producer whose outputs are all unused; then does the same
  // for what that producer read. Inputs stay. Takes null, and values of the graphs around.
  void RemoveIfUnused(Value* value);

  // Nodes that read `from`, in subgraphs too, read `to` instead; but the producer of `to` does not,
  // so a node can be put after a value. If `from` is exposed, `to` takes its name and its place
  // among the outputs. Where it cannot, an Identity node is added that does.
  void ReplaceAllUses(Value* from, Value* to);
  static bool ReplacementNeedsIdentity(const Value& from, const Value& to);

  // Each node after those that feed it or its subgraphs; a graph that is in order keeps it. A cycle
  // is an error that names a value on it.
  std::vector<Node*> TopologicalOrder() const;
  // Of subgraphs too.
  void SortTopologically();

 private:
  friend class Copier;
  friend class Decoder;
  friend class Encoder;
  friend class Function;
  friend class Model;
  friend class Node;
  friend class Value;

  // An entry among the outputs or the value_info.
  struct Declaration {
    Value* value;  // Null if no value has the name.
    // Null where it is the value's info. A file may declare one value in several ways.
    std::unique_ptr<ValueInfoProto> own;
  };
  struct Names;

  Graph(Node* owner, const OpsetImports* opsets);
  Graph& NewSubgraph(Node& owner);
  Node* NewNode(std::unique_ptr<NodeProto> details, Node* position);
  // Throws if the name is empty or taken.
  Value* NewValue(std::string name);
  void Link(Node* node, Node* position);
  void Unlink(Node* node);
  void Rename(Value& value, std::string name);
  void ListInitializer(Value& value);
  void Undefine(Value& value);
  void Forget(Value& value);
  void Discard(Node* node);
  // Ends a subgraph, and its uses of the values around it.
  void Dissolve();
  void TakeOver(Value& from, Value& to);
  bool IsNameTaken(std::string_view name) const;
  void RequireVisible(const Value& value) const;
  void RequireOwn(const Value* value) const;
  void RequireOwn(const Node* node) const;
  void MarkEdited() { root_->edited_ = true; }

  Node* owner_;
  Graph* root_;
  size_t depth_;
  const OpsetImports* opsets_;
  GraphProto details_;
  std::unique_ptr<Names> names_;
  std::deque<Node> node_storage_;
  std::deque<Value> value_storage_;
  std::vector<std::unique_ptr<Graph>> children_;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  size_t node_count_ = 0;
  std::vector<Value*> inputs_;
  std::vector<Value*> initializers_;  // With those that no longer are.
  std::vector<Declaration> outputs_;
  std::vector<Declaration> value_info_;
  uint64_t name_counter_ = 0;  // This and edited_ count only in the root.
  bool edited_ = false;
  bool is_function_body_ = false;
  bool decoded_out_of_order_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
