// The values of a graph: their names, sources and replacement.
#include <algorithm>

#include "onnxlight/ir/names.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

using utils::Quoted;

namespace {

// Looks from both ends, where a loop that removes many finds its next one.
void EraseOnce(std::vector<Value*>& values, const Value* value) {
  for (size_t i = 0; 2 * i < values.size(); ++i) {
    for (const size_t index : {i, values.size() - 1 - i}) {
      if (values[index] != value) continue;
      values.erase(values.begin() + static_cast<ptrdiff_t>(index));
      return;
    }
  }
}

}  // namespace

std::vector<Value*> Graph::outputs() const {
  std::vector<Value*> values;
  values.reserve(outputs_.size());
  for (const Declaration& output : outputs_) values.push_back(output.value);
  return values;
}

std::vector<Value*> Graph::initializers() const {
  std::vector<Value*> values = initializers_;
  std::erase_if(values, [](const Value* value) { return !value->tensor_ && !value->sparse_; });
  return values;
}

Value* Graph::FindValue(std::string_view name) const {
  for (const Graph* graph = this; graph != nullptr; graph = graph->parent()) {
    if (Value* value = graph->names_->Find(name)) return value;
  }
  return nullptr;
}

Value* Graph::GetValue(std::string_view name) const {
  Value* value = FindValue(name);
  if (value == nullptr) wire::Fail({"the graph has no value ", Quoted(name)});
  return value;
}

bool Graph::IsNameTaken(std::string_view name) const {
  for (const Graph* graph = this; graph != nullptr; graph = graph->parent()) {
    if (graph->names_->Find(name) != nullptr || graph->names_->reserved.contains(name)) return true;
  }
  return false;
}

std::string Graph::FreshName(std::string_view hint) {
  if (hint.empty()) hint = "value";
  std::string name(hint);
  while (IsNameTaken(name)) name = wire::Concat({hint, "_", ++root_->name_counter_});
  return name;
}

Value* Graph::NewValue(std::string name) {
  if (name.empty()) wire::Fail({"a value has no name"});
  Value* value = &value_storage_.emplace_back(GraphKey(), *this, std::move(name));
  if (!names_->values.try_emplace(value->name_, value).second) {
    value->removed_ = true;
    wire::Fail({"value ", Quoted(value->name_), " is defined twice"});
  }
  return value;
}

void Graph::Rename(Value& value, std::string name) {
  RequireOwn(&value);
  if (name == value.name_) return;
  const auto refuse = [&](const char* obstacle) {
    wire::Fail({"cannot rename ", Quoted(value.name_), " to ", Quoted(name), ": ", obstacle});
  };
  if (name.empty()) refuse("a value needs a name");
  if (value.pinned_) refuse("it is pinned");
  if (names_->Find(name) != nullptr) refuse("another value has that name");
  MarkEdited();
  names_->values.erase(value.name_);
  value.name_ = std::move(name);
  names_->values.try_emplace(value.name_, &value);
}

void Graph::RequireVisible(const Value& value) const {
  if (value.removed_) wire::Fail({"value ", Quoted(value.name_), " has been removed"});
  for (const Graph* graph = this; graph != nullptr; graph = graph->parent()) {
    if (graph == value.graph_) return;
  }
  wire::Fail({"value ", Quoted(value.name_), " belongs to another graph"});
}

void Graph::RequireOwn(const Value* value) const {
  if (value == nullptr) wire::Fail({"a value is needed, not null"});
  RequireVisible(*value);
  if (value->graph_ != this)
    wire::Fail({"value ", Quoted(value->name_), " belongs to an outer graph"});
}

void Graph::Undefine(Value& value) {
  MarkEdited();
  if (value.producer_ != nullptr) value.producer_->outputs_[value.output_index_] = nullptr;
  if (value.is_input_) EraseOnce(inputs_, &value);
  value.producer_ = nullptr;
  value.output_index_ = 0;
  value.is_input_ = false;
  value.tensor_.reset();
  value.sparse_.reset();
}

void Graph::Forget(Value& value) {
  Undefine(value);
  names_->values.erase(value.name_);
  value.info_.reset();
  value.removed_ = true;
}

void Graph::Remove(Value* value) {
  RequireOwn(value);
  if (value->producer_ != nullptr || !value->is_unused()) {
    wire::Fail({"cannot remove ", Quoted(value->name_), ": it is ",
                value->producer_ != nullptr ? "an output of a node" : "still in use"});
  }
  Forget(*value);
}

Value* Graph::AddInput(std::string_view name) {
  Value* value = NewValue(std::string(name));
  MakeInput(value);
  return value;
}

Value* Graph::AddInput(std::string_view name, TypeProto type) {
  Value* value = AddInput(name);
  value->set_type(std::move(type));
  return value;
}

