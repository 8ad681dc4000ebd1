#include "onnxlight/analysis/input_sizes.h"

#include <algorithm>
#include <set>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

[[noreturn]] void FailUnknownName(const char* what, const std::string& name,
                                  const std::set<std::string>& known) {
  constexpr size_t kMostShown = 12;
  std::string list;
  size_t count = 0;
  for (const std::string& other : known) {
    if (++count <= kMostShown) list += " " + utils::Quoted(other);
  }
  if (count > kMostShown) list += wire::Concat({" and ", count - kMostShown, " more"});
  wire::Fail(wire::kBadInput,
             {what, " ", utils::Quoted(name), "; there are", known.empty() ? " none" : list});
}

void RequireKnownNames(const GraphProto& graph, const InputSizes& sizes) {
  std::set<std::string> inputs;
  std::set<std::string> dims;
  for (const ValueInfoProto& input : graph.input()) {
    inputs.insert(input.name());
    for (const auto& dim : input.type().tensor_type().shape().dim()) {
      if (!dim.dim_param().empty()) dims.insert(dim.dim_param());
    }
  }
  for (const auto& [name, size] : sizes.dims) {
    if (!dims.contains(name)) FailUnknownName("no input has a dimension", name, dims);
    if (size < 0) {
      wire::Fail(wire::kBadInput, {"dimension ", utils::Quoted(name), " cannot be ", size});
    }
  }
  for (const auto& [name, shape] : sizes.shapes) {
    if (!inputs.contains(name)) FailUnknownName("the model has no input", name, inputs);
  }
}

bool Allows(const TypeProto& type, const std::vector<int64_t>& shape) {
  if (!type.has_tensor_type()) return false;
  // Exporters write no dimensions both for a scalar and for a shape that they do not know.
  const auto& declared = type.tensor_type().shape().dim();
  const auto allows = [](const TensorShapeProto::Dimension& dim, int64_t size) {
    return size < 0 || !dim.has_dim_value() || dim.dim_value() < 0 || dim.dim_value() == size;
  };
  return declared.empty() ||
         std::equal(declared.begin(), declared.end(), shape.begin(), shape.end(), allows);
}

// `dims` learns the sizes of the named axes.
void SetShape(ValueInfoProto& input, const std::vector<int64_t>& shape,
              std::map<std::string, int64_t>& dims) {
  if (!Allows(input.type(), shape)) {
    std::string text;
    for (const int64_t size : shape) text += wire::Concat({text.empty() ? "" : ",", size});
    wire::Fail(wire::kBadInput, {"input ", utils::Quoted(input.name()), " is ",
                                 utils::Printable(TypeText(input.type())),
                                 ", and cannot have the shape [", text, "]"});
  }
  TensorShapeProto& declared = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
  int axis = 0;
  for (const int64_t size : shape) {
    if (axis == declared.dim_size()) declared.add_dim();
    TensorShapeProto::Dimension& dim = *declared.mutable_dim(axis++);
    if (size < 0) continue;
    if (!dim.dim_param().empty()) dims.emplace(dim.dim_param(), size);
    dim.set_dim_value(size);
  }
}

}  // namespace

void SetInputSizes(GraphProto& graph, const InputSizes& sizes) {
  RequireKnownNames(graph, sizes);
  std::map<std::string, int64_t> dims = sizes.dims;
  for (ValueInfoProto& input : *graph.mutable_input()) {
    const auto shape = sizes.shapes.find(input.name());
    if (shape != sizes.shapes.end()) SetShape(input, shape->second, dims);
  }
  for (ValueInfoProto& input : *graph.mutable_input()) {
    if (!input.type().tensor_type().has_shape()) continue;
    for (auto& dim : *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
      const auto size = dims.find(dim.dim_param());
      if (size != dims.end()) dim.set_dim_value(size->second);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
