// Shuffles of pixels and channels, and other reshapes of a twin, become the fused "Rearrange".
#include "onnxlight/cpu/fusion/moves.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// `rank` is that of the result if it is to be channels-last, and else 0.
void FuseRearrangement(Rewriter& rewriter, ir::Node& last, int rank, std::vector<ir::Value*> inputs,
                       std::vector<ir::Attribute> attributes) {
  attributes.emplace_back("gives_channels_last", rank != 0);
  ir::Node* end = &last;
  if (rank != 0) {
    ir::Value* planar = InsertCopy(rewriter, last, last.inputs()).output();
    end = last.graph().InsertNode(&last, "Transpose", {planar}, {{"perm", ToChannelsLast(rank)}});
    end->set_name(last.name());
  }
  const ir::Node& fused =
      rewriter.Fuse(*end, "Rearrange", std::move(inputs), std::move(attributes));
  if (rank != 0) ReplaceByPlanar(last, fused, rank);
}

// 0 unless the value is known to have the rank of an image.
int ImageRankOf(const Rewriter& rewriter, const ir::Value* value) {
  const int rank = rewriter.TypeOf(value).rank();
  return rank >= 3 && rank <= kHighestImageRank ? rank : 0;
}

// If so, it moves no element of a twin either. The kernel does not rely on it.
bool KeepsChannels(const Rewriter& rewriter, const ir::Node& reshape) {
  const analysis::Type& before = rewriter.TypeOf(reshape.input(0));
  const analysis::Type& after = rewriter.TypeOf(reshape.output());
  return analysis::SurelyEqual(before.size(1), after.size(1)) &&
         !analysis::SurelyDiffer(before.size(0), after.size(0));
}

// The sole reader of a node's result, if the pattern describes it.
ir::Node* FollowerOf(const ir::Node* node, const Pattern& pattern) {
  ir::Node* user = node != nullptr ? node->output()->sole_user() : nullptr;
  const bool fits =
      user != nullptr && user->input(0) == node->output() && Find(pattern, user->output());
  return fits ? user : nullptr;
}

void MoveReshape(Rewriter& rewriter, ir::Node& first, const Twin& x) {
  static const Pattern reshape = Op("Reshape", Any(), Any()).Knowing({"allowzero"});
  static const Pattern transpose =
      Op("Transpose", Any()).Knowing({"perm"}).If([](const ir::Node& node) {
        return !node.Ints("perm").empty();
      });
  if (!Find(reshape, first.output())) return;
  ir::Node* middle = FollowerOf(&first, transpose);
  ir::Node* last = FollowerOf(middle, reshape);
  const int shuffled_rank = last != nullptr && LeadsToConvolution(*last->output())
                                ? ImageRankOf(rewriter, last->output())
                                : 0;
  std::vector<ir::Value*> inputs{x.value, first.input(1)};
  std::vector<ir::Attribute> attributes{{"first_allows_zero", first.Int("allowzero", 0)}};
  const int own_rank = ImageRankOf(rewriter, first.output());
  if (shuffled_rank == 0 && own_rank != 0 && KeepsChannels(rewriter, first)) {
    return FuseRearrangement(rewriter, first, own_rank, inputs, attributes);
  }
  if (middle == nullptr) return;
  attributes.emplace_back("perm", middle->Ints("perm"));
  if (last == nullptr) return FuseRearrangement(rewriter, *middle, 0, inputs, attributes);
  inputs.push_back(last->input(1));
  attributes.emplace_back("last_allows_zero", last->Int("allowzero", 0));
  FuseRearrangement(rewriter, *last, shuffled_rank, inputs, attributes);
}

}  // namespace

void MoveRearrangement(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  if (node.Is("Reshape")) return MoveReshape(rewriter, node, x);
  const bool fills_space = node.Is("DepthToSpace");
  if (!fills_space && !node.Is("SpaceToDepth")) return;
  if (x.rank != 4 || node.inputs().size() != 1 || node.Int("blocksize", 0) <= 0) return;
  std::vector<ir::Attribute> attributes = node.attributes();
  attributes.emplace_back("to_space", fills_space);
  const int rank = LeadsToConvolution(*node.output()) ? x.rank : 0;
  FuseRearrangement(rewriter, node, rank, {x.value}, std::move(attributes));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
