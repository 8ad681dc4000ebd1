#include <algorithm>
#include <optional>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using namespace ir::pattern;

Pattern OfRank(const Pattern& constant, int rank) {
  return constant.If(
      [rank](const ir::Value& value) { return value.constant()->dims_size() == rank; });
}

// A list of one element: the size of the axis "axis" of "x".
Pattern OneSize() {
  const Pattern shape = Op("Shape", Any("x")) | Op("Shape", Any("x")).With({"start", 0});
  const auto size = [&](int rank) {
    return Op("Gather", shape, OfRank(Constant("axis"), rank)).Knowing({"axis"});
  };
  return (size(1) | Op("Unsqueeze", size(0), Any().OrSkipped()).Knowing({"axes"})).Shared();
}

Pattern ReshapeToPieces() {
  const auto is_short = [](const ir::Node& concat) { return concat.inputs().size() <= 64; };
  const Pattern shape = Op("Concat").WithMoreInputs().Knowing({"axis"}).If(is_short);
  return Op("Reshape", Any("x"), shape.As("shape").Shared()).Knowing({"allowzero"});
}

// The shape that the Reshape is given, if it can be written with 0 for "as in the input".
std::optional<std::vector<int64_t>> ConstantShape(const Match& reshape, const EditRules& rules) {
  static const Pattern list = OfRank(Constant(), 1);
  static const Pattern one_size = OneSize();
  const bool means_zero = reshape.root().Int("allowzero", 0) != 0;
  std::vector<int64_t> shape;
  for (ir::Value* piece : reshape.node("shape")->inputs()) {
    if (const std::vector<int64_t> sizes = IntegersIn(piece); !sizes.empty() && Find(list, piece)) {
      if (means_zero && std::ranges::count(sizes, 0) != 0) return std::nullopt;
      shape.insert(shape.end(), sizes.begin(), sizes.end());
      continue;
    }
    const std::optional<Match> size = Find(one_size, piece, rules.standard_nodes());
    const std::vector<int64_t> own_axis{std::ssize(shape)};
    if (!size || (*size)["x"] != reshape["x"] || IntegersIn((*size)["axis"]) != own_axis) {
      return std::nullopt;
    }
    shape.push_back(0);
  }
  return shape;
}

}  // namespace

size_t FoldReshapes(ir::Model& model) {
  static const Pattern pattern = ReshapeToPieces();
  const EditRules rules(model);
  size_t folded = 0;
  const auto fold = [&](const Match& match) {
    const std::optional<std::vector<int64_t>> shape = ConstantShape(match, rules);
    if (!shape) return;
    ir::Node& reshape = match.root();
    ir::Graph& graph = reshape.graph();
    reshape.SetInput(1, graph.AddInitializer(tensors::MakeTensor<int64_t>(
                            match["shape"]->name(), {std::ssize(*shape)}, *shape)));
    reshape.RemoveAttribute("allowzero");
    graph.RemoveIfUnused(match["shape"]);
    ++folded;
  };
  for (ir::Graph* graph : AllGraphs(model)) {
    ForEachMatch(*graph, pattern, fold, rules.standard_nodes());
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
