#include "onnxlight/passes/settled/simplifier.h"

#include <algorithm>
#include <numeric>

#include "onnxlight/analysis/shapes/rule.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::passes::settled {
namespace {

// Whether the node may mean something else than our table says.
bool IsStrange(const ir::Node& node, const ops::Operator& op, const FoldOptions& options) {
  if (node.opset() > ops::NewestOpset(node.domain()) && !options.fold_newer_opsets) return true;
  if (op.Is(ops::kAnyAttribute)) return false;
  return std::ranges::any_of(node.attributes(), [&](const ir::Attribute& attribute) {
    const ops::AttributeSpec* spec = op.Attribute(attribute.name());
    return spec == nullptr || spec->type != attribute.type();
  });
}

analysis::InferenceOptions SureInference(const EditRules& rules, const FoldOptions& fold) {
  analysis::InferenceOptions options = analysis::InferenceOptions::ForEveryRun();
  if (fold.trust_value_info) options.declarations = analysis::InferenceOptions::kEverything;
  options.after_rule = [&rules, &fold](analysis::RuleContext& context) {
    const ops::Operator* op = rules.functions().OperatorOf(context.node());
    if (op == nullptr || !IsStrange(context.node(), *op, fold)) return;
    for (size_t i = 0; i < context.output_count(); ++i) context.Output(i) = {};
  };
  return options;
}

// Where the inference of a loop broke off, what it knows of the body holds only for some iteration.
bool SubgraphsAreSettled(const analysis::Shapes& types) {
  using Fault = analysis::ShapeFault;
  size_t count = 0;
  for (const Fault& fault : types.faults()) {
    if (fault.value != nullptr || fault.kind == Fault::kTolerated) continue;
    if (fault.node == nullptr || !fault.node->subgraphs().empty()) return false;
    ++count;
  }
  return count < analysis::InferenceOptions().max_faults;
}

}  // namespace

Simplifier::Simplifier(ir::Model& model, const FoldOptions& options, Folding& folding)
    : options_(options),
      folding_(folding),
      rules_(model),
      types_(model, SureInference(rules_, options)) {
  // Before opset 7, operators broadcast by other rules.
  if (model.graph().opset() < 7) return;
  graphs_ = SubgraphsAreSettled(types_) ? model.graph().graphs() : std::vector{&model.graph()};
}

size_t Simplifier::Apply(Rule rule) {
  size_t count = 0;
  for (const ir::Graph* graph : graphs_) {
    for (ir::Node* node : graph->TopologicalOrder()) {
      if (IsPlain(node) && rule(*this, *node)) ++count;
    }
  }
  return count;
}

const analysis::Sizes* Simplifier::ShapeOf(const ir::Value* value) const {
  const analysis::Type& type = types_[value];
  return type.kind == analysis::Type::kTensor && type.shape ? &*type.shape : nullptr;
}

bool Simplifier::HaveOneShape(const ir::Value* a, const ir::Value* b) const {
  const analysis::Sizes* first = ShapeOf(a);
  const analysis::Sizes* second = ShapeOf(b);
  return first != nullptr && second != nullptr &&
         std::ranges::equal(*first, *second, analysis::SurelyEqual);
}

std::optional<Integers> Simplifier::NumbersIn(const ir::Value* value) const {
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->dims_size() > 1 ||
      (tensor->data_type() != TensorProto::INT64 && tensor->data_type() != TensorProto::INT32) ||
      (tensor->dims_size() == 1 && tensor->dims(0) > int64_t{analysis::kMaxFollowedElements})) {
    return std::nullopt;
  }
  return tensors::ReadValues<int64_t>(*tensor);
}

bool Simplifier::IsPlain(const ir::Node* node) const {
  if (node == nullptr || node->is_removed() || node->outputs().size() != 1 ||
      node->output() == nullptr || node->input(0) == nullptr ||
      !ir::NormalDomain(node->domain()).empty() || !rules_.functions().IsDeterministic(*node)) {
    return false;
  }
  return !IsStrange(*node, *rules_.functions().OperatorOf(*node), options_) &&
         !(options_.keep && options_.keep(*node));
}

