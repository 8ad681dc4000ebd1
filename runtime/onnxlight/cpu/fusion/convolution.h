// What the fusions of convolutions share.
#pragma once

#include <optional>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The same, knowing the attributes of Conv.
NodePattern Windowed(const NodePattern& convolution);
// Those attributes of a node, and the two more of ConvTranspose.
std::vector<ir::Attribute> WindowOf(const ir::Node& convolution);
// Nothing unless the tuned kernel takes these weights with the node's attributes.
std::optional<ConvolutionSpec> CoveredSpec(const ir::Node& convolution, const TensorProto& weights);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
