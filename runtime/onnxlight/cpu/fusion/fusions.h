// Each rewrites one graph, whose nodes are in order, and not its subgraphs.
#pragma once

#include "onnxlight/cpu/fusion/fuse.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

void FuseActivations(ir::Graph& graph);
void FuseAttention(ir::Graph& graph);
void FuseNormalizations(ir::Graph& graph);
// Only those whose table a session would have to copy.
void FuseEmbeddings(ir::Graph& graph);
// A matrix product with the terms and the activation that follow it.
void FuseDense(ir::Graph& graph);
// Whether it transposes a constant matrix that FuseDense will read as it is.
bool IsTransposedWeight(const ir::Node& node);
// The opposite of a fusion, for the products and convolutions that no fusion could take in.
void ExpandOperators(ir::Graph& graph);
// Convolutions with what follows them, and a channels-last layout from one to the next.
void FuseConvolutions(ir::Graph& graph);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
