#include "onnxlight/analysis/input_sizes.h"

#include <algorithm>
#include <optional>
#include <set>

#include "onnxlight/analysis/shapes/type.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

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

// Optimum writes "past_sequence_length + 1" for a mask, whatever the number of new tokens.
bool IsOnlyALabel(const Size& formula) {
  const std::vector<std::string> symbols = formula.Symbols();
  return symbols.size() == 1 && formula == Size::Symbol(symbols[0]) + 1;
}

// In the order of their first use. A formula counts, and so does each name in it.
std::vector<std::string> DimensionsOfInputs(GraphProto& graph) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (ValueInfoProto& input : *graph.mutable_input()) {
    const TensorShapeProto* shape =
        input.has_type() ? InnermostShape(*input.mutable_type()) : nullptr;
    if (shape == nullptr) continue;
    for (const TensorShapeProto::Dimension& axis : shape->dim()) {
      if (axis.dim_param().empty()) continue;
      std::vector<std::string> parts = SizeOfDimParam(axis.dim_param()).Symbols();
      parts.push_back(axis.dim_param());
      for (const std::string& name : parts) {
        if (seen.insert(name).second) names.push_back(name);
      }
    }
  }
  return names;
}

ValueInfoProto& InputNamed(GraphProto& graph, const std::string& name) {
  for (ValueInfoProto& input : *graph.mutable_input()) {
    if (input.name() == name) return input;
  }
  std::vector<std::string> names;
  for (const ValueInfoProto& input : graph.input()) names.push_back(input.name());
  wire::Fail(wire::kBadInput,
             {"the model has no input ", utils::Quoted(name), "; it has ", NameListText(names)});
}

// Collects the sizes of names, and remembers where each came from.
class SizeChooser {
 public:
  explicit SizeChooser(Declarations declarations)
      : is_strict_(declarations == Declarations::kStrict) {}

  const SymbolValues& sizes() const { return sizes_; }

  void SetName(const std::string& name, int64_t size, const std::string& source) {
    const auto [entry, is_new] = sizes_.try_emplace(name, size);
    if (is_new) sources_[name] = source;
    if (entry->second == size || !is_strict_) return;
    wire::Fail(wire::kBadInput,
               {"the dimension ", utils::Quoted(name), " cannot be both ", entry->second, " (",
                sources_[name], ") and ", size, " (", source, ")"});
  }

  void SetShape(ValueInfoProto& input, const std::vector<int64_t>& sizes) {
    const std::string label = "input " + utils::Quoted(input.name());
    if (!input.type().has_tensor_type()) {
      wire::Fail(wire::kBadInput, {label, " is not declared as a tensor, so it takes no shape"});
    }
    const std::string declared = label + " is " + utils::Printable(TypeText(input.type()));
    const bool has_rank = is_strict_ ? input.type().tensor_type().has_shape()
                                     : input.type().tensor_type().shape().dim_size() > 0;
    TensorShapeProto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
    while (!has_rank && shape.dim_size() < std::ssize(sizes)) shape.add_dim();
    if (shape.dim_size() != std::ssize(sizes)) {
      wire::Fail(wire::kBadInput, {declared, ", of rank ", shape.dim_size(),
                                   ", but the given shape has rank ", sizes.size()});
    }
    for (int i = 0; i < shape.dim_size(); ++i) {
      TensorShapeProto::Dimension& axis = *shape.mutable_dim(i);
      if (sizes[i] == -1) continue;
      const bool is_fixed = axis.has_dim_value() && axis.dim_value() >= 0;
      if (sizes[i] < 0 || (is_fixed && axis.dim_value() != sizes[i])) {
        wire::Fail(wire::kBadInput, {declared, ", so its axis ", i, " cannot be ", sizes[i]});
      }
      // Exporters write "?" or "None" for axes that have nothing to do with each other.
      if (SizeOfDimParam(axis.dim_param()).is_known()) {
        SetName(axis.dim_param(), sizes[i], wire::Concat({"axis ", i, " of ", label}));
      }
      axis.set_dim_value(sizes[i]);
    }
  }

  // Gives a name such as "past + new" the size that its parts add up to.
  void Derive(const std::string& name) {
    const Size formula = SizeOfDimParam(name);
    const std::optional<int64_t> size = formula.Evaluate(sizes_);
    if (!size || (IsOnlyALabel(formula) && sizes_.contains(name))) return;
    if (*size < 0) {
      wire::Fail(wire::kBadInput, {"the dimension ", utils::Quoted(name), " would be ", *size});
    }
    SetName(name, *size, "by its formula");
  }

 private:
  bool is_strict_;
  SymbolValues sizes_;
  std::map<std::string, std::string> sources_;
};

std::optional<int64_t> SizeOfName(const std::string& name, const SymbolValues& dims) {
  if (const auto found = dims.find(name); found != dims.end()) return found->second;
  const Size formula = SizeOfDimParam(name);
  if (IsOnlyALabel(formula)) return std::nullopt;
  return formula.Evaluate(dims);
}

}  // namespace

SymbolValues SetInputSizes(GraphProto& graph, const InputSizes& sizes, Declarations declarations) {
  const std::vector<std::string> dimensions = DimensionsOfInputs(graph);
  SizeChooser chooser(declarations);
  for (const auto& [name, size] : sizes.dims) {
    if (std::ranges::count(dimensions, name) == 0) {
      wire::Fail(wire::kBadInput, {"no input has a dimension named ", utils::Quoted(name),
                                   "; the inputs have ", NameListText(dimensions)});
    }
    if (size < 0) {
      wire::Fail(wire::kBadInput, {"the dimension ", utils::Quoted(name), " cannot be ", size});
    }
    chooser.SetName(name, size, "as given");
  }
  for (const auto& [name, shape] : sizes.shapes) chooser.SetShape(InputNamed(graph, name), shape);
  if (declarations == Declarations::kStrict) {
    for (const std::string& name : dimensions) chooser.Derive(name);
  }
  for (ValueInfoProto& input : *graph.mutable_input()) {
    if (input.has_type()) SetDimensions(*input.mutable_type(), chooser.sizes());
  }
  return chooser.sizes();
}

bool SetDimensions(TypeProto& type, const SymbolValues& dims) {
  TensorShapeProto* shape = InnermostShape(type);
  if (shape == nullptr) return false;
  bool is_changed = false;
  for (TensorShapeProto::Dimension& axis : *shape->mutable_dim()) {
    if (!axis.has_dim_param()) continue;
    const std::optional<int64_t> size = SizeOfName(axis.dim_param(), dims);
    if (!size || *size < 0) continue;
    axis.set_dim_value(*size);
    is_changed = true;
  }
  return is_changed;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
