// The steps of the rewrite, of which each covers all graphs of the model. Shapes are mostly not
// known yet, so a fused kernel checks them when it runs.
#pragma once

#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// PyTorch's atan2, where it gives the phase of a spectrum.
void FusePhases(Rewriter& rewriter);
bool IsFourierTransform(const ir::Node& node);
void FuseActivations(Rewriter& rewriter);
void FuseLogSoftmax(Rewriter& rewriter);
// Gives operators the spelling that the later steps look for.
void RespellSynonyms(Rewriter& rewriter);
void FuseNormalizations(Rewriter& rewriter);
// Those along the channels of an image, which have become its rows by now.
void FuseChannelNormalizations(Rewriter& rewriter);
void FuseAttention(Rewriter& rewriter);
// The opposite of a fusion, for the products and convolutions that no fusion could take in.
void ExpandConvolutions(Rewriter& rewriter);
void ExpandQuantizedProducts(Rewriter& rewriter);
// What stands between quantized layers, so that it reads and writes bytes.
void FuseQuantizedOperators(Rewriter& rewriter);
// A matrix product with the terms and the activation that follow it.
void FuseDense(Rewriter& rewriter);
// Lookups in tables, and products with a table that is tied to one. These take or fold each node
// for which TransposesTiedTable holds.
void FuseTables(Rewriter& rewriter);
bool TransposesTiedTable(const ir::Node& node);
void FuseQuantizedConvolutions(Rewriter& rewriter);
// Convolutions with what follows them, and a channels-last layout from one to the next.
void FuseConvolutions(Rewriter& rewriter);
// Once they are channels-last: pools of bytes, and tables into the layers before them.
void JoinQuantizedLayers(Rewriter& rewriter);
// What is left of elementwise arithmetic.
void FuseFormulas(Rewriter& rewriter);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
