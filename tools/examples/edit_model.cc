// Loads a model, names its unnamed nodes, notes that in its metadata, and saves it.
#include <chrono>
#include <iostream>
#include <string>

#include "onnx.onnxlight.h"

namespace {

template <class Work>
double Milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

int NameNodes(onnx::GraphProto& graph) {
  int named = 0;
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (node.name().empty()) node.set_name("unnamed_" + std::to_string(named++));
  }
  return named;
}

void Edit(const char* input, const char* output) {
  onnx::ParseOptions options;
  options.no_copy = true;  // Maps the weights, and copies none.
  onnx::ModelProto model;
  const double load_time = Milliseconds([&] { model = onnx::LoadModel(input, options); });
  std::cout << "loaded " << model.graph().node_size() << " nodes and "
            << model.graph().initializer_size() << " weights in " << load_time << " ms\n";

  std::cout << "named " << NameNodes(*model.mutable_graph())
            << " unnamed nodes, and added a note\n";
  onnx::StringStringEntryProto* note = model.add_metadata_props();
  note->set_key("edit_" + std::to_string(model.metadata_props_size()));
  note->set_value("named the nodes");

  const double save_time = Milliseconds([&] { onnx::SaveModel(model, output); });
  std::cout << "saved " << output << " in " << save_time << " ms\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: edit_model IN OUT\n";
    return 2;
  }
  try {
    Edit(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