ir::Node* Simplifier::PlainProducer(const ir::Node& reader, size_t input,
                                    std::string_view op_type) const {
  ir::Node* producer = reader.input(input) != nullptr ? reader.input(input)->producer() : nullptr;
  if (producer == nullptr || &producer->graph() != &reader.graph()) return nullptr;
  return (op_type.empty() || producer->Is(op_type)) && IsPlain(producer) ? producer : nullptr;
}

bool Simplifier::Bypass(ir::Node& node, ir::Value* same) const {
  ir::Value* output = node.output();
  if (same->sparse_initializer() != nullptr) return false;
  if (!rules_.CanReplace(*output, *same)) return false;
  node.graph().ReplaceAllUses(output, same);
  node.graph().RemoveIfUnused(output);
  return true;
}

ir::Value* Simplifier::Insert(ir::Node& position, ir::Op op, const std::vector<ir::Value*>& inputs,
                              std::vector<ir::Attribute> attributes) {
  ir::Graph& graph = position.graph();
  const ir::Node* node = graph.InsertNode(&position, op, inputs, std::move(attributes));
  node->output()->set_name(graph.FreshName(position.output()->name() + "_" + node->op_type()));
  types_.Update(*node);
  return node->output();
}

ir::Value* ListFor(const ir::Node& node, const Integers& numbers) {
  return node.graph().AddInitializer(
      tensors::MakeTensor(node.output()->name() + "_list", {std::ssize(numbers)}, numbers));
}

void ReplaceInput(ir::Node& node, size_t index, ir::Value* value) {
  ir::Value* old = node.input(index);
  node.SetInput(index, value);
  node.graph().RemoveIfUnused(old);
}

std::optional<Integers> ReshapeTarget(const analysis::Sizes* from, const analysis::Sizes& to,
                                      std::optional<size_t> open_axis) {
  Integers target;
  std::optional<size_t> minus_one;
  bool others_may_be_empty = false;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const analysis::Size& size = to[axis];
    if (size.is_number() && size.number() > 0) {
      target.push_back(size.number());
    } else if (from != nullptr && axis < from->size() && SurelyEqual((*from)[axis], size)) {
      target.push_back(0);
      others_may_be_empty = others_may_be_empty || size.least() < 1;
    } else if (!minus_one) {
      target.push_back(-1);
      minus_one = axis;
    } else {
      return std::nullopt;
    }
  }
  // Beside a size of 0, a -1 is undecided.
  if (minus_one && others_may_be_empty && minus_one != open_axis) return std::nullopt;
  return target;
}

std::optional<Integers> OrderOf(const Simplifier& simplifier, const ir::Node& transpose) {
  Integers order = transpose.Ints("perm");
  const analysis::Sizes* shape = simplifier.ShapeOf(transpose.input(0));
  if (order.empty() && shape == nullptr) return std::nullopt;
  Integers axes(shape != nullptr ? shape->size() : order.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (order.empty()) order.assign(axes.rbegin(), axes.rend());
  if (order.size() > analysis::kMaxInferredRank || !std::ranges::is_permutation(order, axes)) {
    return std::nullopt;
  }
  return order;
}

bool IsView(const Simplifier& simplifier, const ir::Node& node) {
  if (node.Is("Reshape") || node.Is("Flatten") || node.Is("Squeeze") || node.Is("Unsqueeze")) {
    return true;
  }
  const analysis::Sizes* shape = simplifier.ShapeOf(node.input(0));
  if (!node.Is("Transpose") || shape == nullptr) return false;
  // Axes of size 1 may go anywhere.
  std::optional<Integers> order = OrderOf(simplifier, node);
  if (!order) return false;
  std::erase_if(*order, [&](int64_t axis) { return (*shape)[static_cast<size_t>(axis)] == 1; });
  return std::ranges::is_sorted(*order);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::settled
