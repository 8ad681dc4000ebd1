// What a save does about tensors whose external data was never loaded. Internal to onnxlight.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/model/output_folder.h"
#include "onnxlight/wire/substitutes.h"

namespace ONNX_LIGHT_NAMESPACE::external {

struct UnloadedRules {
  // A data file that is beside the output already may be left as it is.
  bool may_stay = false;
  // Data that stays must be there, and whole.
  bool must_exist = true;
  // SerializeOptions::external_data_source, or empty.
  std::string source_folder;
};

// Either reserves the data file of each such tensor in `output`, or maps its bytes into the
// tensor's substitute, to be written anew. `model_name` starts each error.
void SettleUnloaded(const std::vector<const Message*>& tensors, const UnloadedRules& rules,
                    const std::string& model_name, OutputFolder& output,
                    wire::Substitutes& substitutes);

}  // namespace ONNX_LIGHT_NAMESPACE::external
