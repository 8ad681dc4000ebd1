// Loads, edits and saves a model, with one library or with none. Its static size is what is
// measured.
#include <fstream>
#include <iostream>
#include <string>

#if defined(WITH_ONNXLIGHT)
#include <onnxlight/onnx.h>
#elif defined(WITH_LIBPROTOBUF)
#include "onnx.pb.h"
#endif

int main(int argc, char** argv) {
  if (argc != 3) return 2;
#if defined(WITH_ONNXLIGHT)
  // As the README's example does.
  onnx::ParseOptions options;
  options.no_copy = true;
  onnx::ModelProto model = onnx::LoadModel(argv[1], options);
  model.mutable_graph()->mutable_node(0)->set_name("first");
  const bool saved = onnx::SaveModel(model, argv[2]);
#else
  std::ifstream input(argv[1], std::ios::binary);
  std::ofstream output(argv[2], std::ios::binary);
#if defined(WITH_LIBPROTOBUF)
  onnx::ModelProto model;
  if (!model.ParseFromIstream(&input)) return 1;
  model.mutable_graph()->mutable_node(0)->set_name("first");
  const bool saved = model.SerializeToOstream(&output);
#else
  const bool saved = static_cast<bool>(output << input.rdbuf());
#endif
#endif
  std::cout << (saved ? "saved" : "failed") << '\n';
  return saved ? 0 : 1;
}
