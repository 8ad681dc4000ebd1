// Keeps float between float16 nodes, as onnxruntime does: a sum of squares need not fit a float16
// for their mean to. Inputs and outputs stay float16.
#pragma once

#include <vector>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// What was inferred of a value.
using TypeLookup = utils::FunctionRef<const analysis::Type&(const ir::Value*)>;

// Whether an input, a constant or a Cast brings float16 into the model. False if an input has no
// type: casts would then land inside formulas, wherever types begin to be known.
bool UsesHalves(ir::Model& model);
// Whether it computes on a float16 constant of several elements, and so is better folded in float.
bool ComputesOnHalves(const ir::Node& node);

// Returns the weights that products and convolutions now read through a Cast. Their fusions take
// that in, so no second copy of them is made; FoldWidening is for the rest.
std::vector<ir::Value*> KeepFloatBetweenHalves(Rewriter& rewriter, TypeLookup types);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
