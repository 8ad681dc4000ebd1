// The two losses, for which onnxruntime has no kernel.
#include "onnxlight/ort/writer/expansions.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

ir::Value* LossOf(ir::Value* log_probabilities, Steps& out) {
  const ir::Node& node = out.node();
  const int32_t type = out.Input(0)->data_type();
  ir::Value* labels = out.Cast(out.Input(1), tensors::kInt64);
  ir::Value* ignored = nullptr;
  if (node.attribute("ignore_index") != nullptr) {
    ignored = out.Add("Equal", {labels, out.Integer(node.Int("ignore_index", 0))});
    labels = out.Add("Where", {ignored, out.Integer(0), labels});
  }
  const auto masked = [&](ir::Value* values) {
    return ignored == nullptr ? values : out.Add("Where", {ignored, out.Real(0, type), values});
  };
  const auto sum = [&](ir::Value* values) {
    return out.Add("ReduceSum", {values}, {{"keepdims", 0}});
  };

  ir::Value* picked = out.Add(
      "GatherElements", {log_probabilities, out.OnAxes("Unsqueeze", labels, {1})}, {{"axis", 1}});
  ir::Value* weights = node.input(2) != nullptr
                           ? out.Add("Gather", {node.input(2), labels})
                           : out.Add("Expand", {out.Real(1, type), out.Add("Shape", {labels})});
  ir::Value* losses =
      masked(out.Add("Mul", {out.Add("Neg", {out.OnAxes("Squeeze", picked, {1})}), weights}));
  const std::string_view reduction = node.String("reduction");
  if (reduction == "none") return losses;
  if (reduction == "sum") return sum(losses);
  if (reduction == "mean") return out.Add("Div", {sum(losses), sum(masked(weights))});
  wire::Fail(wire::kBadModel, {node.Describe(), ": its reduction ", utils::Quoted(reduction),
                               " is not none, sum or mean"});
}

}  // namespace

Steps::Values ExpandLikelihoodLoss(Steps& out) { return {LossOf(out.Input(0), out)}; }

Steps::Values ExpandCrossEntropyLoss(Steps& out) {
  ir::Value* scores = out.Input(0);
  // The older LogSoftmax would take in the axes after 1 too.
  ir::Value* log_probabilities =
      out.node().opset() >= 13
          ? out.Add("LogSoftmax", {scores}, {{"axis", 1}})
          : out.Add("Sub", {scores, out.OnAxes("ReduceLogSumExp", scores, {1})});
  return {LossOf(log_probabilities, out), log_probabilities};
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
