#include "onnxlight/analysis/shapes/engine/engine.h"

#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// A message lists no more of a node's inputs.
constexpr size_t kMostInputsShown = 8;
// Of sequences, optionals and maps in each other. Code on types is recursive.
constexpr int kDeepestType = 16;

// The type of the first input under the same constraint, or else the only one that is allowed.
Type ImpliedType(const ops::Operator& schema, const RuleContext& c, size_t output) {
  const ops::Parameter* parameter = schema.Output(output);
  if (parameter == nullptr) return {};
  for (size_t i = 0; parameter->is_homogeneous && i < c.input_count(); ++i) {
    const ops::Parameter* source = schema.Input(i);
    if (source == nullptr) break;
    const Type& input = c.Input(i);
    const bool is_typed = input.element_type != 0 || input.item != nullptr;
    if (source->constraint == parameter->constraint && source->is_homogeneous && is_typed) {
      return input.WithoutShapes();
    }
  }
  const int32_t only = schema.constraints[parameter->constraint].types.OnlyTensorType();
  return only != 0 ? Type::Tensor(only) : Type();
}

// A rule need not guard against what a bad model makes of its arithmetic.
void DropImpossible(RuleContext& c, Type& type) {
  int nesting = 0;
  for (const Type* inner = type.item.get(); inner != nullptr; inner = inner->item.get()) ++nesting;
  if (nesting > kDeepestType) type = {};
  if (!type.shape || type.shape->size() > kMaxInferredRank) {
    type.shape.reset();
    type.elements = nullptr;
    return;
  }
  for (Size& size : *type.shape) {
    if (!IsNegative(size)) continue;
    c.RequireToRun(false, {"an axis of its result would have the size ", size.number()});
    size = {};
  }
  if (type.elements != nullptr &&
      (!type.StaticShape() || Product(*type.shape) != type.elements->size())) {
    type.elements = nullptr;
  }
}

Type TypeOfInitializer(const ir::Value& value) {
  if (value.initializer() != nullptr) return TypeOfTensor(*value.initializer());
  // Runtimes make it dense, unless it is declared sparse.
  const SparseTensorProto& sparse = *value.sparse_initializer();
  Type type = Type::Tensor(sparse.values().data_type());
  const Sizes shape(sparse.dims().begin(), sparse.dims().end());
  if (shape.size() <= kMaxInferredRank && std::none_of(shape.begin(), shape.end(), IsNegative)) {
    type.shape = shape;
  }
  if (value.type() != nullptr && value.type()->has_sparse_tensor_type()) {
    type.kind = Type::kSparseTensor;
  }
  return type;
}

bool HasInitializer(const ir::Value* value) {
  return value->initializer() != nullptr || value->sparse_initializer() != nullptr;
}

}  // namespace

Engine::Engine(const ir::Model& model, InferenceOptions options)
    : main_graph_(model.graph()),
      ir_version_(model.metadata().ir_version),
      options_(std::move(options)),
      declarations_(model.graph(), options_.trusts_inputs) {
  try {
    functions_.emplace(model);
  } catch (const utils::BadModelError& error) {
    // Nothing tells what a call means, nor which nodes are calls.
    if (ShapeFault* fault = NewFault(ShapeFault::kLimit, nullptr, nullptr)) {
      fault->message = error.what();
    }
    return;
  }
  InferMainGraph();
}

const Type& Engine::TypeOf(const ir::Value* value) const {
  const auto found = slots_.find(value);
  return found != slots_.end() ? found->second.type : RuleContext::absent_.Item();
}

void Engine::InferMainGraph() {
  slots_.reserve(main_graph_.node_count());
  InferInitializers(main_graph_);
  const bool lists_constants = ir_version_ > 0 && ir_version_ < 4;
  const bool trusts_defaults =
      options_.defaults == InferenceOptions::kAlways ||
      (options_.defaults == InferenceOptions::kBeforeIrVersion4 && lists_constants);
  for (const ir::Value* input : main_graph_.inputs()) {
    if (HasInitializer(input) && trusts_defaults) continue;
    Type type = declarations_.Read(*input);
    if (type.rank() == 0 && !options_.trusts_inputs) type.shape.reset();
    FillGaps(TypeOf(input), Trust::kElementTypes, type);
    NameUnknownSizes(type);
    slots_[input].type = std::move(type);
  }
  InferNodes(main_graph_);
}

void Engine::InferInitializers(const ir::Graph& graph) {
  for (const ir::Value* value : graph.initializers()) {
    Type type = TypeOfInitializer(*value);
    // Training may replace it.
    if (value->is_pinned()) type.elements = nullptr;
    Define(graph.owner(), *value, type, Trust::kNothing);
  }
}

