// The activations that a product or a convolution can apply to its result.
#pragma once

#include "onnxlight/cpu/fusion/rewriter.h"
#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// One node, as those that exporters spell out have been fused by then.
Pattern Activated(const Pattern& x);
// What it found, or else the identity.
Activation ActivationIn(const Match& match);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
