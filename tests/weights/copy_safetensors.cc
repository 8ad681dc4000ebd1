// Reads a checkpoint and writes it again. Usage: copy_safetensors IN OUT [MAX_SHARD_SIZE]
#include <iostream>

#include "onnxlight/core/exchange.h"
#include "onnxlight/weights/checkpoint.h"
#include "onnxlight/weights/safetensors_writer.h"

int main(int argc, char** argv) try {
  using namespace ONNX_LIGHT_NAMESPACE;
  const auto checkpoint = weights::Checkpoint::Open(argv[1]);
  std::vector<TensorProto> copies;
  for (const auto& [file, entry] : checkpoint.tensors()) {
    copies.push_back(core::runtime::ToProto(checkpoint.Get(entry->name), entry->name));
  }
  weights::SaveOptions options;
  options.metadata = checkpoint.files().at(0).metadata();
  if (argc > 3) {
    options.max_shard_size = std::stoull(argv[3]);
    weights::SaveShardedSafetensors(copies, argv[2], options);
  } else {
    weights::SaveSafetensors(copies, argv[2], options);
  }
  return 0;
} catch (const std::runtime_error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
