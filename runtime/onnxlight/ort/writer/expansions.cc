#include "onnxlight/ort/writer/expansions.h"

#include <algorithm>

#include "onnxlight/ir/copy.h"
#include "onnxlight/ort/writer/kernels.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using tensors::kFloat;
using Results = Steps::Values;

Results CastLike(Steps& out) {
  Steps::Attributes attributes = out.AttributesNamed({"saturate", "round_mode"});
  attributes.emplace_back("to", out.Input(1)->data_type());
  return {out.Add("Cast", {out.Input(0)}, std::move(attributes))};
}

Results Bernoulli(Steps& out) {
  ir::Value* chance = out.Input(0);
  ir::Value* draw = out.Add("RandomUniformLike", {chance}, out.AttributesNamed({"seed"}));
  const auto type = static_cast<int32_t>(out.node().Int("dtype", chance->data_type()));
  return {out.Cast(out.Add("Less", {draw, chance}), type)};
}

// A group is a channel of InstanceNormalization, whose kernel takes float only.
Results GroupNormalization(Steps& out) {
  const int64_t groups = out.node().Int("num_groups", 0);
  ir::Value* x = out.Cast(out.Input(0), kFloat);
  ir::Value* shape = out.Add("Shape", {x});
  const auto per_group = [&](double value) {
    return out.Add("Expand", {out.Real(value, kFloat), out.Integers({groups})});
  };
  ir::Value* grouped = out.Add("Reshape", {x, out.Integers({0, groups, -1})});
  ir::Value* y = out.Add("InstanceNormalization", {grouped, per_group(1), per_group(0)},
                         out.AttributesNamed({"epsilon"}));
  if (x != out.Input(0)) y = out.Cast(y, out.Input(0)->data_type());
  // Scale and bias have one value for each group in opset 18, and for each channel from 21.
  if (out.node().opset() >= 21) {
    y = out.Add("Reshape", {out.Add("Reshape", {y, shape}), out.Integers({0, 0, -1})});
  }
  y = out.Add("Mul", {y, out.OnAxes("Unsqueeze", out.Input(1), {1})});
  y = out.Add("Add", {y, out.OnAxes("Unsqueeze", out.Input(2), {1})});
  return {out.Add("Reshape", {y, shape})};
}

Results MeanVarianceNormalization(Steps& out) {
  const std::vector<int64_t> axes = out.node().Ints("axes");
  ir::Value* x = out.Input(0);
  ir::Value* centered = out.Add("Sub", {x, out.OnAxes("ReduceMean", x, axes)});
  ir::Value* variance = out.OnAxes("ReduceMean", out.Add("Mul", {centered, centered}), axes);
  ir::Value* spread = out.Add("Add", {out.Add("Sqrt", {variance}), out.Real(1e-9, x->data_type())});
  return {out.Add("Div", {centered, spread})};
}

// ReduceLogSum and ReduceLogSumExp, from opset 18 on.
Results ReduceToLogarithm(Steps& out) {
  const ir::Node& node = out.node();
  const int32_t result_type = out.Input(0)->data_type();
  const int32_t type = IsHalf(result_type) || result_type == kFloat ? kFloat : tensors::kDouble;
  const auto reduced = [&](const char* op_type, ir::Value* input, int64_t keeps_axes) {
    Steps::Attributes attributes = out.AttributesNamed({"noop_with_empty_axes"});
    attributes.emplace_back("keepdims", keeps_axes);
    return out.Add(op_type, {input, node.input(1)}, std::move(attributes));
  };
  const int64_t keeps_axes = node.Int("keepdims", 1);
  ir::Value* x = out.Cast(out.Input(0), type);
  ir::Value* y = nullptr;
  if (node.Is("ReduceLogSum")) {
    y = out.Add("Log", {reduced("ReduceSum", x, keeps_axes)});
  } else {
    // With the largest element taken out, no exponential overflows.
    ir::Value* peak = reduced("ReduceMax", x, 1);
    peak = out.Add("Where", {out.Add("IsInf", {peak}), out.Real(0, type), peak});
    ir::Value* total =
        reduced("ReduceSum", out.Add("Exp", {out.Add("Sub", {x, peak})}), keeps_axes);
    y = out.Add("Add", {out.Add("Log", {total}), reduced("ReduceSum", peak, keeps_axes)});
  }
  return {type == result_type ? y : out.Cast(y, result_type)};
}

