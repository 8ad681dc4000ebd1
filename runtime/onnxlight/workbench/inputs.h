// Inputs for a session that no one gave one by one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Makes up each input that `inputs` lacks and that has no default, the same in every call: reals in
// [0, 1), integers 0 or 1, and empty strings. A named dimension has its size in `dims`, or else 1.
// Throws utils::BadInputError for an input that is not a tensor of known rank, and for a name in
// `dims` that no made-up input has. made_up_inputs.h finds inputs that far more models accept.
ONNX_LIGHT_WORKBENCH_API void AddRandomInputs(const core::runtime::RuntimeSession& session,
                                              const std::map<std::string, int64_t>& dims,
                                              core::runtime::RuntimeContext& rt,
                                              core::runtime::NamedValues& inputs);

// Adds the tensors that a config of external weights lists, where `inputs` lacks them. Throws
// std::runtime_error, with `model_label`, if they do not suit the session.
ONNX_LIGHT_WORKBENCH_API void AddWeights(const core::runtime::RuntimeSession& session,
                                         const utils::PathRef& config, std::string_view model_label,
                                         core::runtime::NamedValues& inputs);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
