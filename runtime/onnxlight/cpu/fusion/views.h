#pragma once

#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Spares the copies on the way to attention. The operators that only rearrange a query, key or
// value become "View" nodes, and the Concat that extends a cache becomes "Append". It comes last,
// as it would hide them from the other fusions.
void FuseViews(Rewriter& rewriter);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
