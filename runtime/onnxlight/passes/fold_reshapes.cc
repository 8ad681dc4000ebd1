#include <algorithm>
#include <optional>

#include "onnxlight/ir/functions.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using Sizes = std::vector<int64_t>;

// The elements of a short int64 constant of that rank, or else none.
Sizes SizesIn(const ir::Value* value, int rank) {
  constexpr int64_t kMost = 64;
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->data_type() != TensorProto::INT64 ||
      tensor->dims_size() != rank || (rank == 1 && tensor->dims(0) > kMost)) {
    return {};
  }
  return tensors::ReadValues<int64_t>(*tensor);
}

class ShapeReader {
 public:
  explicit ShapeReader(const ir::Model& model) : functions_(model) {}

  // The shape that `reshape` is given, if it can be written with 0 for "as in the input".
  std::optional<Sizes> Read(const ir::Node& reshape) const {
    const ir::Node* concat = Producer(reshape.input(1), "Concat");
    if (concat == nullptr || !functions_.IsStandard(reshape)) return std::nullopt;
    const bool means_zero = reshape.Int("allowzero", 0) != 0;
    Sizes shape;
    for (const ir::Value* piece : concat->inputs()) {
      Sizes sizes = SizesIn(piece, 1);
      if (means_zero && std::ranges::count(sizes, 0) != 0) return std::nullopt;
      if (sizes.empty() && !IsSizeOf(piece, reshape.input(0), std::ssize(shape))) return {};
      if (sizes.empty()) sizes = {0};
      shape.insert(shape.end(), sizes.begin(), sizes.end());
    }
    return shape;
  }

 private:
  const ir::Node* Producer(const ir::Value* value, std::string_view op_type) const {
    const ir::Node* node = value != nullptr ? value->producer(op_type) : nullptr;
    return node != nullptr && functions_.IsStandard(*node) ? node : nullptr;
  }

  // Whether `piece` is a list of one element: the size of that axis of `x`.
  bool IsSizeOf(const ir::Value* piece, const ir::Value* x, int64_t axis) const {
    const ir::Node* unsqueeze = Producer(piece, "Unsqueeze");
    const ir::Node* gather = Producer(unsqueeze != nullptr ? unsqueeze->input(0) : piece, "Gather");
    const ir::Node* shape = gather != nullptr ? Producer(gather->input(0), "Shape") : nullptr;
    return shape != nullptr && shape->input(0) == x && shape->attributes().empty() &&
           SizesIn(gather->input(1), unsqueeze != nullptr ? 0 : 1) == Sizes{axis};
  }

  ir::FunctionTable functions_;
};

}  // namespace

size_t FoldReshapes(ir::Model& model) {
  const ShapeReader reader(model);
  size_t folded = 0;
  for (ir::Graph* graph : AllGraphs(model)) {
    for (ir::Node* node : graph->nodes()) {
      const std::optional<Sizes> shape = node->Is("Reshape") ? reader.Read(*node) : std::nullopt;
      if (!shape) continue;
      ir::Value* computed = node->input(1);
      node->SetInput(1, graph->AddInitializer(tensors::MakeTensor<int64_t>(
                            computed->name(), {std::ssize(*shape)}, *shape)));
      node->RemoveAttribute("allowzero");
      graph->RemoveIfUnused(computed);
      ++folded;
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
