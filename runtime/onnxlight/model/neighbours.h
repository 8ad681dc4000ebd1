// Tells a save which data files the other models in its folder need. Internal to onnxlight.
#pragma once

#include <string>

#include "onnxlight/model/location.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::external {

bool IsNamedAsModel(std::string_view name);

// Which files the models in the folder of an output need.
struct FolderUse {
  // Looks at the model at `model_path`, at the files named *.onnx, and at `also`, which may be
  // empty.
  FolderUse(const std::string& model_path, const std::string& also,
            const wire::MessageTable& model_type);

  LocationSet by_replaced_model;
  // Each with the name of one such model, which rewriting the file would ruin.
  LocationMap<std::string> by_others;
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
