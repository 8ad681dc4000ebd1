// Loads, validates and registers the weights of the folder FILE, for the session of its model.
#include "onnxlight/weights/external_weight_manager.h"
#include "tools/benchmarks/sample.h"

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE;
  const sample::Arguments arguments(argc, argv);
  const auto session = core::runtime::RuntimeSession::Load(arguments.file + "/model.onnx");
  weights::ExternalWeightManager manager;
  weights::TensorMap map;
  sample::Measure([&] {
    manager.load(arguments.file, arguments.file + "/config.json");
    manager.validateAgainstEngine(session, "engine");
    manager.registerTensorMapEntries(map);
    sample::Require(map.size() == session.inputs().size(), "every input has a weight");
  });
}
