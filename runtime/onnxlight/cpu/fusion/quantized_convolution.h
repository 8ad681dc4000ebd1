#pragma once

#include "onnxlight/cpu/fusion/fuse.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Makes an "IntegerConvolution" of a QLinearConv, or of a Conv of dequantized bytes with the
// activation and the QuantizeLinear after it. It needs constant parameters, and one group or
// one for each channel.
bool FuseQuantizedConvolution(ir::Node& node);

// A QLinearConv of other groups is fastest as a Conv between DequantizeLinear and QuantizeLinear.
void DequantizeGroupedConvolution(ir::Node& node);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