void Graph::MakeInput(Value* value) {
  RequireOwn(value);
  if (const std::optional<Shape> shape = value->shape(); shape && value->type() == nullptr) {
    value->set_type(TensorType(value->data_type(), *shape));
  }
  const bool was_input = std::exchange(value->is_input_, false);
  Undefine(*value);
  if (!was_input) inputs_.push_back(value);
  value->is_input_ = true;
}

void Graph::FreezeInputs(const std::vector<Value*>& values) {
  for (const Value* value : values) {
    RequireOwn(value);
    if (!value->tensor_ && !value->sparse_) wire::Fail({Quoted(value->name_), " has no default"});
  }
  MarkEdited();
  for (Value* value : values) value->is_input_ = false;
  std::erase_if(inputs_, [](const Value* value) { return !value->is_input_; });
}

Value* Graph::AddInitializer(TensorProto tensor) {
  Value* value = NewValue(FreshName(tensor.name()));
  MakeInitializer(value, std::move(tensor));
  return value;
}

void Graph::MakeInitializer(Value* value, TensorProto tensor) {
  RequireOwn(value);
  if (is_function_body_) {
    Node* node = InsertNode(first_, "Constant", {}, {}, 0);
    node->SetAttribute({"value", std::move(tensor)});
    return node->SetOutput(0, value);
  }
  Undefine(*value);
  value->tensor_ = std::make_unique<TensorProto>(std::move(tensor));
  ListInitializer(*value);
}

void Graph::MakeSparseInitializer(Value* value, SparseTensorProto tensor) {
  RequireOwn(value);
  if (is_function_body_) wire::Fail({"a function cannot hold ", Quoted(value->name_)});
  Undefine(*value);
  value->sparse_ = std::make_unique<SparseTensorProto>(std::move(tensor));
  ListInitializer(*value);
}

void Graph::ListInitializer(Value& value) {
  if (!std::exchange(value.in_initializers_, true)) initializers_.push_back(&value);
}

void Graph::AddOutput(Value* value) {
  if (value == nullptr) wire::Fail({"an output needs a value, not null"});
  RequireVisible(*value);
  MarkEdited();
  outputs_.push_back({value, nullptr});
  ++value->output_count_;
  value->graph_->names_->output_places[value].push_back({this, outputs_.size() - 1});
}

void Graph::AddOutput(Value* value, std::string_view name, int32_t data_type, const Shape& shape) {
  RequireOwn(value);
  value->set_name(name);
  value->set_type(TensorType(data_type, shape));
  AddOutput(value);
}

void Graph::SetOutputs(const std::vector<Value*>& values) {
  for (const Value* value : values) {
    if (value == nullptr) wire::Fail({"an output needs a value, not null"});
    RequireVisible(*value);
  }
  MarkEdited();
  for (const Declaration& output : outputs_) --output.value->output_count_;
  outputs_.clear();
  for (Value* value : values) AddOutput(value);
}

bool Graph::ReplacementNeedsIdentity(const Value& from, const Value& to) {
  return from.is_exposed() &&
         (to.graph_ != from.graph_ || to.is_input_ || to.is_exposed() || from.is_input_);
}

void Graph::ReplaceAllUses(Value* from, Value* to) {
  if (from == nullptr || to == nullptr) wire::Fail({"a value is needed, not null"});
  RequireVisible(*from);
  from->graph_->RequireVisible(*to);
  if (from == to) return;
  MarkEdited();
  for (const Use& use : std::vector(from->uses_)) {
    if (use.node != to->producer_) use.node->Connect(use.index, to);
  }
  if (!from->is_exposed()) return;
  Graph& home = *from->graph_;
  if (ReplacementNeedsIdentity(*from, *to)) to = home.Apply("Identity", {to});
  home.TakeOver(*from, *to);
}

void Graph::TakeOver(Value& from, Value& to) {
  if (from.is_input_) {
    // Callers know it by its name, so only the outputs can move on.
    if (from.info_) to.mutable_info() = *from.info_;
  } else {
    const bool pinned = std::exchange(from.pinned_, false);
    std::string name = from.name_;
    Rename(from, FreshName(name));
    Rename(to, std::move(name));
    to.pinned_ = pinned;
    if (from.info_) to.info_.swap(from.info_);
  }
  for (const Names::OutputPlace& place : std::exchange(names_->output_places[&from], {})) {
    std::vector<Declaration>& outputs = place.graph->outputs_;
    if (place.index >= outputs.size() || outputs[place.index].value != &from) continue;
    outputs[place.index].value = &to;
    --from.output_count_;
    ++to.output_count_;
    to.graph_->names_->output_places[&to].push_back(place);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
