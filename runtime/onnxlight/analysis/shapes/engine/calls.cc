// Bodies that are inferred more than once: those of functions and of loops.
#include <absl/hash/hash.h>

#include <algorithm>

#include "onnxlight/analysis/shapes/engine/engine.h"
#include "onnxlight/ops/attributes.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// Calls whose arguments differ only in their formulas share a hash. A search among them is linear.
constexpr ptrdiff_t kMostCallsOfOneHash = 16;

template <class T>
void MixInto(size_t& hash, const T& value) {
  hash = absl::Hash<std::pair<size_t, T>>()({hash, value});
}

void MixInto(size_t& hash, const Sizes& sizes) {
  for (const Size& size : sizes) MixInto(hash, std::pair(size.least(), size.newest_anonymous()));
}

void MixInto(size_t& hash, const Type& type) {
  MixInto(hash, std::pair(type.element_type, type.length.least()));
  if (type.shape) MixInto(hash, *type.shape);
  if (type.elements != nullptr) MixInto(hash, *type.elements);
  if (type.item != nullptr) MixInto(hash, *type.item);
}

}  // namespace

Type WithoutSymbolsAfter(uint64_t mark, Type type) {
  const auto forget = [&](Size& size) {
    if (size.newest_anonymous() > mark) size = {};
  };
  forget(type.length);
  if (type.shape) std::for_each(type.shape->begin(), type.shape->end(), forget);
  if (type.elements != nullptr) {
    auto elements = std::make_shared<Sizes>(*type.elements);
    std::for_each(elements->begin(), elements->end(), forget);
    type.elements = std::move(elements);
  }
  if (type.item != nullptr)
    type.item = std::make_shared<Type>(WithoutSymbolsAfter(mark, *type.item));
  if (type.items != nullptr) {
    auto items = std::make_shared<std::vector<Type>>();
    for (const Type& item : *type.items) items->push_back(WithoutSymbolsAfter(mark, item));
    type.items = std::move(items);
  }
  return type;
}

Engine::Argument Engine::Resolve(const ir::Node& node, std::string_view name, const Call* call) {
  const ir::Attribute* attribute = node.attribute(name);
  if (attribute == nullptr) return {};
  if (!attribute->is_reference()) {
    const ir::Graph* graph = attribute->graphs().empty() ? nullptr : attribute->graphs()[0];
    return {&attribute->proto(), graph, call};
  }
  if (call == nullptr) return {};
  const std::string& parameter = attribute->proto().ref_attr_name();
  const Argument given = Resolve(*call->node, parameter, call->caller);
  if (given.proto != nullptr) return given;
  return {ops::FindAttribute(call->function->details().attribute_proto(), parameter)};
}

// A call like an earlier one has its result, so a tree of calls takes no exponential time.
void Engine::InferCall(RuleContext& c, const ir::Function& function) {
  if (c.input_count() > function.body().inputs().size()) {
    return c.RequireToRun(
        false, {function.Describe(), " has only ", function.body().inputs().size(), " inputs"});
  }
  for (const Call* call = running_; call != nullptr; call = call->running) {
    if (call->function != &function) continue;
    return Report(c, ShapeFault::kLimit, {function.Describe(), " is called from within itself"});
  }
  if (!MayNest(c)) return;

  CallResult result{&function, {}, {}, {}};
  size_t hash = 0;
  MixInto(hash, &function);
  for (size_t i = 0; i < function.body().inputs().size(); ++i) {
    result.inputs.push_back({c.Input(i), !c.HasInput(i)});
    MixInto(hash, c.Input(i));
  }
  // A graph may read values around it, which the arguments do not show.
  bool is_repeatable = true;
  for (const ir::Attribute& attribute : c.node().attributes()) {
    const Argument argument = Resolve(c.node(), attribute.name());
    is_repeatable &= argument.graph == nullptr;
    result.attributes.emplace_back(attribute.name(), argument.proto);
    MixInto(hash, argument.proto);
  }
  // Faults in a dead branch go unreported, so a live call must not reuse its result.
  MixInto(hash, is_dead_);
  const auto [first, last] = call_results_.equal_range(hash);
  const auto earlier = std::find_if(first, last, [&](const auto& entry) {
    return entry.second.function == &function && entry.second.inputs == result.inputs &&
           entry.second.attributes == result.attributes;
  });
  is_repeatable &= std::distance(first, last) < kMostCallsOfOneHash;
  const bool is_new = earlier == last;
  if (is_new && !has_work_left()) {
    return Report(c, ShapeFault::kLimit,
                  {"the calls stand for more than ", ops::kMostInlinedNodes, " different nodes"});
  }
  result.outputs = is_new ? InferBody(result, c.node()) : earlier->second.outputs;
  c.Require(c.output_count() <= result.outputs.size(),
            {function.Describe(), " has only ", result.outputs.size(), " outputs"});
  std::copy_n(result.outputs.begin(), c.output_count(), c.outputs_.begin());
  if (is_new && is_repeatable) call_results_.emplace(hash, std::move(result));
}

std::vector<Type> Engine::InferBody(const CallResult& arguments, const ir::Node& node) {
  const ir::Graph& body = arguments.function->body();
  const Call call{&node, arguments.function, call_, running_};
  const ScopedValue<const Call*> resolving(call_, &call);
  const ScopedValue<const Call*> running(running_, &call);
  const ScopedValue depth(depth_, depth_ + 1);
  const uint64_t mark = newest_symbol_;
  for (size_t i = 0; i < arguments.inputs.size(); ++i)
    slots_[body.inputs()[i]] = arguments.inputs[i];
  InferInitializers(body);
  std::vector<Type> outputs = InferNodes(body);
  for (Type& output : outputs) output = WithoutSymbolsAfter(mark, std::move(output));
  return outputs;
}

std::vector<Type> Iteration::Infer(std::vector<Type> inputs) const {
  std::vector<Type> outputs = c_.InferSubgraph("body", std::move(inputs));
  for (Type& output : outputs) output = WithoutSymbolsAfter(mark_, std::move(output));
  return outputs;
}

Type Iteration::Growth(size_t input, size_t output) const {
  const Type& before = c_.engine_.TypeOf(body()->inputs()[input]);
  const Type& after = c_.engine_.TypeOf(body()->outputs()[output]);
  Type growth = Type::Tensor(0, Sizes());
  growth.length = after.length - before.length;
  for (int axis = 0; before.rank() == after.rank() && axis < after.rank(); ++axis) {
    growth.shape->push_back(after.size(axis) - before.size(axis));
  }
  return WithoutSymbolsAfter(mark_, std::move(growth));
}

std::vector<Type> Iteration::InferDeadBranch(RuleContext& c, std::string_view name) {
  const ScopedValue is_dead(c.engine_.is_dead_, true);
  return c.InferSubgraph(name, {});
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
