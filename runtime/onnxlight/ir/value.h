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

// Only a graph can make one, and so only a graph can make its parts.
class GraphKey {
  friend class Graph;
  GraphKey() = default;
};

// Input number `index` of `node`.
struct Use {
  Node* node;
  size_t index;
};

// An input of a graph, an initializer, or an output of a node. A pointer to one is valid as long
// as its model, even after its removal.
class ONNX_LIGHT_IR_API Value {
 public:
  Value(GraphKey /*key*/, Graph& graph, std::string name)
      : graph_(&graph), name_(std::move(name)) {}
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value();

  const std::string& name() const { return name_; }
  // Throws if the graph has another value of that name, or this one is pinned.
  void set_name(std::string_view name);
  // Where it is defined. Subgraphs of that graph may use it too.
  Graph& graph() const { return *graph_; }
  bool is_removed() const { return removed_; }

  // Null for inputs and initializers.
  Node* producer() const { return producer_; }
  // The producer if it is this operator, or else null.
  Node* producer(std::string_view op_type, std::string_view domain = {}) const;
  size_t output_index() const { return output_index_; }
  // In no fixed order, and with those in subgraphs. An edit invalidates the span.
  std::span<const Use> uses() const { return uses_; }
  // The node that holds its only use, if that is in the same graph and the value is not exposed.
  Node* sole_user() const;
  Node* sole_user(std::string_view op_type, std::string_view domain = {}) const;

  bool is_input() const { return is_input_; }
  bool is_output() const { return output_count_ != 0; }
  // Named by training info, a quantization annotation or a sharding spec, so it keeps its name.
  bool is_pinned() const { return pinned_; }
  // Wanted by something other than nodes.
  bool is_exposed() const { return is_output() || pinned_; }
  bool is_unused() const { return uses_.empty() && !is_exposed(); }

  // Null if it has none. The tensor's own name is not kept up to date.
  const TensorProto* initializer() const { return tensor_.get(); }
  TensorProto* mutable_initializer() { return tensor_.get(); }
  const SparseTensorProto* sparse_initializer() const { return sparse_.get(); }
  // The tensor that it holds in every run: an initializer, or the `value` of a Constant node. Null
  // for an initializer that a caller or training may replace, and for data that is not loaded.
  const TensorProto* constant() const;

  // As declared; null if it is not. Nothing is inferred.
  const TypeProto* type() const { return info_ && info_->has_type() ? &info_->type() : nullptr; }
  void set_type(TypeProto type);
  // Of a tensor, from its constant or else its declaration. 0 or nothing where unknown.
  int32_t data_type() const;
  std::optional<Shape> shape() const;
  // Its declaration, for the doc string and metadata. The name in it is not kept up to date.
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
