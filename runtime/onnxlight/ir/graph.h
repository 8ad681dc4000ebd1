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

// The nodes of a graph in their order, for a range-based loop. The loop may add and remove any
// node.
class NodeRange {
 public:
  // Steps through the nodes, and passes over those that have been removed.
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

// The main graph of a model, the body of a function, or a subgraph. The model owns it, and it owns
// its nodes and values. An edit that is not allowed, such as one with a removed value or with a
// node of another graph, throws a std::runtime_error that names it. Threads may call const members
// at once.
class ONNX_LIGHT_IR_API Graph {
 public:
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // The field `name` of GraphProto.
  const std::string& name() const { return details_.name(); }
  void set_name(std::string_view name) { details_.set_name(name); }
  // Its other fields, such as the doc string. This message holds no nodes, values or declarations.
  const GraphProto& details() const { return details_; }
  GraphProto& mutable_details() { return details_; }
  // For a subgraph, the node whose attribute it is, and that node's graph. Otherwise both are null.
  Node* owner() const { return owner_; }
  Graph* parent() const { return owner_ != nullptr ? &owner_->graph() : nullptr; }
  // Whether it is the body of a Function. This is false for the subgraphs in a body.
  bool is_function_body() const { return is_function_body_; }
  // Returns the version of a domain that its model or function imports: 0 if there is no import,
  // and the highest if there are several.
  int64_t opset(std::string_view domain = {}) const;
  // Returns this graph and its subgraphs at any depth, each before those inside it.
  std::vector<Graph*> graphs();

  // Its nodes, without those of subgraphs. They are in the order in which they were read or
  // inserted, which need not be topological. The first and the last are null in an empty graph.
  NodeRange nodes() const { return NodeRange(first_); }
  Node* first_node() const { return first_; }
  Node* last_node() const { return last_; }
  size_t node_count() const { return node_count_; }
  // Its inputs, with those that have an initializer as their default, and its outputs.
  const std::vector<Value*>& inputs() const { return inputs_; }
  std::vector<Value*> outputs() const;
  // Returns the values that have an initializer, dense or sparse.
  std::vector<Value*> initializers() const;

  // These look for a name in this graph, and then in the graphs around it. If there is no such
  // value, FindValue returns null and GetValue throws.
  Value* FindValue(std::string_view name) const;
  Value* GetValue(std::string_view name) const;
  // Returns `hint`, with a number added if this graph or one around it already uses that name.
  std::string FreshName(std::string_view hint);

  // These append an input. They throw if the name is empty, or a value of this graph has it.
  Value* AddInput(std::string_view name);
  Value* AddInput(std::string_view name, TypeProto type);
  Value* AddInput(std::string_view name, int32_t data_type, const Shape& shape) {
    return AddInput(name, TensorType(data_type, shape));
  }
  // Adds a constant with the name of the tensor, made unique by FreshName. A function cannot have
  // initializers, so in its body this adds a Constant node and returns its output.
  Value* AddInitializer(TensorProto tensor);
  // Appends a value of this graph, or of one around it, to the outputs.
  void AddOutput(Value* value);
  // The same for a value of this graph, which it also renames and declares.
  void AddOutput(Value* value, std::string_view name, int32_t data_type, const Shape& shape);
  // Replaces the list of outputs. Nodes that only the old outputs needed stay in the graph.
  void SetOutputs(const std::vector<Value*>& values);
  // These give a value of this graph a new source. It keeps its name and its readers, and loses its
  // former source, be that a node's output, an initializer or a place among the inputs.
  void MakeInput(Value* value);
  void MakeInitializer(Value* value, TensorProto tensor);
  // The same with a sparse tensor. It throws in the body of a function.
  void MakeSparseInitializer(Value* value, SparseTensorProto tensor);
  // Takes inputs that have an initializer off the list of inputs, which makes them constants.
  // Throws, and changes nothing, if one has no initializer.
  void FreezeInputs(const std::vector<Value*>& values);
  // Removes an input or an initializer. Throws if it is still in use, or is the output of a node.
  void Remove(Value* value);

  // Appends a node, whose outputs get unused names. A null among the inputs skips that input. The
  // node is not checked against the schema of its operator. If it throws, no node is added.
  Node* AddNode(Op op, const std::vector<Value*>& inputs, std::vector<Attribute> attributes = {},
                size_t output_count = 1) {
    return InsertNode(nullptr, op, inputs, std::move(attributes), output_count);
  }
  // Appends a node with one output, and returns that output.
  Value* Apply(Op op, const std::vector<Value*>& inputs, std::vector<Attribute> attributes = {}) {
    return AddNode(op, inputs, std::move(attributes))->output();
  }
  // As AddNode, but puts the node before `position`, or at the end if that is null.
  Node* InsertNode(Node* position, Op op, const std::vector<Value*>& inputs,
                   std::vector<Attribute> attributes = {}, size_t output_count = 1);
  // Puts a new node in the place of `old`, and gives it the name and the outputs of `old`. Nodes
  // and initializers that only `old` needed are removed too, so replacing the last node of a
  // pattern replaces the whole pattern.
  Node* ReplaceNode(Node* old, Op op, const std::vector<Value*>& inputs,
                    std::vector<Attribute> attributes = {});
  // Moves a node before `position`, or to the end if that is null.
  void MoveNode(Node* node, Node* position);
  // Removes a node with its outputs and subgraphs. Throws if one of its outputs is in use.
  void Remove(Node* node);
  // Removes the value if it is an unused initializer, or its producer if all outputs of that are
  // unused. It then does the same for all that the producer read. Inputs of a graph stay. The value
  // may be null, or belong to a graph around this one.
  void RemoveIfUnused(Value* value);

  // Makes the nodes that read `from`, in subgraphs too, read `to`. The producer of `to` is the
  // exception, so that one node can be put after a value. If `from` is exposed, `to` takes its name
  // and its place among the outputs; where `to` cannot, a new Identity node does. The producer of
  // `from` stays. Throws unless the graph of `from` can see `to`.
  void ReplaceAllUses(Value* from, Value* to);
  // Whether ReplaceAllUses would add an Identity node.
  static bool ReplacementNeedsIdentity(const Value& from, const Value& to);

  // Returns the nodes, each after those that feed it or its subgraphs. A graph that is in order
  // keeps its order. A cycle is a BadModelError that names a value on it.
  std::vector<Node*> TopologicalOrder() const;
  // Puts the nodes of this graph and of all its subgraphs in that order.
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
