// If, Loop, Scan and SequenceMap.
#pragma once

#include <memory>

#include "onnxlight/core/plan/plan.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

bool IsControlFlow(const NodeProto& node);
// The step has a block for each subgraph of its node.
std::unique_ptr<KernelBase> MakeControlFlowKernel(const Step& step);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