Results CenterCropPad(Steps& out) {
  ir::Value* x = out.Input(0);
  ir::Value* wanted = out.Cast(out.Input(1), tensors::kInt64);
  ir::Value* sizes = out.Add("Shape", {x});
  ir::Value* axes = nullptr;
  if (out.node().attribute("axes") != nullptr) {
    axes = out.Integers(out.node().Ints("axes"));
    sizes = out.Add("Gather", {sizes, axes});
  }
  ir::Value* two = out.Integer(2);
  ir::Value* larger = out.Add("Max", {sizes, wanted});
  ir::Value* missing = out.Add("Sub", {larger, sizes});
  ir::Value* before = out.Add("Div", {missing, two});
  ir::Value* pads = out.Add("Concat", {before, out.Add("Sub", {missing, before})}, {{"axis", 0}});
  ir::Value* padded = out.Add("Pad", {x, pads, nullptr, axes});
  ir::Value* starts = out.Add("Div", {out.Add("Sub", {larger, wanted}), two});
  return {out.Add("Slice", {padded, starts, out.Add("Add", {starts, wanted}), axes})};
}

// DepthToSpace and SpaceToDepth. In mode DCR the channels count faster than the place in a block.
Results MoveBlocks(Steps& out) {
  ir::Value* x = out.Input(0);
  const bool is_dcr = out.node().String("mode", "DCR") == "DCR";
  ir::Value* side = out.Integers({out.node().Int("blocksize", 0)});
  ir::Value* area = out.Add("Mul", {side, side});
  ir::Value* batch = out.SizeOf(x, 0);
  const auto resized = [&](int64_t axis, const char* op_type, ir::Value* factor) {
    return out.Add(op_type, {out.SizeOf(x, axis), factor});
  };
  const auto permuted = [&](const Results& sizes, const std::vector<int>& order) {
    return out.Add("Transpose", {out.Reshape(x, sizes)}, {{"perm", order}});
  };
  if (out.node().Is("SpaceToDepth")) {
    ir::Value* height = resized(2, "Div", side);
    ir::Value* width = resized(3, "Div", side);
    const Results sizes = {batch, out.SizeOf(x, 1), height, side, width, side};
    ir::Value* y =
        is_dcr ? permuted(sizes, {0, 3, 5, 1, 2, 4}) : permuted(sizes, {0, 1, 3, 5, 2, 4});
    return {out.Reshape(y, {batch, resized(1, "Mul", area), height, width})};
  }
  ir::Value* channels = resized(1, "Div", area);
  ir::Value* height = out.SizeOf(x, 2);
  ir::Value* width = out.SizeOf(x, 3);
  ir::Value* y = is_dcr
                     ? permuted({batch, side, side, channels, height, width}, {0, 3, 4, 1, 5, 2})
                     : permuted({batch, channels, side, side, height, width}, {0, 1, 4, 2, 5, 3});
  return {out.Reshape(y, {batch, channels, resized(2, "Mul", side), resized(3, "Mul", side)})};
}

// A Loop that carries the results so far.
Results SequenceMap(Steps& out) {
  const ir::Node& node = out.node();
  const ir::Graph* mapping = node.subgraph("body");
  if (mapping == nullptr || mapping->inputs().size() != node.inputs().size() ||
      mapping->outputs().size() != node.outputs().size()) {
    wire::Fail(wire::kBadModel,
               {node.Describe(), ": its inputs and outputs do not match its body"});
  }
  Results inputs = {out.Add("SequenceLength", {out.Input(0)}), nullptr};
  for (const ir::Value* result : mapping->outputs()) {
    inputs.push_back(out.Add("SequenceEmpty", {}, {{"dtype", result->data_type()}}));
  }
  ir::Node& loop = *out.AddNode("Loop", inputs, {}, node.outputs().size());

  ir::Graph& body = loop.AddSubgraph("body");
  ir::Value* position = body.AddInput(body.FreshName("position"));
  body.AddOutput(body.Apply("Identity", {body.AddInput(body.FreshName("goes_on"))}));
  ir::ValueMap copies;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    ir::Value* input = out.Input(i);
    if (input->type()->has_sequence_type()) input = body.Apply("SequenceAt", {input, position});
    copies[mapping->inputs()[i]] = input;
  }
  for (const ir::Value* value : mapping->initializers()) {
    if (!value->is_input()) ir::CopyValue(*value, body, copies);
  }
  ir::CopyNodes(mapping->TopologicalOrder(), body, nullptr, copies);
  for (const ir::Value* result : mapping->outputs()) {
    ir::Value* so_far = body.AddInput(body.FreshName("results"));
    body.AddOutput(body.Apply("SequenceInsert", {so_far, copies.at(result)}));
  }
  return loop.outputs();
}

