// A normalization of a twin becomes arithmetic with a few numbers for each channel, which
// FuseFormulas then joins with what follows.
#include <algorithm>

#include "onnxlight/cpu/fusion/moves.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/passes/batch_normalization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool IsKnownFloat(const Rewriter& rewriter, const ir::Value* value) {
  if (value == nullptr) return false;
  const TensorProto* constant = value->constant();
  return (constant != nullptr ? constant->data_type() : rewriter.TypeOf(value).element_type) ==
         kFloat;
}

bool CanRescale(const Rewriter& rewriter) {
  return rewriter.CanRun("Sub") && rewriter.CanRun("Mul") && rewriter.CanRun("Add");
}

// Replaces `last` by image * gain + shift.
ir::Node& Rescale(ir::Node& last, ir::Value* image, int rank, ir::Value* gain, ir::Value* shift) {
  ir::Graph& graph = last.graph();
  ir::Value* scaled = graph.InsertNode(&last, "Mul", {image, gain})->output();
  ir::Node& sum = *graph.InsertNode(&last, "Add", {scaled, shift});
  sum.set_name(last.name());
  ReplaceByPlanar(last, sum, rank);
  return sum;
}

// `nodes` end with the one that gives the result, and `norm` among them has the parameters.
void NormalizeByMoments(Rewriter& rewriter, const std::vector<ir::Node*>& nodes, ir::Node& norm,
                        const Twin& x, int64_t groups, bool has_terms_by_group) {
  if (!CanRescale(rewriter)) return;
  ir::Node& last = *nodes.back();
  ir::Graph& graph = last.graph();
  ir::Node& moments = *graph.InsertNode(&last, {"ImageMoments", kFusedDomain},
                                        {x.value, norm.input(1), norm.input(2)},
                                        {{"num_groups", groups},
                                         {"terms_by_group", has_terms_by_group},
                                         {"epsilon", norm.Float("epsilon", 1e-5F)}},
                                        3);
  moments.set_name(norm.name());
  for (ir::Node* node : nodes) rewriter.Absorb(moments, *node);
  ir::Value* centered = graph.InsertNode(&last, "Sub", {x.value, moments.output(0)})->output();
  Rescale(last, centered, x.rank, moments.output(1), moments.output(2));
}

// The scale has the type of the input.
bool HasFloatTerms(const Rewriter& rewriter, const ir::Node& norm) {
  return norm.inputs().size() == 3 && IsKnownFloat(rewriter, norm.input(1)) &&
         IsKnownFloat(rewriter, norm.input(2));
}

bool RestoresShapeOf(const Rewriter& rewriter, const ir::Node& reshape, const ir::Value* image) {
  const ir::Node* shape = reshape.input(1)->producer("Shape");
  if (shape != nullptr && shape->input(0) == image && shape->attributes().empty()) return true;
  const auto& before = rewriter.TypeOf(image).shape;
  const auto& after = rewriter.TypeOf(reshape.output()).shape;
  return before && after && std::ranges::equal(*before, *after, analysis::SurelyEqual);
}

// PyTorch writes a group normalization as an instance normalization of [batch, groups, -1].
void MoveSpelledOutGroups(Rewriter& rewriter, ir::Node& reshape, const Twin& x) {
  static const Pattern groups =
      Op("Reshape",
         Op("InstanceNormalization",
            Op("Reshape", Any("x"), Constant("shape")).Knowing({"allowzero"}), Any(), Any())
             .Knowing({"epsilon"}),
         Any())
          .Knowing({"allowzero"});
  ir::Node* norm = reshape.output()->sole_user("InstanceNormalization");
  ir::Node* last =
      norm != nullptr && norm->output() != nullptr ? norm->output()->sole_user() : nullptr;
  if (last == nullptr || !Find(groups, last->output()) || norm->input(0) != reshape.output())
    return;
  const std::vector<int64_t> shape = ir::pattern::IntegersIn(reshape.input(1));
  if (shape.size() != 3 || shape[1] <= 0) return;
  const analysis::Type& image = rewriter.TypeOf(reshape.input(0));
  const bool keeps_batch = (shape[0] == 0 && reshape.Int("allowzero", 0) == 0) ||
                           analysis::SurelyEqual(image.size(0), shape[0]);
  const bool splits_channels = image.size(1).is_number() && image.size(1).number() % shape[1] == 0;
  const bool has_term_for_each =
      analysis::SurelyEqual(rewriter.TypeOf(norm->input(1)).size(0), shape[1]);
  if (keeps_batch && splits_channels && has_term_for_each && HasFloatTerms(rewriter, *norm) &&
      RestoresShapeOf(rewriter, *last, reshape.input(0))) {
    NormalizeByMoments(rewriter, {&reshape, norm, last}, *norm, x, shape[1], true);
  }
}

// Along time, and with no terms, a layer normalization is an instance normalization.
bool NormalizesEachChannel(const Rewriter& rewriter, const ir::Node& norm, const Twin& x) {
  const int64_t axis = norm.Int("axis", 0);
  return x.rank == 3 && (axis == 2 || axis == -1) && norm.inputs().size() == 1 &&
         IsKnownFloat(rewriter, norm.input(0)) && LeadsToConvolution(*norm.output());
}

void MoveBatchNormalization(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  const std::optional<passes::Affine> affine = passes::AffineOf(match);
  if (!affine || !IsKnownFloat(rewriter, node.input(0)) || !CanRescale(rewriter)) return;
  const int64_t channels = std::ssize(affine->scale);
  if (!analysis::SurelyEqual(rewriter.TypeOf(node.input(0)).size(1), channels)) return;
  const auto row = [&](const std::vector<double>& values) {
    const std::vector<float> floats(values.begin(), values.end());
    return node.graph().AddInitializer(tensors::MakeTensor<float>("channels", {channels}, floats));
  };
  const Twin x(node.input(0));
  rewriter.Absorb(Rescale(node, x.value, x.rank, row(affine->scale), row(affine->shift)), node);
}

}  // namespace

void MoveNormalization(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  if (node.Is("Reshape")) return MoveSpelledOutGroups(rewriter, node, x);
  if (node.Is("BatchNormalization")) {
    static const Pattern normalized = passes::Normalized(Any());
    return rewriter.ApplyTo(node, normalized, MoveBatchNormalization);
  }
  const int64_t groups = node.Is("GroupNormalization") ? node.Int("num_groups", 0) : 0;
  const bool is_standard = groups > 0 || node.Is("InstanceNormalization");
  if (is_standard
          ? HasFloatTerms(rewriter, node)
          : node.Is("LayerNorm", kFusedDomain) && NormalizesEachChannel(rewriter, node, x)) {
    NormalizeByMoments(rewriter, {&node}, node, x, groups, groups > 0 && node.opset() < 21);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
