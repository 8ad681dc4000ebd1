#pragma once

#include <memory>
#include <vector>

#include "onnxlight/c_api/session.h"
#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {

// A backend whose kernels are the operators of these domains, for this model, whose nodes of those
// operators it marks. Null if the model has none.
std::shared_ptr<const core::runtime::Backend> MakeCustomBackend(
    ModelProto& model, const std::vector<const OrtCustomOpDomain*>& domains,
    const std::shared_ptr<const SessionFacts>& session);

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
