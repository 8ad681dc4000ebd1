// A graph and its nodes. graph_values.cc has the rest.
#include "onnxlight/ir/graph.h"

#include <algorithm>

#include "onnxlight/ir/names.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

std::string WhyNeeded(const Value& value) {
  if (value.is_output()) return "an output of the graph";
  if (value.is_pinned()) return "pinned";
  return "read by " + value.uses()[0].node->Describe();
}

}  // namespace

Graph::Graph(Node* owner, const OpsetImports* opsets)
    : owner_(owner),
      root_(owner != nullptr ? owner->graph().root_ : this),
      depth_(owner != nullptr ? owner->graph().depth_ + 1 : 0),
      opsets_(opsets),
      names_(std::make_unique<Names>()) {}

Graph::~Graph() = default;

int64_t Graph::opset(std::string_view domain) const { return ops::ImportedOpset(*opsets_, domain); }

std::vector<Graph*> Graph::graphs() {
  std::vector<Graph*> all = {this};
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i]->children_.empty()) continue;
    for (const Node* node : all[i]->nodes()) {
      for (Graph* inner : node->subgraphs()) all.push_back(inner);
    }
  }
  return all;
}

Graph& Graph::NewSubgraph(Node& owner) {
  children_.push_back(std::unique_ptr<Graph>(new Graph(&owner, opsets_)));
  return *children_.back();
}

Node* Graph::NewNode(std::unique_ptr<NodeProto> details, Node* position) {
  Node* node =
      &node_storage_.emplace_back(GraphKey(), *this, node_storage_.size(), std::move(details));
  Link(node, position);
  return node;
}

void Graph::Link(Node* node, Node* position) {
  Node*& previous = position != nullptr ? position->previous_ : last_;
  node->previous_ = previous;
  node->next_ = position;
  (previous != nullptr ? previous->next_ : first_) = node;
  previous = node;
  ++node_count_;
}

void Graph::Unlink(Node* node) {
  (node->previous_ != nullptr ? node->previous_->next_ : first_) = node->next_;
  (node->next_ != nullptr ? node->next_->previous_ : last_) = node->previous_;
  --node_count_;
}

void Graph::RequireOwn(const Node* node) const {
  if (node == nullptr) wire::Fail({"a node is needed, not null"});
  node->RequireLive();
  if (node->graph_ != this) wire::Fail({node->Describe(), " belongs to another graph"});
}

Node* Graph::InsertNode(Node* position, Op op, const std::vector<Value*>& inputs,
                        std::vector<Attribute> attributes, size_t output_count) {
  if (position != nullptr) RequireOwn(position);
  if (op.type.empty()) wire::Fail({"a node needs an operator"});
  Node* node = NewNode(std::make_unique<NodeProto>(), position);
  try {
    node->set_op(op);
    node->SetInputs(inputs);
    for (Attribute& attribute : attributes) node->SetAttribute(std::move(attribute));
    for (size_t i = 0; i < output_count; ++i) node->AddOutput();
  } catch (...) {
    Discard(node);
    throw;
  }
  return node;
}

Node* Graph::ReplaceNode(Node* old, Op op, const std::vector<Value*>& inputs,
                         std::vector<Attribute> attributes) {
  RequireOwn(old);
  Node* node = InsertNode(old, op, inputs, std::move(attributes), 0);
  if (!old->name().empty()) node->set_name(old->name());
  for (size_t i = 0; i < old->outputs_.size(); ++i) node->SetOutput(i, old->outputs_[i]);
  std::vector<Value*> read = old->captures();
  read.insert(read.end(), old->inputs_.begin(), old->inputs_.end());
  Discard(old);
  for (Value* value : read) RemoveIfUnused(value);
  return node;
}

void Graph::MoveNode(Node* node, Node* position) {
  RequireOwn(node);
  if (position != nullptr) RequireOwn(position);
  if (node == position) return;
  MarkEdited();
  Unlink(node);
  Link(node, position);
}

void Graph::Remove(Node* node) {
  RequireOwn(node);
  for (const Value* value : node->outputs_) {
    if (value == nullptr || value->is_unused()) continue;
    wire::Fail({"cannot remove ", node->Describe(), ": ", utils::Quoted(value->name()), " is ",
                WhyNeeded(*value)});
  }
  Discard(node);
}

void Graph::Discard(Node* node) {
  MarkEdited();
  for (size_t i = 0; i < node->inputs_.size(); ++i) node->Connect(i, nullptr);
  for (Graph* inner : node->subgraphs()) inner->Dissolve();
  for (Value* value : node->outputs_) {
    if (value != nullptr) Forget(*value);
  }
  node->TakeApart();
  node->inputs_.clear();
  node->outputs_.clear();
  node->attributes_.clear();
  node->removed_ = true;
  Unlink(node);
}

void Graph::Dissolve() {
  SetOutputs({});
  while (last_ != nullptr) Discard(last_);
  inputs_.clear();
  for (Value& value : value_storage_) {
    if (!value.removed_) Forget(value);
  }
}

void Graph::RemoveIfUnused(Value* value) {
  const auto is_unused = [](const Node& node) {
    const std::vector<Value*>& outputs = node.outputs_;
    if (outputs.size() == 1) return true;
    // Going on from where the last search ended, each output is passed about once in all.
    size_t& used = node.graph_->names_->used_output[&node];
    for (size_t passed = 0; passed < outputs.size(); ++passed, ++used) {
      const Value* output = outputs[used %= outputs.size()];
      if (output != nullptr && !output->is_unused()) return false;
    }
    return true;
  };
  std::vector<Value*> pending = {value};
  while (!pending.empty()) {
    Value* next = pending.back();
    pending.pop_back();
    if (next == nullptr || next->removed_ || next->is_input_ || !next->is_unused()) continue;
    Node* producer = next->producer_;
    if (producer == nullptr) {
      next->graph_->Forget(*next);
    } else if (is_unused(*producer)) {
      for (Value* captured : producer->captures()) pending.push_back(captured);
      pending.insert(pending.end(), producer->inputs_.begin(), producer->inputs_.end());
      next->graph_->Discard(producer);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
