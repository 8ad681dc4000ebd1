// Turns the open sizes of a model's inputs into numbers, and carries them through the graph.
#include <algorithm>
#include <optional>
#include <set>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/functions.h"
#include "onnxlight/ops/type_text.h"
#include "onnxlight/passes/editing.h"
#include "onnxlight/passes/settled/simplifier.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using Axis = TensorShapeProto::Dimension;

// Of the tensor that the type describes, or that it holds. Null if that has no rank.
TensorShapeProto* InnermostShape(TypeProto& type) {
  if (type.tensor_type().has_shape()) return type.mutable_tensor_type()->mutable_shape();
  if (type.sparse_tensor_type().has_shape()) {
    return type.mutable_sparse_tensor_type()->mutable_shape();
  }
  if (type.sequence_type().has_elem_type()) {
    return InnermostShape(*type.mutable_sequence_type()->mutable_elem_type());
  }
  if (type.optional_type().has_elem_type()) {
    return InnermostShape(*type.mutable_optional_type()->mutable_elem_type());
  }
  if (type.map_type().has_value_type()) {
    return InnermostShape(*type.mutable_map_type()->mutable_value_type());
  }
  return nullptr;
}

// Exporters write "?" or "None" for axes that have nothing to do with each other.
bool HasName(const Axis& axis) { return analysis::SizeOfDimParam(axis.dim_param()).is_known(); }

// Optimum writes "past_sequence_length + 1" for a mask, whatever the number of new tokens.
bool IsOnlyALabel(const analysis::Size& formula) {
  const std::vector<std::string> symbols = formula.Symbols();
  return symbols.size() == 1 && formula == analysis::Size::Symbol(symbols[0]) + 1;
}

std::string SomeNames(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 8;
  if (names.empty()) return "none";
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostShown); ++i) {
    text += (i == 0 ? "" : ", ") + utils::Quoted(names[i]);
  }
  if (names.size() > kMostShown)
    text += wire::Concat({" and ", names.size() - kMostShown, " more"});
  return text;
}

// The sizes of names, and where each came from.
class NamedSizes {
 public:
  void Set(const std::string& name, int64_t size, const std::string& source) {
    const auto [entry, is_new] = sizes_.try_emplace(name, size);
    if (is_new) sources_[name] = source;
    if (entry->second == size) return;
    wire::Fail(wire::kBadInput,
               {"the dimension ", utils::Quoted(name), " cannot be both ", entry->second, " (",
                sources_[name], ") and ", size, " (", source, ")"});
  }

  // Gives a name such as "past + new" the size that its parts add up to.
  void Derive(const std::string& name) {
    const analysis::Size formula = analysis::SizeOfDimParam(name);
    const std::optional<int64_t> size = formula.Evaluate(sizes_);
    if (!size || (IsOnlyALabel(formula) && sizes_.contains(name))) return;
    if (*size < 0) {
      wire::Fail(wire::kBadInput, {"the dimension ", utils::Quoted(name), " would be ", *size});
    }
    Set(name, *size, "by its formula");
  }

  // Returns whether the type has changed.
  bool PutInto(TypeProto& type) const {
    TensorShapeProto* shape = InnermostShape(type);
    if (shape == nullptr) return false;
    bool is_changed = false;
    for (Axis& axis : *shape->mutable_dim()) {
      if (!axis.has_dim_param()) continue;
      const std::optional<int64_t> size = SizeOf(axis.dim_param());
      if (!size || *size < 0) continue;
      axis.set_dim_value(*size);
      is_changed = true;
    }
    return is_changed;
  }

 private:
  std::optional<int64_t> SizeOf(const std::string& name) const {
    if (const auto found = sizes_.find(name); found != sizes_.end()) return found->second;
    const analysis::Size formula = analysis::SizeOfDimParam(name);
    if (IsOnlyALabel(formula)) return std::nullopt;
    return formula.Evaluate(sizes_);
  }

  analysis::SymbolValues sizes_;
  std::map<std::string, std::string> sources_;
};

