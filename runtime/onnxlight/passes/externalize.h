// Moves initializers into safetensors files, for weights::ExternalWeightManager. Failures are a
// std::runtime_error.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/weights/safetensors_writer.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// Which initializers Externalize chooses.
struct ExternalizeOptions {
  // Small initializers are often shapes and axes, which an engine needs as constants.
  uint64_t min_size = 1024;
  // If it is set, only names that it accepts are chosen.
  std::function<bool(const std::string& name)> accepts;
};

// What Externalize has taken out of a model, and what it could not.
struct Externalized {
  // An initializer that stays, and why.
  struct Kept {
    std::string name;
    std::string cause;
  };

  // Each has the name of its new input.
  std::vector<TensorProto> weights;
  // Chosen, but unable to move.
  std::vector<Kept> kept;
};

// Turns the chosen initializers of the main graph into inputs, and returns them with no copy of
// their data. The model must have its external data loaded. After an error it is as it was.
ONNX_LIGHT_PASSES_API Externalized Externalize(ModelProto& model,
                                               const ExternalizeOptions& options = {});

// Writes model.onnx, the weights and config.json, or after a failure none of them. Returns the
// names of the files. A config.json that is there keeps its other keys.
ONNX_LIGHT_PASSES_API std::vector<std::string> SaveExternalized(
    ModelProto model, const std::vector<TensorProto>& weights, const utils::PathRef& folder,
    const weights::SaveOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::passes
