// Loads and saves a model, with one library or with none. Its static size is what is measured.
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
#if defined(WITH_ONNXLIGHT) && defined(WITH_THREADS)
  onnx::ParseOptions options;
  options.num_threads = 2;
  const bool saved = onnx::SaveModel(onnx::LoadModel(argv[1], options), argv[2]);
#elif defined(WITH_ONNXLIGHT)
  const bool saved = onnx::SaveModel(onnx::LoadModel(argv[1]), argv[2]);
#else
  std::ifstream input(argv[1], std::ios::binary);
  std::ofstream output(argv[2], std::ios::binary);
#if defined(WITH_LIBPROTOBUF)
  onnx::ModelProto model;
  const bool saved = model.ParseFromIstream(&input) && model.SerializeToOstream(&output);
#else
  const bool saved = static_cast<bool>(output << input.rdbuf());
#endif
#endif
  std::cout << (saved ? "saved" : "failed") << '\n';
  return saved ? 0 : 1;
}
