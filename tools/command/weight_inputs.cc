#include "onnxlight/weights/external_weight_manager.h"
#include "onnxlight/wire/os.h"
#include "tools/command/run_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

void AddWeights(const std::string& config, const Input& model,
                const core::runtime::RuntimeSession& session, core::runtime::NamedValues& inputs) {
  weights::ExternalWeightManager manager;
  manager.load(wire::os::FolderOf(config), config);
  manager.validateAgainstEngine(session, model.path);
  weights::TensorMap map;
  manager.registerTensorMapEntries(map);
  inputs.merge(map);  // What --input gave stays.
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
