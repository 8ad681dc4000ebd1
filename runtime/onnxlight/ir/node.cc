#include "onnxlight/ir/node.h"

#include <algorithm>
#include <unordered_set>

#include "onnxlight/ir/graph.h"
#include "onnxlight/ir/subgraph_attributes.h"
#include "onnxlight/ops/attributes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

using utils::Printable;
using utils::Quoted;

Node::~Node() = default;

void Node::set_op(Op op) {
  const std::string new_domain(op.domain);  // It may be a view of the present one.
  details_->set_op_type(std::string(op.type));
  details_->clear_domain();
  if (!new_domain.empty()) details_->set_domain(new_domain);
  op_is_new_ = true;
}

NodeProto Node::details() const {
  NodeProto rest = *details_;
  rest.clear_input();
  rest.clear_output();
  rest.clear_attribute();
  return rest;
}

NodeProto& Node::mutable_details() {
  TakeApart();
  return *details_;
}

void Node::TakeApart() {
  if (!std::exchange(whole_, false)) return;
  details_->clear_input();
  details_->clear_output();
  for (size_t i = attributes_.size(); i-- > 0;) {
    attributes_[i].owned_.reset(details_->mutable_attribute()->ReleaseLast());
  }
}

int64_t Node::opset() const { return graph_->opset(domain()); }

std::string Node::Describe() const {
  if (!name().empty())
    return wire::Concat({"node ", Quoted(name()), " (", Printable(op_type()), ")"});
  std::string text = "the " + Printable(op_type()) + " node";
  const auto first = std::ranges::find_if(outputs_, [](Value* value) { return value != nullptr; });
  return first != outputs_.end() ? text + " that makes " + Quoted((*first)->name()) : text;
}

Node* Node::next() const {
  Node* node = next_;
  while (node != nullptr && node->removed_) node = node->next_;
  return node;
}

void Node::RequireLive() const {
  if (removed_) wire::Fail({Describe(), " has been removed"});
}

void Node::Connect(size_t index, Value* value) {
  if (Value* old = inputs_[index]) {
    const Use last = old->uses_.back();
    old->uses_[use_positions_[index]] = last;
    last.node->use_positions_[last.index] = use_positions_[index];
    old->uses_.pop_back();
    inputs_[index] = nullptr;
  }
  if (value == nullptr) return;
  use_positions_[index] = static_cast<uint32_t>(value->uses_.size());
  value->uses_.push_back({this, index});
  inputs_[index] = value;
}

void Node::SetInput(size_t index, Value* value) {
  RequireLive();
  if (value != nullptr) graph_->RequireVisible(*value);
  graph_->MarkEdited();
  use_positions_.resize(std::max(inputs_.size(), index + 1));
  inputs_.resize(use_positions_.size());
  Connect(index, value);
}

void Node::SetInputs(
    std::vector<Value*> values) {  // NOLINT(performance-unnecessary-value-param): it may be inputs_
  RequireLive();
  for (const Value* value : values) {
    if (value != nullptr) graph_->RequireVisible(*value);
  }
  graph_->MarkEdited();
  for (size_t i = 0; i < inputs_.size(); ++i) Connect(i, nullptr);
  use_positions_.resize(values.size());
  inputs_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) Connect(i, values[i]);
}

void Node::SetOutput(size_t index, Value* value) {
  RequireLive();
  if (value != nullptr) graph_->RequireOwn(value);
  outputs_.resize(std::max(outputs_.size(), index + 1));
  Value* old = outputs_[index];
  if (old == value) return;
  if (old != nullptr) {
    graph_->Undefine(*old);
    if (old->is_unused()) graph_->Forget(*old);
  }
  if (value == nullptr) return;
  graph_->Undefine(*value);
  value->producer_ = this;
  value->output_index_ = static_cast<uint32_t>(index);
  outputs_[index] = value;
}

Value* Node::AddOutput(std::string_view hint) {
  RequireLive();
  Value* value = graph_->NewValue(graph_->FreshName(hint.empty() ? op_type() : hint));
  SetOutput(outputs_.size(), value);
  return value;
}

const Attribute* Node::attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes_, name, &Attribute::name);
  return found != attributes_.end() ? &*found : nullptr;
}