// The operator of that name in `domain`, with all its inputs and outputs in another type.
Results ComputeIn(int32_t type, std::string_view domain, size_t output_count, Steps& out) {
  const ir::Node& node = out.node();
  Results inputs = node.inputs();
  for (ir::Value*& input : inputs) {
    if (input != nullptr) input = out.Cast(input, type);
  }
  Results results =
      out.AddNode({node.op_type(), domain}, inputs, node.attributes(), output_count)->outputs();
  for (size_t i = 0; i < results.size(); ++i) {
    // The schema of onnxruntime's own operator may leave the type open.
    if (!domain.empty()) results[i]->set_type(ir::TensorType(type));
    if (node.output(i) != nullptr) results[i] = out.Cast(results[i], node.output(i)->data_type());
  }
  return results;
}

Results AsMicrosoftOperator(Steps& out) { return ComputeIn(kFloat, ops::kMicrosoftDomain, 2, out); }

constexpr std::pair<std::string_view, Results (*)(Steps&)> kExpansions[] = {
    {"Bernoulli", Bernoulli},
    {"CastLike", CastLike},
    {"CausalConvWithState", AsMicrosoftOperator},
    {"CenterCropPad", CenterCropPad},
    {"DepthToSpace", MoveBlocks},
    {"GroupNormalization", GroupNormalization},
    {"LinearAttention", AsMicrosoftOperator},
    {"MeanVarianceNormalization", MeanVarianceNormalization},
    {"NegativeLogLikelihoodLoss", ExpandLikelihoodLoss},
    {"ReduceLogSum", ReduceToLogarithm},
    {"ReduceLogSumExp", ReduceToLogarithm},
    {"SequenceMap", SequenceMap},
    {"SoftmaxCrossEntropyLoss", ExpandCrossEntropyLoss},
    {"SpaceToDepth", MoveBlocks},
};

// Nothing if it has no expansion.
Results ResultsOf(Steps& out, const analysis::Shapes& shapes) {
  const ir::Node& node = out.node();
  if (node.Is("Attention")) return ExpandAttention(out, shapes[node.input(0)].rank());
  for (const auto& [op_type, expansion] : kExpansions) {
    if (node.Is(op_type)) return expansion(out);
  }
  const int32_t type = out.Input(0)->data_type();
  const bool is_short = type == tensors::kInt16 || type == tensors::kUint16;
  if (is_short && (node.Is("Clip") || node.Is("Relu")))
    return ComputeIn(tensors::kInt32, "", 1, out);
  // Any other mix of types has been widened.
  if (node.op_type().ends_with("Normalization") && type != out.Input(1)->data_type()) {
    return ComputeIn(tensors::kDouble, "", node.outputs().size(), out);
  }
  if (ir::Value* result = ExpandActivation(out)) return {result};
  return {};
}

}  // namespace

bool IsFunctionInOnnxruntime(const ops::Operator& op) {
  if (op.domain.empty()) return op.name.ends_with("LayerNormalization");
  return op.domain == ops::kMicrosoftDomain && (op.name == "FastGelu" || op.name == "QuickGelu");
}

void Expand(ir::Node& node, const analysis::Shapes& shapes) {
  Steps out(node);
  const Results results = ResultsOf(out, shapes);
  if (results.empty()) {
    wire::Fail(wire::kUnsupported, {node.Describe(), ": onnxruntime has no kernel for it in ",
                                    tensors::NameOf(out.Input(0)->data_type()), " at opset ",
                                    node.opset(), ", and expands it only in ONNX files"});
  }
  out.Finish(results);
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
