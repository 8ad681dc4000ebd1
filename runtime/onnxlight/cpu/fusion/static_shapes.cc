#include "onnxlight/cpu/fusion/static_shapes.h"

#include <algorithm>
#include <vector>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool HasFixedSizes(const ir::Value* input) {
  return input->type() != nullptr && analysis::Type::FromProto(*input->type()).StaticShape();
}

}  // namespace

size_t FoldStaticShapes(ir::Model& model) {
  ir::Graph& graph = model.graph();
  std::vector<ir::Node*> nodes;
  for (ir::Node* node : graph.nodes()) {
    if (node->Is("Shape") && node->inputs().size() == 1 && node->outputs().size() == 1 &&
        node->output() != nullptr && KnownOperatorOf(*node) != nullptr) {
      nodes.push_back(node);
    }
  }
  // Other models would pay for inference, and gain next to nothing.
  if (nodes.empty() || !std::ranges::all_of(graph.inputs(), HasFixedSizes)) return 0;

  const analysis::Shapes types(model, analysis::InferenceOptions::ForEveryRun());
  if (!types.faults().empty()) return 0;
  size_t folded = 0;
  for (ir::Node* node : nodes) {
    const analysis::Sizes* sizes = types[node->output()].integers();
    if (sizes == nullptr || !std::ranges::all_of(*sizes, &analysis::Size::is_number)) continue;
    std::vector<int64_t> numbers;
    for (const analysis::Size& size : *sizes) numbers.push_back(size.number());
    graph.MakeInitializer(node->output(), tensors::MakeTensor("", {std::ssize(numbers)}, numbers));
    graph.Remove(node);
    ++folded;
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