// In the order of their first use.
std::vector<std::string> DimensionsOfInputs(const ir::Graph& graph) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const ir::Value* input : graph.inputs()) {
    TypeProto type = input->type() != nullptr ? *input->type() : TypeProto();
    const TensorShapeProto* shape = InnermostShape(type);
    if (shape == nullptr) continue;
    for (const Axis& axis : shape->dim()) {
      if (axis.dim_param().empty()) continue;
      std::vector<std::string> parts = analysis::SizeOfDimParam(axis.dim_param()).Symbols();
      parts.push_back(axis.dim_param());
      for (const std::string& name : parts) {
        if (seen.insert(name).second) names.push_back(name);
      }
    }
  }
  return names;
}

ir::Value& InputNamed(const ir::Graph& graph, const std::string& name) {
  ir::Value* value = graph.FindValue(name);
  if (value != nullptr && value->is_input()) return *value;
  std::vector<std::string> names;
  for (const ir::Value* input : graph.inputs()) names.push_back(input->name());
  wire::Fail(wire::kBadInput,
             {"the model has no input ", utils::Quoted(name), "; it has ", SomeNames(names)});
}

// The input's type with these sizes. Those of axes that have a name are entered in `named`.
TypeProto WithShape(const ir::Value& input, const std::vector<int64_t>& sizes, NamedSizes& named) {
  const std::string label = "input " + utils::Quoted(input.name());
  if (input.type() == nullptr || !input.type()->has_tensor_type()) {
    wire::Fail(wire::kBadInput, {label, " is not declared as a tensor, so it takes no shape"});
  }
  const std::string declared = label + " is " + utils::Printable(ops::TypeText(*input.type()));
  TypeProto type = *input.type();
  const bool has_rank = type.tensor_type().has_shape();
  TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
  while (!has_rank && shape.dim_size() < std::ssize(sizes)) shape.add_dim();
  if (shape.dim_size() != std::ssize(sizes)) {
    wire::Fail(wire::kBadInput, {declared, ", of rank ", shape.dim_size(),
                                 ", but the given shape has rank ", sizes.size()});
  }
  for (int i = 0; i < shape.dim_size(); ++i) {
    Axis& axis = *shape.mutable_dim(i);
    if (sizes[i] == -1) continue;
    const bool is_fixed = axis.has_dim_value() && axis.dim_value() >= 0;
    if (sizes[i] < 0 || (is_fixed && axis.dim_value() != sizes[i])) {
      wire::Fail(wire::kBadInput, {declared, ", so its axis ", i, " cannot be ", sizes[i]});
    }
    if (HasName(axis)) {
      named.Set(axis.dim_param(), sizes[i], wire::Concat({"axis ", i, " of ", label}));
    }
    axis.set_dim_value(sizes[i]);
  }
  return type;
}

// Another type for a value.
struct Retyping {
  ir::Value* value;
  TypeProto type;
};

// Afterwards the list holds the old types, so a second call undoes the first.
void Exchange(std::vector<Retyping>& retypings) {
  for (auto& [value, type] : retypings) {
    TypeProto old = *value->type();
    value->set_type(std::exchange(type, std::move(old)));
  }
}

void RequireDefaultFits(const Retyping& input) {
  const TensorProto* fallback = input.value->initializer();
  if (fallback == nullptr || !input.value->is_input()) return;
  const analysis::Sizes sizes(fallback->dims().begin(), fallback->dims().end());
  const analysis::Type wanted = analysis::Type::FromProto(input.type);
  if (!ShapesConflict(wanted, analysis::Type::Tensor(fallback->data_type(), sizes))) return;
  wire::Fail(wire::kBadInput,
             {"input ", utils::Quoted(input.value->name()), " cannot be ", wanted.ToString(),
              ", since its default has the shape ", analysis::ToString(sizes)});
}

