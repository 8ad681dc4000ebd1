// What the verbs that run a model share.
#pragma once

#include <string>

#include "onnxlight/core/session.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Registers the tuned kernels, or only the plain ones.
void RegisterKernels(bool reference);
core::runtime::RuntimeContext MakeContext(const Input& input);
// Prepared.
core::runtime::RuntimeSession OpenSession(const Input& input, core::runtime::RuntimeContext& rt);

// From --input and --weights.
core::runtime::NamedValues ReadInputs(const Input& input, const RunSettings& settings,
                                      const core::runtime::RuntimeSession& session);
// Adds the tensors that a config of external weights lists.
void AddWeights(const std::string& config, const Input& model,
                const core::runtime::RuntimeSession& session, core::runtime::NamedValues& inputs);

}  // namespace ONNX_LIGHT_NAMESPACE::command