std::vector<Type> Engine::InferNodes(const ir::Graph& graph) {
  if (depth_ > 0) nested_nodes_ += static_cast<int64_t>(graph.node_count()) + 1;
  for (const ir::Node* node : graph.TopologicalOrder()) InferNode(*node);
  std::vector<Type> outputs;
  for (const ir::Value* output : graph.outputs()) outputs.push_back(TypeOf(output));
  return outputs;
}

void Engine::InferNode(const ir::Node& node) {
  if (!functions_) return;
  RuleContext c(*this, node, OpsetOf(node));
  c.inputs_.reserve(node.inputs().size());
  for (const ir::Value* input : node.inputs()) {
    if (input != nullptr && input->initializer() != nullptr && !slots_.contains(input)) {
      // It was added after the first pass.
      if (!input->is_input()) slots_[input].type = TypeOfInitializer(*input);
    }
    const Slot* slot = input != nullptr ? &slots_[input] : nullptr;
    c.inputs_.push_back(slot != nullptr && !slot->is_absent ? &slot->type : &RuleContext::absent_);
  }
  c.outputs_.resize(node.outputs().size());
  const Trust trust = TrustIn(ApplyRule(c));
  InferRemainingSubgraphs(c);

  for (size_t i = 0; i < c.outputs_.size(); ++i) {
    if (node.output(i) == nullptr) c.outputs_[i] = {};
    if (c.is_rejected_) c.outputs_[i] = c.outputs_[i].WithoutShapes();
    DropImpossible(c, c.outputs_[i]);
    if (!options_.follows_values && !node.Is("Constant")) c.outputs_[i].elements = nullptr;
  }
  for (size_t i = 0; i < c.outputs_.size(); ++i) {
    if (node.output(i) == nullptr) continue;
    Define(&node, *node.output(i), c.outputs_[i], trust);
    if (options_.observer) c.outputs_[i] = TypeOf(node.output(i));
  }
  if (options_.observer) options_.observer(node, c.inputs_, c.outputs_);
}

// A function that does not import a domain has the model's version of it.
int64_t Engine::OpsetOf(const ir::Node& node) const {
  int64_t opset = node.opset();
  if (opset == 0) opset = main_graph_.opset(node.domain());
  return opset != 0 ? opset : ops::NewestOpset(node.domain());
}

bool Engine::ApplyRule(RuleContext& c) {
  try {
    if (const ir::Function* function = functions_->Callee(c.node())) {
      InferCall(c, *function);
      return true;
    }
    const RuleCache::Entry& entry = rules_.Find(c.node(), c.opset());
    for (size_t i = 0; entry.schema != nullptr && i < c.outputs_.size(); ++i) {
      c.outputs_[i] = ImpliedType(*entry.schema, c, i);
    }
    if (!entry.rule) return false;
    entry.rule(c);
    if (options_.after_rule) options_.after_rule(c);
  } catch (const RuleEnded&) {
    return true;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    c.Reject({utils::Printable(error.what())});
  }
  return true;
}

// Those of an operator without a rule, and those that a failing rule did not reach.
void Engine::InferRemainingSubgraphs(RuleContext& c) {
  for (const ir::Attribute& attribute : c.node().attributes()) {
    for (const ir::Graph* graph : attribute.graphs()) {
      if (std::count(c.inferred_subgraphs_.begin(), c.inferred_subgraphs_.end(), graph) != 0)
        continue;
      if (!MayNest(c)) return;
      const ScopedValue depth(depth_, depth_ + 1);
      const ScopedValue is_conditional(is_conditional_, true);
      InferInitializers(*graph);
      for (const ir::Value* input : graph->inputs()) {
        Type type;
        Define(&c.node(), *input, type, TrustIn(false));
      }
      InferNodes(*graph);
    }
  }
}

std::vector<Type> Engine::InferSubgraph(RuleContext& c, const Argument& body,
                                        std::vector<Type> inputs) {
  const std::vector<ir::Value*>& parameters = body.graph->inputs();
  // Before IR version 4 the initializers of a subgraph follow its real inputs.
  c.Require(
      inputs.size() <= parameters.size() &&
          std::all_of(parameters.begin() + std::ssize(inputs), parameters.end(), HasInitializer),
      {"its subgraph has ", parameters.size(), " inputs; expected ", inputs.size()});
  c.inferred_subgraphs_.push_back(body.graph);
  if (!MayNest(c)) throw RuleEnded();
  const ScopedValue depth(depth_, depth_ + 1);
  const ScopedValue is_conditional(is_conditional_, true);
  const ScopedValue call(call_, body.call);
  InferInitializers(*body.graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Define(&c.node(), *parameters[i], inputs[i], TrustIn(true));
  }
  return InferNodes(*body.graph);
}