std::vector<Retyping> PlanRetypings(ir::Model& model, const analysis::InputSizes& sizes) {
  const std::vector<std::string> dimensions = DimensionsOfInputs(model.graph());
  NamedSizes named;
  for (const auto& [name, size] : sizes.dims) {
    if (std::ranges::count(dimensions, name) == 0) {
      wire::Fail(wire::kBadInput, {"no input has a dimension named ", utils::Quoted(name),
                                   "; the inputs have ", SomeNames(dimensions)});
    }
    if (size < 0) {
      wire::Fail(wire::kBadInput, {"the dimension ", utils::Quoted(name), " cannot be ", size});
    }
    named.Set(name, size, "as given");
  }
  std::map<const ir::Value*, TypeProto> shaped;
  for (const auto& [name, shape] : sizes.shapes) {
    const ir::Value& input = InputNamed(model.graph(), name);
    shaped[&input] = WithShape(input, shape, named);
  }
  for (const std::string& name : dimensions) named.Derive(name);

  std::vector<Retyping> retypings;
  const auto plan = [&](ir::Value* value) {
    if (value == nullptr || value->type() == nullptr) return;
    const auto given = shaped.find(value);
    Retyping retyping = {value, given != shaped.end() ? given->second : *value->type()};
    if (!named.PutInto(retyping.type) && given == shaped.end()) return;
    RequireDefaultFits(retyping);
    retypings.push_back(std::move(retyping));
  };
  for (const ir::Graph* graph : AllGraphs(model)) {
    std::ranges::for_each(graph->inputs(), plan);
    for (const ir::Node* node : graph->nodes()) std::ranges::for_each(node->outputs(), plan);
  }
  return retypings;
}

// Nothing unless the node is an If that takes the same branch in every run.
std::optional<bool> ConditionOf(const ir::Node& node, const analysis::Type& condition) {
  const analysis::Sizes* truth = node.Is("If") ? condition.integers() : nullptr;
  if (truth == nullptr || truth->size() != 1 || !truth->front().is_number()) return std::nullopt;
  return truth->front().number() != 0;
}

// The faults that no run gets past. Inference reports none in a branch that is ruled out.
std::vector<analysis::ShapeFault> FatalFaults(const analysis::Shapes& shapes) {
  using Fault = analysis::ShapeFault;
  std::vector<Fault> faults = shapes.faults();
  std::erase_if(faults, [&](const Fault& fault) {
    if (fault.kind != Fault::kInconsistent && fault.kind != Fault::kCannotRun) return true;
    if (fault.node == nullptr || (fault.is_conditional && !fault.calls.empty())) return true;
    const ir::Node* owner = fault.node->graph().owner();
    while (owner != nullptr && ConditionOf(*owner, shapes[owner->input(0)]).has_value()) {
      owner = owner->graph().owner();
    }
    return owner != nullptr;
  });
  return faults;
}

// Throws for a fault that the model, which has its old types, does not have by itself.
void RefuseNewFaults(const ir::Model& model, const std::vector<analysis::ShapeFault>& faults) {
  const analysis::Shapes before(model);
  std::set<const ir::Node*> faulty;
  for (const analysis::ShapeFault& fault : FatalFaults(before)) faulty.insert(fault.node);
  for (const analysis::ShapeFault& fault : faults) {
    if (faulty.contains(fault.node)) continue;
    wire::Fail(wire::kBadInput, {"the model cannot run with these sizes: ", fault.node->Describe(),
                                 ": ", fault.message});
  }
}

// onnxruntime infers both branches, and refuses a model whose sizes do not fit the one not taken.
// Returns whether any If has gone.
bool TakeSettledBranches(ir::Model& model) {
  if (model.graph().graphs().size() == 1) return false;
  const FoldOptions options;
  Folding folding;
  const settled::Simplifier simplifier(model, options, folding);
  bool is_any_settled = false;
  for (ir::Graph* graph : simplifier.graphs()) {
    for (ir::Node* node : graph->nodes()) {
      const std::optional<bool> truth = ConditionOf(*node, simplifier.TypeOf(node->input(0)));
      if (!truth) continue;
      node->SetInput(0, graph->AddInitializer(tensors::MakeTensor<bool>("taken", {}, {*truth})));
      is_any_settled = true;
    }
  }
  if (!is_any_settled) return false;
  FoldBranches(model);
  // What made the conditions, and what only the other branches read.
  RemoveDeadNodes(model);
  return true;
}

}  // namespace

void FixSizes(ir::Model& model, const analysis::InputSizes& sizes) {
  std::vector<Retyping> retypings = PlanRetypings(model, sizes);
  Exchange(retypings);
  analysis::Shapes shapes(model);
  if (const std::vector<analysis::ShapeFault> faults = FatalFaults(shapes); !faults.empty()) {
    Exchange(retypings);
    RefuseNewFaults(model, faults);
    Exchange(retypings);
  }
  if (TakeSettledBranches(model)) shapes = analysis::Shapes(model);
  analysis::WriteValueInfo(shapes, model);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
