// What the tests of the manager share.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "onnxlight/weights/external_weight_manager.h"
#include "onnxlight/weights/safetensors_writer.h"
#include "tests/support/files.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

struct Engine final : EngineExecutor {
  explicit Engine(std::vector<EngineInput> all) : list(std::move(all)) {}
  std::vector<EngineInput> inputs() const override { return list; }

  std::vector<EngineInput> list;
};

class EngineFolder : public test::TempDir {
 public:
  void Save(const std::string& file, const std::vector<TensorProto>& all) const {
    test::fs::create_directories((*this / file).parent_path());
    SaveSafetensors(all, *this / file);
  }
  // `entries` are the items of external_weight_files.
  void List(const std::string& entries) const {
    test::WriteFile(config(), R"({"external_weight_files": [)" + entries + "]}");
  }
  test::fs::path config() const { return *this / "config.json"; }
  ExternalWeightManager Load(cudaStream_t stream = nullptr) const {
    ExternalWeightManager manager;
    manager.load(path(), config(), stream);
    return manager;
  }
};

// Bytes in which no shifted or repeated range looks right.
inline TensorProto Noise(const std::string& name, size_t size) {
  std::string bytes(size, '\0');
  auto state = static_cast<uint32_t>(size + static_cast<uint8_t>(name[0]));
  for (size_t i = 0; i<size; i += size> 1000 ? 61 : 1) {
    state = state * 1664525 + 1013904223;
    bytes[i] = static_cast<char>(state >> 24);
  }
  TensorProto tensor;
  tensor.set_name(name);
  tensor.set_data_type(TensorProto::UINT8);
  tensor.add_dims(static_cast<int64_t>(size));
  tensor.set_raw_data(std::move(bytes));
  return tensor;
}

// A model that adds its inputs "a" and "b", floats of the shape [n,2] and [2].
inline ModelProto Adder() {
  ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(21);
  GraphProto& graph = *model.mutable_graph();
  for (const std::string name : {"a", "b"}) {
    ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(TensorProto::FLOAT);
    if (name == "a") type.mutable_shape()->add_dim()->set_dim_param("n");
    type.mutable_shape()->add_dim()->set_dim_value(2);
  }
  NodeProto& node = *graph.add_node();
  node.set_op_type("Add");
  node.add_input("a");
  node.add_input("b");
  node.add_output("sum");
  graph.add_output()->set_name("sum");
  return model;
}

inline std::vector<TensorProto> AdderWeights(float first = 1) {
  return {tensors::MakeTensor<float>("a", {1, 2}, {first, 2}),
          tensors::MakeTensor<float>("b", {2}, {10, 20})};
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
