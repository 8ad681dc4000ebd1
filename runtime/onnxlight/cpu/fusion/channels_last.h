// Keeps images channels-last between convolutions. A tuned node is followed by a Transpose back to
// the planar order. A reader that can take the Transpose's input does so, and gets such a Transpose
// itself; those that nothing reads any more go.
#pragma once

#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

inline constexpr int kHighestImageRank = 5;

// The attribute perm, for a rank from 3 up to that.
std::vector<int64_t> ToPlanar(int rank);
std::vector<int64_t> ToChannelsLast(int rank);

// The planar form of a channels-last image.
Pattern PlanarOf(const Pattern& image);

// The channels-last form of a planar value, if the graph has it.
struct Twin {
  explicit Twin(ir::Value* planar);
  explicit operator bool() const { return value != nullptr; }

  ir::Value* value = nullptr;
  int rank = 0;
};

// Replaces `node` by the planar form of each output of `moved`, which comes before it.
void ReplaceByPlanar(ir::Node& node, const ir::Node& moved, int rank);

// Makes the node read twins, if its inputs have them and its operator allows it.
void MoveToChannelsLast(Rewriter& rewriter, ir::Node& node);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
