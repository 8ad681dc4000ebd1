#include "tools/command/editable_model.h"

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::command {

void WithPath(const Input& input, utils::FunctionRef<void()> work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    wire::Fail({utils::Printable(input.path), ": ", error.what()});
  }
}

ir::Model ReadEditable(const Input& input, Payloads payloads) {
  ModelProto proto = ReadModel(input, payloads);
  ir::Model model;
  WithPath(input, [&] { model = ir::decode_model(std::move(proto)); });
  return model;
}

size_t CountNodes(ir::Model& model) {
  size_t count = 0;
  for (const ir::Graph* graph : model.graph().graphs()) count += graph->node_count();
  for (ir::Function* function : model.functions()) {
    for (const ir::Graph* graph : function->body().graphs()) count += graph->node_count();
  }
  return count;
}

std::string DataLocationOf(const ir::Model& model) {
  for (const ir::Value* value : model.graph().initializers()) {
    const TensorProto* tensor = value->initializer();
    if (tensor == nullptr || tensor->data_location() != TensorProto::EXTERNAL) continue;
    for (const StringStringEntryProto& entry : tensor->external_data()) {
      if (entry.key() == "location") return entry.value();
    }
  }
  return {};
}

void MoveLargeTensors(ir::Model& model, const std::string& location,
                      const SerializeOptions& options) {
  // ONNX's shape inference cannot read a small tensor, such as a shape, from another file.
  constexpr size_t kLeastBytes = 1024;
  for (ir::Value* value : model.graph().initializers()) {
    if (value->initializer() == nullptr) continue;
    const tensors::TensorView tensor(*value->mutable_initializer());
    const size_t size = tensor.raw_data().size();
    if (!tensor.is_marked_external() && size >= kLeastBytes && options.Reaches(size)) {
      tensor.MarkExternal({{"location", location}});
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