const AttributeProto* Node::Find(std::string_view name, AttributeProto::AttributeType type) const {
  const Attribute* found = attribute(name);
  if (found == nullptr) return nullptr;
  if (found->is_reference()) {
    wire::Fail({Describe(), ": attribute ", Quoted(name), " depends on the function's caller"});
  }
  if (!ops::HasType(found->proto(), type)) {
    wire::Fail(wire::kBadModel, {Describe(), ": attribute ", Quoted(name), " is ",
                                 AttributeProto::AttributeType_Name(ops::TypeOf(found->proto())),
                                 ", not ", AttributeProto::AttributeType_Name(type)});
  }
  return &found->proto();
}

int64_t Node::Int(std::string_view name, int64_t fallback) const {
  const AttributeProto* found = Find(name, AttributeProto::INT);
  return found != nullptr ? found->i() : fallback;
}

float Node::Float(std::string_view name, float fallback) const {
  const AttributeProto* found = Find(name, AttributeProto::FLOAT);
  return found != nullptr ? found->f() : fallback;
}

std::string_view Node::String(std::string_view name, std::string_view fallback) const {
  const AttributeProto* found = Find(name, AttributeProto::STRING);
  return found != nullptr ? std::string_view(found->s()) : fallback;
}

std::vector<int64_t> Node::Ints(std::string_view name, std::vector<int64_t> fallback) const {
  const AttributeProto* found = Find(name, AttributeProto::INTS);
  if (found != nullptr) fallback.assign(found->ints().begin(), found->ints().end());
  return fallback;
}

std::vector<float> Node::Floats(std::string_view name, std::vector<float> fallback) const {
  const AttributeProto* found = Find(name, AttributeProto::FLOATS);
  if (found != nullptr) fallback.assign(found->floats().begin(), found->floats().end());
  return fallback;
}

void Node::SetAttribute(Attribute attribute) {
  RequireLive();
  graph_->MarkEdited();
  TakeApart();
  const size_t graph_count = graph_->children_.size();
  try {
    if (attribute.graphs_.empty()) {
      DecodeSubgraphs(*this, attribute);
    } else {
      CopySubgraphs(*this, attribute);
    }
  } catch (...) {
    for (size_t i = graph_count; i < graph_->children_.size(); ++i)
      graph_->children_[i]->Dissolve();
    throw;
  }
  const auto old = std::ranges::find(attributes_, attribute.name(), &Attribute::name);
  if (old == attributes_.end()) return attributes_.push_back(std::move(attribute));
  for (Graph* graph : old->graphs_) graph->Dissolve();
  *old = std::move(attribute);
}

void Node::RemoveAttribute(std::string_view name) {
  const auto old = std::ranges::find(attributes_, name, &Attribute::name);
  if (old == attributes_.end()) return;
  TakeApart();
  for (Graph* graph : old->graphs_) graph->Dissolve();
  attributes_.erase(old);
}

Graph& Node::AddSubgraph(std::string_view attribute_name) {
  const std::string key(attribute_name);
  Attribute holder(AttributeProto::GRAPH, key);
  holder.proto_->mutable_g()->set_name(key);
  SetAttribute(std::move(holder));
  return *subgraph(key);
}

Graph* Node::subgraph(std::string_view attribute_name) const {
  const Attribute* found = attribute(attribute_name);
  return found != nullptr && found->has_g_ ? found->graphs_[0] : nullptr;
}

std::vector<Graph*> Node::subgraphs() const {
  std::vector<Graph*> graphs;
  for (const Attribute& attribute : attributes_) {
    graphs.insert(graphs.end(), attribute.graphs_.begin(), attribute.graphs_.end());
  }
  return graphs;
}

std::vector<Value*> Node::captures() const {
  std::vector<Value*> captured;
  std::vector<Graph*> graphs = subgraphs();
  if (graphs.empty()) return captured;
  std::unordered_set<const Value*> seen;
  const auto note = [&](Value* value) {
    if (value == nullptr || value->graph().depth_ > graph_->depth_) return;
    if (seen.insert(value).second) captured.push_back(value);
  };
  for (size_t i = 0; i < graphs.size(); ++i) {
    const Graph& graph = *graphs[i];
    for (const Node* node : graph.nodes()) {
      for (Value* value : node->inputs_) note(value);
      for (Graph* inner : node->subgraphs()) graphs.push_back(inner);
    }
    for (Value* value : graph.outputs()) note(value);
  }
  return captured;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
