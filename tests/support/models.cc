#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE::test {

std::string Pattern(size_t size, unsigned seed) {
  std::string bytes(size, '\0');
  uint32_t state = seed * 2654435761U + 1;
  for (char& byte : bytes) {
    state = state * 1664525 + 1013904223;
    byte = static_cast<char>(state >> 24);
  }
  return bytes;
}

TensorProto ByteTensor(const std::string& name, size_t size, unsigned seed) {
  TensorProto tensor;
  tensor.set_name(name);
  tensor.set_data_type(TensorProto::UINT8);
  tensor.add_dims(static_cast<int64_t>(size));
  tensor.set_raw_data(Pattern(size, seed));
  return tensor;
}

ModelProto ModelWith(std::initializer_list<size_t> sizes, unsigned seed) {
  ModelProto model = LongGraph(1);
  GraphProto& graph = *model.mutable_graph();
  for (const size_t size : sizes) {
    const std::string name = "w" + std::to_string(graph.initializer_size());
    *graph.add_initializer() = ByteTensor(name, size, seed++);
  }
  return model;
}

ModelProto LongGraph(int nodes) {
  ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(21);
  for (int i = 0; i < nodes; ++i) {
    NodeProto& node = *model.mutable_graph()->add_node();
    node.set_op_type("Transpose");
    node.set_name("/model/encoder/node_" + std::to_string(i));
    node.add_input("/model/encoder/value_" + std::to_string(i));
    node.add_output("/model/encoder/value_" + std::to_string(i + 1));
    AttributeProto& attribute = *node.add_attribute();
    attribute.set_name("perm");
    attribute.set_type(AttributeProto::INTS);
    attribute.add_ints(i);
  }
  return model;
}

ModelProto ModelWithTensorsEverywhere(size_t size) {
  ModelProto model = LongGraph(1);
  GraphProto& graph = *model.mutable_graph();
  AttributeProto& attribute = *graph.mutable_node(0)->add_attribute();
  FunctionProto& function = *model.add_functions();
  unsigned seed = 0;
  for (TensorProto* tensor :
       {graph.add_initializer(), graph.add_sparse_initializer()->mutable_values(),
        attribute.mutable_t(), attribute.add_tensors(), attribute.mutable_g()->add_initializer(),
        attribute.add_graphs()->add_initializer(),
        attribute.mutable_sparse_tensor()->mutable_indices(),
        attribute.add_sparse_tensors()->mutable_values(),
        function.add_node()->add_attribute()->mutable_t(),
        function.add_attribute_proto()->mutable_t(),
        model.add_training_info()->mutable_algorithm()->add_initializer()}) {
    *tensor = ByteTensor("", size, seed++);
  }
  return model;
}

void Mark(TensorProto& tensor, Entries entries) {
  tensor.set_data_location(TensorProto::EXTERNAL);
  tensor.clear_external_data();
  for (const auto& [key, value] : entries) {
    StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
}

std::string EntryOf(const TensorProto& tensor, const std::string& key) {
  for (const StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == key) return entry.value();
  }
  return "absent";
}

ModelProto LoadInline(const fs::path& path, const ParseOptions& options) {
  ModelProto model = LoadModel(path, options);
  InlineExternalData(model);
  return model;
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
