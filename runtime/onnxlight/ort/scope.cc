#include "onnxlight/ort/scope.h"

#include "onnxlight/ort/output_types.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using utils::Quoted;
using wire::Fail;

bool FormatHolds(const TypeProto& type) {
  if (type.has_sequence_type()) return FormatHolds(type.sequence_type().elem_type());
  return type.has_map_type() ? FormatHolds(type.map_type().value_type()) : type.has_tensor_type();
}

}  // namespace

Scope::Scope(GraphProto& graph, Scope* outer) : graph_(graph), outer_(outer) {
  for (const auto* values : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const ValueInfoProto& value : *values) {
      const auto [entry, is_new] = declared_.try_emplace(value.name(), value);
      if (!is_new && !IsComplete(entry->second.type())) entry->second = value;
    }
  }
  graph.clear_value_info();
}

const TypeProto& Scope::Record(ValueInfoProto value, bool is_outer) {
  ValueInfoProto& entry = *graph_.add_value_info() = std::move(value);
  if (!known_.emplace(entry.name(), Known{&entry, is_outer}).second) {
    Fail({"the value ", Quoted(entry.name()), " is defined twice"});
  }
  return entry.type();
}

const TypeProto& Scope::Define(const std::string& name, const TypeProto& derived, bool is_certain) {
  ValueInfoProto value;
  if (const auto found = declared_.find(name); found != declared_.end()) value = found->second;
  value.set_name(name);
  if (!IsComplete(value.type())) *value.mutable_type() = derived;
  if (!IsComplete(value.type())) {
    Fail({"the type of ", Quoted(name), " cannot be derived; declare it in the graph"});
  }
  if (!FormatHolds(value.type())) {
    Fail({"the type of ", Quoted(name), " is ", Describe(value.type()),
          ", which the .ort format cannot hold"});
  }
  if (is_certain && IsComplete(derived) && Describe(value.type()) != Describe(derived)) {
    Fail(
        {Quoted(name), " is declared as ", Describe(value.type()), ", but is ", Describe(derived)});
  }
  return Record(std::move(value), false);
}

void Scope::DefineInitializer(const std::string& name, int32_t data_type,
                              const utils::RepeatedField<int64_t>& dims) {
  TypeProto type = TensorOf(data_type);
  TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
  for (const int64_t size : dims) shape.add_dim()->set_dim_value(size);
  // Its own shape is better than a declared one; and onnxruntime makes a sparse one dense.
  if (const auto found = declared_.find(name); found != declared_.end()) found->second.clear_type();
  Define(name, type, true);
}

const TypeProto& Scope::Use(const std::string& name) {
  if (const auto found = known_.find(name); found != known_.end()) {
    return found->second.value->type();
  }
  if (outer_ == nullptr) Fail({"nothing defines the value ", Quoted(name)});
  ValueInfoProto value;
  value.set_name(name);
  *value.mutable_type() = outer_->Use(name);
  return Record(std::move(value), true);
}

bool Scope::Owns(const std::string& name) const {
  const auto found = known_.find(name);
  return found != known_.end() && !found->second.is_outer;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
