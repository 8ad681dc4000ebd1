#include "onnxlight/passes/extract.h"

#include <algorithm>
#include <unordered_set>

#include "onnxlight/passes/passes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using ValueSet = std::unordered_set<const ir::Value*>;

ValueSet Checked(const ir::Graph& graph, const std::vector<ir::Value*>& values, const char* role) {
  ValueSet set;
  for (const ir::Value* value : values) {
    if (value == nullptr) wire::Fail({"one of the ", role, " is null"});
    const std::string name = utils::Quoted(value->name());
    if (value->is_removed() || &value->graph() != &graph) {
      wire::Fail({name, " is not a value of the main graph"});
    }
    if (!set.insert(value).second) wire::Fail({name, " is listed twice among the ", role});
  }
  return set;
}

// The values that the outputs depend on, short of the cut.
ValueSet Needed(std::vector<ir::Value*> pending, const ValueSet& cut) {
  ValueSet needed;
  std::unordered_set<const ir::Node*> expanded;
  while (!pending.empty()) {
    const ir::Value* value = pending.back();
    pending.pop_back();
    if (value == nullptr || cut.contains(value) || !needed.insert(value).second) continue;
    const ir::Node* producer = value->producer();
    if (producer == nullptr || !expanded.insert(producer).second) continue;
    pending.insert(pending.end(), producer->inputs().begin(), producer->inputs().end());
    for (ir::Value* captured : producer->captures()) pending.push_back(captured);
  }
  return needed;
}

void DeclareLike(const ir::Value& source, ir::Value& copy) {
  if (source.info() != nullptr) copy.mutable_info() = *source.info();
  if (const auto shape = source.shape(); shape && source.type() == nullptr) {
    copy.set_type(ir::TensorType(source.data_type(), *shape));
  }
}

void DropStrayAnnotations(ir::Graph& graph) {
  auto& annotations = *graph.mutable_details().mutable_quantization_annotation();
  const auto is_stray = [&](const TensorAnnotation& annotation) {
    const auto is_gone = [&](const auto& entry) {
      return graph.FindValue(entry.value()) == nullptr;
    };
    return graph.FindValue(annotation.tensor_name()) == nullptr ||
           std::ranges::any_of(annotation.quant_parameter_tensor_names(), is_gone);
  };
  annotations.erase(std::remove_if(annotations.begin(), annotations.end(), is_stray),
                    annotations.end());
}

void CopyAllButTheGraph(const ir::Model& source, ir::Model& target) {
  target.mutable_details() = source.details();
  target.mutable_details().clear_training_info();
  target.graph().mutable_details() = source.graph().details();
  for (const ir::Function* function : source.functions()) {
    ir::Function& copy = target.AddFunction(function->name(), function->domain());
    copy.mutable_details() = function->details();
    ir::ValueMap values;
    ir::CopyGraph(function->body(), copy.body(), values);
  }
  target.metadata() = source.metadata();
}

}  // namespace

ir::Model ExtractModel(const ir::Model& model, const std::vector<ir::Value*>& inputs,
                       const std::vector<ir::Value*>& outputs) {
  const ir::Graph& source = model.graph();
  const ValueSet cut = Checked(source, inputs, "inputs");
  if (Checked(source, outputs, "outputs").empty()) wire::Fail({"a model needs an output"});
  ValueSet needed = Needed(outputs, cut);
  for (const TensorAnnotation& annotation : source.details().quantization_annotation()) {
    const ir::Value* quantized = source.FindValue(annotation.tensor_name());
    if (!needed.contains(quantized) && !cut.contains(quantized)) continue;
    for (const auto& entry : annotation.quant_parameter_tensor_names()) {
      const ir::Value* parameter = source.FindValue(entry.value());
      if (parameter != nullptr && parameter->initializer() != nullptr) needed.insert(parameter);
    }
  }

  ir::Model part;
  CopyAllButTheGraph(model, part);
  ir::Graph& graph = part.graph();
  ir::ValueMap values;
  for (const ir::Value* input : inputs) {
    values[input] =
        input->is_input() ? ir::CopyValue(*input, graph, values) : graph.AddInput(input->name());
    DeclareLike(*input, *values[input]);
  }
  const ir::ValueMap entrances = values;
  for (const std::vector<ir::Value*>& sources : {source.inputs(), source.initializers()}) {
    for (const ir::Value* value : sources) {
      if (needed.contains(value) && !values.contains(value)) ir::CopyValue(*value, graph, values);
    }
  }
  std::vector<ir::Node*> nodes = source.TopologicalOrder();
  std::erase_if(nodes, [&](const ir::Node* node) {
    return std::ranges::none_of(node->outputs(),
                                [&](auto* value) { return needed.contains(value); });
  });
  ir::CopyNodes(nodes, graph, nullptr, values);
  // A node that is needed for one output also makes its others, and one of those may be in the cut.
  for (const ir::Value* input : inputs) {
    ir::Value* entrance = entrances.at(input);
    graph.ReplaceAllUses(std::exchange(values[input], entrance), entrance);
  }
  for (const ir::Value* output : outputs) {
    ir::Value* copy = values.at(output);
    copy->set_name(output->name());
    DeclareLike(*output, *copy);
    graph.AddOutput(copy);
  }
  DropStrayAnnotations(graph);
  RemoveUnusedFunctions(part);
  // Decoding pins what the annotations name.
  return ir::decode_model(ir::encode_model_proto(std::move(part)));
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
