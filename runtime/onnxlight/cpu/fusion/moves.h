// The rules by which MoveToChannelsLast moves a node, and what they share.
#pragma once

#include <vector>

#include "onnxlight/cpu/fusion/channels_last.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The same operator on other inputs, before `node`.
ir::Node& InsertCopy(Rewriter& rewriter, ir::Node& node, const std::vector<ir::Value*>& inputs);
ir::Value* ListConstant(ir::Graph& graph, const std::vector<int64_t>& list);
// Gives the output of `node` the elements of `value`, which comes before it.
void ReplaceByValue(ir::Node& node, ir::Value* value);
// Whether a convolution or a pool soon follows, which would want the image channels-last again.
bool LeadsToConvolution(const ir::Value& value);

// Each takes a node of one output whose first input has the twin `x`, and leaves one that it has no
// rule for as it is.
// Operators that name axes, in an attribute or an input.
void MoveAxes(Rewriter& rewriter, ir::Node& node, const Twin& x);
void MoveNormalization(Rewriter& rewriter, ir::Node& node, const Twin& x);
// Reshape with what follows it, DepthToSpace and SpaceToDepth.
void MoveRearrangement(Rewriter& rewriter, ir::Node& node, const Twin& x);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
