// Saves a copy of a model in a folder, runs that copy with the CPU backend, and writes its outputs
// beside it. Inputs and outputs are the messages that ONNX's test cases hold.
#include <onnxlight/core/exchange.h>
#include <onnxlight/core/session.h>
#include <onnxlight/cpu/cpu.h>

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

namespace light = ONNX_LIGHT_NAMESPACE;
using namespace light::core::runtime;

Tensor ReadTensor(const std::string& path) {
  light::TensorProto tensor;
  std::ifstream file(path, std::ios::binary);
  if (!tensor.ParseFromIstream(&file)) throw std::runtime_error(path + " is not a tensor");
  return FromProto(tensor);
}

void WriteValue(const Value& value, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  file << (value.is_tensor() ? ToProto(value.tensor()).SerializeAsString()
                             : ToProto(value.sequence()).SerializeAsString());
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void Run(const std::string& model, const std::string& folder,
         const std::vector<std::string>& files) {
  const std::string copy = folder + "/model.onnx";
  light::SaveModel(light::LoadModel(model), copy);

  light::cpu::RegisterBackend();
  const RuntimeSession session = RuntimeSession::Load(copy);
  NamedValues inputs;
  size_t given = 0;
  for (const Port& port : session.inputs()) {
    if (!port.has_default && given < files.size()) inputs[port.name] = ReadTensor(files[given++]);
  }
  const NamedValues outputs = session.Run(inputs);
  for (size_t i = 0; i < session.outputs().size(); ++i) {
    const std::string path = folder + "/output_" + std::to_string(i) + ".pb";
    WriteValue(outputs.at(session.outputs()[i].name), path);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: run_model MODEL FOLDER INPUT.pb...\n";
    return 2;
  }
  try {
    Run(argv[1], argv[2], {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
