#include "onnxlight/ir/functions.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/passes/splice.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

// Null unless the condition is constant, and the branch can move out.
const ir::Graph* TakenBranch(const ir::Node& node) {
  const TensorProto* condition = node.input(0) != nullptr ? node.input(0)->constant() : nullptr;
  if (condition == nullptr || condition->data_type() != TensorProto::BOOL) return nullptr;
  const std::vector<bool> truth = tensors::ReadValues<bool>(*condition);
  if (truth.size() != 1) return nullptr;
  const ir::Graph* branch = node.subgraph(truth[0] ? "then_branch" : "else_branch");
  if (branch == nullptr || !branch->inputs().empty() ||
      branch->outputs().size() != node.outputs().size() ||
      !branch->details().quantization_annotation().empty()) {
    return nullptr;
  }
  for (const ir::Value* value : branch->initializers()) {
    if (value->constant() == nullptr) return nullptr;
  }
  return branch;
}

}  // namespace

size_t FoldBranches(ir::Model& model) {
  const ir::FunctionTable functions(model);
  Splicer splicer;
  size_t folded = 0;
  // From the inside, so that what is copied outward is already folded.
  const std::vector<ir::Graph*> graphs = AllGraphs(model);
  for (auto graph = graphs.rbegin(); graph != graphs.rend(); ++graph) {
    for (ir::Node* node : (*graph)->nodes()) {
      if (!node->Is("If") || !functions.IsStandard(*node)) continue;
      const ir::Graph* branch = TakenBranch(*node);
      if (branch == nullptr) continue;
      ir::ValueMap values;
      splicer.CopyBody(*branch, *node, values);
      Splicer::Finish(*branch, *node, values);
      ++folded;
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