bool Engine::MayNest(RuleContext& c) {
  if (depth_ < ops::kDeepestNesting) return true;
  c.is_rejected_ = true;
  Report(c, ShapeFault::kLimit,
         {"calls and subgraphs are nested more than ", ops::kDeepestNesting, " deep"});
  return false;
}

Trust Engine::TrustIn(bool has_rule) const {
  switch (options_.declarations) {
    case InferenceOptions::kNothing:
      return Trust::kNothing;
    case InferenceOptions::kElementTypes:
      return Trust::kElementTypes;
    case InferenceOptions::kWithoutRule:
      return has_rule ? Trust::kElementTypes : Trust::kShapes;
    default:
      return Trust::kShapes;
  }
}

void Engine::Define(const ir::Node* node, const ir::Value& value, Type& type, Trust trust) {
  if (value.type() != nullptr) {
    const Agreement agreement = CompareWithDeclared(type, *value.type());
    const bool is_mistyped = agreement == Agreement::kOtherType;
    if (!is_mistyped && agreement != Agreement::kOtherShape) {
      const bool may_learn =
          trust == Trust::kShapes || type.element_type == 0 || type.item != nullptr;
      if (may_learn) FillGaps(declarations_.Read(value), trust, type);
    } else if (ShapeFault* fault =
                   NewFault(is_mistyped ? ShapeFault::kDeclaredType : ShapeFault::kDeclaredShape,
                            node, &value)) {
      fault->message =
          wire::Concat({utils::Quoted(value.name()), " is declared as ",
                        Type::FromProto(*value.type()).ToString(), ", and is ", type.ToString()});
    }
  }
  NameUnknownSizes(type);
  slots_[&value] = {std::move(type)};
}

// With a symbol, later nodes can tell that two axes have this one size.
void Engine::NameUnknownSizes(Type& type) {
  const auto name = [&](Size& size) {
    if (!size.is_known()) size = Size::Anonymous(++newest_symbol_);
    if (size.least() < 0) size = size.AtLeast(0);
  };
  if (type.shape) std::for_each(type.shape->begin(), type.shape->end(), name);
  if (type.kind == Type::kSequence) name(type.length);
}

void Engine::Report(const RuleContext& c, ShapeFault::Kind kind, Wording message) {
  ShapeFault* fault = NewFault(kind, &c.node(), nullptr);
  if (fault == nullptr) return;
  fault->message = wire::Concat(message);
  if (kind == ShapeFault::kLimit) return;
  for (size_t i = 0; i < std::min(c.input_count(), kMostInputsShown); ++i) {
    fault->message += i == 0 ? "; it reads " : ", ";
    fault->message += c.HasInput(i) ? c.Input(i).ToString() : "nothing";
  }
  if (c.input_count() > kMostInputsShown) fault->message += ", ...";
}

ShapeFault* Engine::NewFault(ShapeFault::Kind kind, const ir::Node* node, const ir::Value* value) {
  if (is_dead_ || fault_counts_[kind] >= options_.max_faults) return nullptr;
  if (!reported_.emplace(kind, node, value).second) return nullptr;
  ++fault_counts_[kind];
  ShapeFault& fault = faults_.emplace_back();
  fault.kind = kind;
  fault.node = node;
  fault.value = value;
  fault.is_conditional = is_conditional_;
  for (const Call* call = running_; call != nullptr; call = call->running) {
    fault.calls.insert(fault.calls.begin(), call->node);
  }
  return &fault;
}

Shapes::Shapes(const ir::Model& model, InferenceOptions options)
    : engine_(std::make_unique<Engine>(model, std::move(options))) {}
Shapes::Shapes(Shapes&&) noexcept = default;
Shapes& Shapes::operator=(Shapes&&) noexcept = default;
Shapes::~Shapes() = default;

const Type& Shapes::operator[](const ir::Value* value) const {
  const ir::Graph* root = value != nullptr ? &value->graph() : nullptr;
  while (root != nullptr && root->parent() != nullptr) root = root->parent();
  // What the engine has for a function's value holds only for the last call.
  return engine_->TypeOf(root != nullptr && root->is_function_body() ? nullptr : value);
}

const std::vector<ShapeFault>& Shapes::faults() const { return engine_->faults(); }

void Shapes::Update(const ir::Node& node) { engine_->InferNode(node); }

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
