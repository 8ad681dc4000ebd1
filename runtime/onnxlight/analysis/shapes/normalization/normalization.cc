// Normalizations, and Softmax with its kin.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void Softmax(RuleContext& c) {
  SameAsInput(c);
  const int rank = c.Input(0).rank();
  const int64_t axis = c.Int("axis", c.opset() < 13 ? 1 : -1);
  if (rank < 0 || (axis >= -rank && axis < rank)) return;
  const Wording message = {"axis ", axis, " is outside [", -rank, ", ", rank - 1, "]"};
  c.opset() < 11 ? c.RequireToRun(axis == rank, message) : c.Reject(message);
}

// The size of the vectors among the inputs from 1 up to `end`, which have an entry for each
// channel.
Size Channels(RuleContext& c, Size channels, size_t end) {
  for (size_t input = 1; input < end; ++input) channels = c.Match(input, {channels})[0];
  return channels;
}

void BatchNormalization(RuleContext& c) {
  SameAsInput(c);
  if (c.opset() >= 14) {
    const size_t outputs = c.Int("training_mode", 0) != 0 ? 3 : 1;
    c.RequireStrictly(c.output_count() == outputs,
                      {"has ", c.output_count(), " outputs; its training_mode needs ", outputs});
    const int rank = c.Input(0).rank();
    const Size channels = Channels(c, rank == 0 || rank == 1 ? Size(1) : c.Input(0).size(1), 5);
    c.SetShape(1, {channels});
    c.SetShape(2, {channels});
    return;
  }
  for (size_t i = 1; i < 5; ++i) {
    const bool is_per_channel = c.Input(i).rank() == 1 && c.Int("spatial", 1) != 0;
    c.RequireToRun(!is_per_channel || !Clash(c.Input(i).size(0), c.Input(0).size(1)),
                   {"input ", i, " does not have an entry for each channel"});
    c.CopyShape(3, i);
  }
}

void GroupNormalization(RuleContext& c) {
  SameAsInput(c);
  // Opset 18 has a scale for each group.
  if (c.opset() < 21) return;
  ShapeOfRankAtLeast(c, 0, 2);
  Divided(c, Channels(c, c.Input(0).size(1), 3), c.Int("num_groups"), "the channels");
}

void LayerNormalization(RuleContext& c) {
  // onnxruntime's forms from before opset 17 give the type of the scale.
  const bool is_standard = c.opset() >= 17 && c.node().op_type() == "LayerNormalization";
  c.SetElementType(0, c.Input(is_standard ? 0 : 1).element_type);
  c.CopyShape(0, 0);
  const int64_t axis = c.Int("axis", -1);
  if (c.Shape(0) != nullptr) c.Axis(axis, c.Shape(0)->size());
  for (size_t output = 1; output < c.output_count(); ++output) {
    c.Output(output) = Type::Tensor(c.ElementType("stash_type", tensors::kFloat),
                                    StatisticsShape(c, c.Shape(0), axis));
  }
}

}  // namespace

std::optional<Sizes> StatisticsShape(RuleContext& c, const Sizes* x, int64_t axis) {
  if (x == nullptr) return std::nullopt;
  Sizes shape = Part(*x, 0, c.Axis(axis, x->size()));
  shape.resize(x->size(), 1);
  return shape;
}

void AddNormalizationRules(RuleSet rules) {
  rules.Add("InstanceNormalization LpNormalization LRN MeanVarianceNormalization", SameAsInput);
  rules.Add("Hardmax LogSoftmax Softmax", Softmax);
  rules.Add("BatchNormalization", BatchNormalization);
  rules.Add("GroupNormalization", GroupNormalization);
  rules.Add("LayerNormalization RMSNormalization SimplifiedLayerNormalization", LayerNormalization);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
