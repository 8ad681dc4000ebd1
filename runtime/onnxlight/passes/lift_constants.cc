// Passes that turn what is constant in other ways into plain initializers.
#include <optional>

#include "onnxlight/ir/functions.h"
#include "onnxlight/ops/attributes.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

size_t LiftConstants(ir::Model& model) {
  const ir::FunctionTable functions(model);
  size_t lifted = 0;
  for (ir::Graph* graph : model.graph().graphs()) {
    for (ir::Node* node : graph->nodes()) {
      if (!node->Is("Constant") || node->attributes().size() != 1 || node->outputs().size() != 1 ||
          node->output() == nullptr || !functions.IsStandard(*node)) {
        continue;
      }
      std::optional<TensorProto> tensor = ops::ConstantTensor(node->attributes()[0].proto());
      if (!tensor) continue;
      graph->MakeInitializer(node->output(), std::move(*tensor));
      graph->Remove(node);
      ++lifted;
    }
  }
  return lifted;
}

size_t FreezeDefaults(ir::Model& model) {
  std::vector<ir::Value*> inputs = model.graph().initializers();
  std::erase_if(inputs, [](const ir::Value* value) { return !value->is_input(); });
  if (!inputs.empty()) model.graph().FreezeInputs(inputs);
  return inputs.size();
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
