#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/shape.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

class Graph;
class Node;

// Internal. Only a Graph can make this key, and so only a Graph can construct nodes and values.
class GraphKey {
  friend class Graph;
  GraphKey() = default;
};

// One place where a value is read: input number `index` of `node`.
struct Use {
  Node* node;
  size_t index;
};

// An input of a graph, an initializer, or an output of a node. The model owns it, and a pointer to
// it stays valid even after its removal. Using a removed value in an edit is an error.
class ONNX_LIGHT_IR_API Value {
 public:
  // Internal.
  Value(GraphKey /*key*/, Graph& graph, std::string name)
      : graph_(&graph), name_(std::move(name)) {}
  // To copy a value, use CopyValue.
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value();

  // No other value of its graph has this name.
  const std::string& name() const { return name_; }
  // Renames it wherever it is used. Throws if the name is empty, if another value of its graph has
  // that name, or if this one is pinned.
  void set_name(std::string_view name);
  // The graph that defines it. Subgraphs of that graph may use it too.
  Graph& graph() const { return *graph_; }
  // Whether an edit has taken it out of the graph.
  bool is_removed() const { return removed_; }

  // Returns the node that computes it, or null for an input or an initializer.
  Node* producer() const { return producer_; }
  // Returns the producer if that has this operator, or else null.
  Node* producer(std::string_view op_type, std::string_view domain = {}) const;
  // Which output of its producer it is; 0 if it has no producer.
  size_t output_index() const { return output_index_; }
  // The inputs of nodes that read it, also in subgraphs, in no fixed order. Being an output of a
  // graph is not listed. An edit invalidates the span.
  std::span<const Use> uses() const { return uses_; }
  // These return the node that has its only use, if that node is in the same graph and the value is
  // not exposed; or else null. The second also requires that operator.
  Node* sole_user() const;
  Node* sole_user(std::string_view op_type, std::string_view domain = {}) const;

  // Whether a graph lists it among its inputs, or among its outputs.
  bool is_input() const { return is_input_; }
  bool is_output() const { return output_count_ != 0; }
  // Whether training info, a quantization annotation, a sharding spec or a Gradient node refers to
  // it by name. It can then be neither renamed nor removed.
  bool is_pinned() const { return pinned_; }
  // Whether something other than a node needs it: it is an output, or is pinned.
  bool is_exposed() const { return is_output() || pinned_; }
  // Whether no node reads it and it is not exposed.
  bool is_unused() const { return uses_.empty() && !is_exposed(); }

  // These return its initializer, which the value owns, or null if it has none of that kind. The
  // name inside the tensor is not kept up to date, and is set when the model is written.
  const TensorProto* initializer() const { return tensor_.get(); }
  TensorProto* mutable_initializer() { return tensor_.get(); }
  const SparseTensorProto* sparse_initializer() const { return sparse_.get(); }
  // Returns the tensor that it holds in every run: its initializer, or the attribute `value` of the
  // Constant node that produces it. Returns null for any other value, for an initializer that is
  // also an input, for a pinned value, and for external data that is not loaded.
  const TensorProto* constant() const;

  // Returns the declared type, or null if there is none. Nothing is inferred.
  const TypeProto* type() const { return info_ && info_->has_type() ? &info_->type() : nullptr; }
  // Declares its type, which is written with the inputs, the outputs or the value_info.
  void set_type(TypeProto type);
  // The element type and the shape of a tensor, from its fixed data or else from its declaration.
  // They are 0 and nothing where they are unknown.
  int32_t data_type() const;
  std::optional<Shape> shape() const;
  // Its declaration, with the doc string and metadata. The first returns null if there is none, and
  // the second then adds one. The name in it is not kept up to date.
  const ValueInfoProto* info() const { return info_.get(); }
  ValueInfoProto& mutable_info();

 private:
  friend class Copier;
  friend class Decoder;
  friend class Encoder;
  friend class Graph;
  friend class Node;

  bool is_defined() const { return producer_ != nullptr || is_input_ || tensor_ || sparse_; }
  const TensorProto* FixedTensor() const;

  Graph* graph_;
  std::string name_;
  Node* producer_ = nullptr;
  std::vector<Use> uses_;
  std::unique_ptr<ValueInfoProto> info_;
  std::unique_ptr<TensorProto> tensor_;
  std::unique_ptr<SparseTensorProto> sparse_;
  uint32_t output_index_ = 0;
  uint32_t output_count_ = 0;
  bool is_input_ = false;
  bool pinned_ = false;
  bool removed_ = false;
  bool in_value_info_ = false;    // The graph's list of declarations has an entry for info_.
  bool in_initializers_ = false;  // Likewise for its list of initializers.
  bool retyped_ = false;          // Its other declarations are out of date.
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
