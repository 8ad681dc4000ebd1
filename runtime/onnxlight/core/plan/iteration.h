// What the control-flow kernels share.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "onnxlight/core/attributes.h"
#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The block of a graph attribute. Throws unless it has these inputs, and at least these outputs.
const Block& BodyOf(const Step& step, Attributes& attrs, std::string_view name, int64_t inputs,
                    int64_t outputs);

// From [-rank, rank) to [0, rank).
int CheckedAxis(int64_t axis, int rank);
// The entry of `x` at one position of an axis, without that axis.
Tensor EntryAt(RuntimeContext& rt, const Tensor& x, int axis, int64_t position);
// Joins tensors of one type and shape along a new axis. Without any, the declared type serves.
Tensor Stack(RuntimeContext& rt, const Tensors& entries, int64_t axis, const TypeProto& declared);

std::unique_ptr<KernelBase> MakeScanKernel(const Step& step, Attributes& attrs);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
