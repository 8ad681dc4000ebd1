// Passes that turn what is constant in other ways into plain initializers.
#include <optional>

#include "onnxlight/passes/function_table.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

template <class T, class Field>
TensorProto ListTensor(const Field& field) {
  return tensors::MakeTensor<T>("", {field.size()}, {field.begin(), field.end()});
}

std::optional<TensorProto> TensorOf(const AttributeProto& attribute) {
  const std::string& form = attribute.name();
  if (form == "value" && attribute.has_t()) return attribute.t();
  if (form == "value_int") return tensors::MakeTensor<int64_t>("", {}, {attribute.i()});
  if (form == "value_float") return tensors::MakeTensor<float>("", {}, {attribute.f()});
  if (form == "value_string") return tensors::MakeTensor<std::string>("", {}, {attribute.s()});
  if (form == "value_ints") return ListTensor<int64_t>(attribute.ints());
  if (form == "value_floats") return ListTensor<float>(attribute.floats());
  if (form == "value_strings") return ListTensor<std::string>(attribute.strings());
  return std::nullopt;
}

}  // namespace

size_t LiftConstants(ir::Model& model) {
  const FunctionTable functions(model);
  size_t lifted = 0;
  for (ir::Graph* graph : model.graph().graphs()) {
    for (ir::Node* node : graph->nodes()) {
      if (!node->Is("Constant") || node->attributes().size() != 1 || node->outputs().size() != 1 ||
          node->output() == nullptr || !functions.IsStandard(*node)) {
        continue;
      }
      std::optional<TensorProto> tensor = TensorOf(node->attributes()[0].proto());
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
