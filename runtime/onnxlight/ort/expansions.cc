#include "onnxlight/ort/expansions.h"

#include <algorithm>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using tensors::kFloat;

// Each leaves the first output in its last node, and names any others itself.
using Expansion = void (*)(const NodeProto& node, const InputTypes& types, NodeList& out);

void CastLike(const NodeProto& node, const InputTypes& types, NodeList& out) {
  out.Add("Cast", {InputOf(node, 0)},
          {IntAttribute("to", ElementType(types, 1)), AttributeOf(node, "saturate"),
           AttributeOf(node, "round_mode")});
}

void Bernoulli(const NodeProto& node, const InputTypes& types, NodeList& out) {
  const std::string chance = InputOf(node, 0);
  const std::string draw = out.Add("RandomUniformLike", {chance}, {AttributeOf(node, "seed")});
  const auto dtype = static_cast<int32_t>(AttributeOf(node, "dtype").i());
  out.Cast(out.Add("Less", {draw, chance}), dtype != 0 ? dtype : ElementType(types, 0));
}

// A group is a channel of InstanceNormalization, whose kernel takes float only.
void GroupNormalization(const NodeProto& node, const InputTypes& types, NodeList& out) {
  const int64_t groups = AttributeOf(node, "num_groups").i();
  const std::string x = out.Cast(InputOf(node, 0), kFloat);
  const std::string shape = out.Add("Shape", {x});
  const auto per_group = [&](double value) {
    return out.Add("Expand", {out.Real(value, kFloat), out.Integers({groups})});
  };
  std::string y =
      out.Add("InstanceNormalization",
              {out.Add("Reshape", {x, out.Integers({0, groups, -1})}), per_group(1), per_group(0)},
              {AttributeOf(node, "epsilon")});
  y = out.Cast(y, ElementType(types, 0));
  // Scale and bias have one value for each group in opset 18, and for each channel from 21.
  if (out.opset() >= 21) {
    y = out.Add("Reshape", {out.Add("Reshape", {y, shape}), out.Integers({0, 0, -1})});
  }
  y = out.Add("Mul", {y, out.OnAxis("Unsqueeze", InputOf(node, 1), 1)});
  y = out.Add("Add", {y, out.OnAxis("Unsqueeze", InputOf(node, 2), 1)});
  out.Add("Reshape", {y, shape});
}

void CenterCropPad(const NodeProto& node, const InputTypes& /*types*/, NodeList& out) {
  const std::string x = InputOf(node, 0);
  const std::string wanted = out.Cast(InputOf(node, 1), tensors::kInt64);
  std::string sizes = out.Add("Shape", {x});
  std::string axes;
  if (const AttributeProto* given = FindAttribute(node, "axes")) {
    axes = out.Integers({given->ints().begin(), given->ints().end()});
    sizes = out.Add("Gather", {sizes, axes});
  }
  const std::string two = out.Integer(2);
  const std::string larger = out.Add("Max", {sizes, wanted});
  const std::string missing = out.Add("Sub", {larger, sizes});
  const std::string before = out.Add("Div", {missing, two});
  const std::string pads =
      out.Add("Concat", {before, out.Add("Sub", {missing, before})}, {IntAttribute("axis", 0)});
  const std::string starts = out.Add("Div", {out.Add("Sub", {larger, wanted}), two});
  out.Add("Slice",
          {out.Add("Pad", {x, pads, "", axes}), starts, out.Add("Add", {starts, wanted}), axes});
}

void AddLoss(const std::string& log_probabilities, const NodeProto& node, const InputTypes& types,
             NodeList& out) {
  const int32_t type = ElementType(types, 0);
  std::string labels = out.Cast(InputOf(node, 1), tensors::kInt64);
  std::string ignored;
  if (const AttributeProto* index = FindAttribute(node, "ignore_index")) {
    ignored = out.Add("Equal", {labels, out.Integer(index->i())});
    labels = out.Add("Where", {ignored, out.Integer(0), labels});
  }
  const auto masked = [&](const std::string& values) {
    return ignored.empty() ? values : out.Add("Where", {ignored, out.Real(0, type), values});
  };
  const std::string picked =
      out.Add("GatherElements", {log_probabilities, out.OnAxis("Unsqueeze", labels, 1)},
              {IntAttribute("axis", 1)});
  const std::string weights =
      InputOf(node, 2).empty() ? out.Add("Expand", {out.Real(1, type), out.Add("Shape", {labels})})
                               : out.Add("Gather", {node.input(2), labels});
  const std::string losses =
      masked(out.Add("Mul", {out.Add("Neg", {out.OnAxis("Squeeze", picked, 1)}), weights}));
  const auto sum = [&](const std::string& values) {
    return out.Add("ReduceSum", {values}, {IntAttribute("keepdims", 0)});
  };
  const std::string& reduction = AttributeOf(node, "reduction").s();
  if (reduction == "sum") {
    sum(losses);
  } else if (reduction == "mean") {
    out.Add("Div", {sum(losses), sum(masked(weights))});
  } else if (reduction != "none") {
    wire::Fail({"its reduction ", utils::Quoted(reduction), " is not none, sum or mean"});
  }
}

void NegativeLogLikelihoodLoss(const NodeProto& node, const InputTypes& types, NodeList& out) {
  AddLoss(InputOf(node, 0), node, types, out);
}

void SoftmaxCrossEntropyLoss(const NodeProto& node, const InputTypes& types, NodeList& out) {
  const std::string scores = InputOf(node, 0);
  if (out.opset() >= 13) {
    out.Add("LogSoftmax", {scores}, {IntAttribute("axis", 1)});
  } else {
    // That LogSoftmax would take in the axes after 1 too.
    out.Add("Sub", {scores, out.OnAxis("ReduceLogSumExp", scores, 1)});
  }
  if (node.output_size() > 1 && !node.output(1).empty()) out.NameResult(node.output(1));
  AddLoss(std::string(out.nodes().back().output(0)), node, types, out);
}

void Append(std::vector<NodeProto>& nodes, GraphProto& graph) {
  for (NodeProto& node : nodes) *graph.add_node() = std::move(node);
  nodes.clear();
}

// A Loop that carries the results so far.
void SequenceMap(const NodeProto& node, const InputTypes& types, NodeList& out) {
  AttributeProto attribute = AttributeOf(node, "body");
  GraphProto& body = *attribute.mutable_g();
  if (body.input_size() != node.input_size() || body.output_size() != node.output_size() ||
      std::ranges::count(types, nullptr) != 0) {
    wire::Fail({"its inputs and outputs do not match those of its body"});
  }
  const auto inputs = std::move(*body.mutable_input());
  const auto outputs = std::move(*body.mutable_output());
  auto nodes = std::move(*body.mutable_node());
  const auto add_input = [&](std::string_view stem) {
    body.add_input()->set_name(out.names().Make(stem));
    return body.input().rbegin()->name();
  };
  const std::string position = add_input("position");
  NodeList inner(out.names(), out.opset());
  body.add_output()->set_name(inner.Add("Identity", {add_input("goes_on")}));
  for (int i = 0; i < inputs.size(); ++i) {
    types[i]->has_sequence_type() ? inner.Add("SequenceAt", {node.input(i), position})
                                  : inner.Add("Identity", {node.input(i)});
    inner.NameResult(inputs[i].name());
  }
  Append(inner.nodes(), body);
  for (NodeProto& step : nodes) *body.add_node() = std::move(step);

  NodeProto loop;
  loop.set_op_type("Loop");
  loop.add_input(out.Add("SequenceLength", {InputOf(node, 0)}));
  loop.add_input("");
  for (const ValueInfoProto& output : outputs) {
    const int32_t type = output.type().tensor_type().elem_type();
    loop.add_input(out.Add("SequenceEmpty", {}, {IntAttribute("dtype", type)}));
    body.add_output()->set_name(inner.Add("SequenceInsert", {add_input("results"), output.name()}));
  }
  Append(inner.nodes(), body);
  *loop.mutable_output() = node.output();
  *loop.add_attribute() = std::move(attribute);
  out.nodes().push_back(std::move(loop));
}

// The node in float, in its own domain or as onnxruntime's operator of the same name.
void AddInFloat(const NodeProto& node, std::string_view domain, const InputTypes& types,
                NodeList& out) {
  NodeProto inner = node;
  inner.clear_name();
  inner.set_domain(domain);
  for (std::string& name : *inner.mutable_input()) {
    if (!name.empty()) name = out.Cast(name, kFloat);
  }
  for (std::string& name : *inner.mutable_output()) name = out.names().Make(node.op_type());
  out.nodes().push_back(inner);
  if (node.output_size() > 1 && !node.output(1).empty()) {
    // The new state has the type of the old one, which both operators take fourth.
    const int32_t state_type = ElementType(types, 3);
    out.Cast(inner.output(1), state_type != 0 ? state_type : ElementType(types, 0));
    out.NameResult(node.output(1));
  }
  out.Cast(inner.output(0), ElementType(types, 0));
}

void WithState(const NodeProto& node, const InputTypes& types, NodeList& out) {
  NodeProto whole = node;
  if (whole.output_size() == 1) whole.add_output("");
  AddInFloat(whole, "com.microsoft", types, out);
}

void Range(const NodeProto& node, const InputTypes& types, NodeList& out) {
  AddInFloat(node, "", types, out);
}

constexpr std::pair<std::string_view, Expansion> kExpansions[] = {
    {"Bernoulli", Bernoulli},
    {"CastLike", CastLike},
    {"CausalConvWithState", WithState},
    {"CenterCropPad", CenterCropPad},
    {"GroupNormalization", GroupNormalization},
    {"LinearAttention", WithState},
    {"NegativeLogLikelihoodLoss", NegativeLogLikelihoodLoss},
    {"Range", Range},
    {"SequenceMap", SequenceMap},
    {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss},
};

}  // namespace

bool NeedsExpansion(const NodeProto& node, const Operator& op, const InputTypes& inputs) {
  const int32_t type = ElementType(inputs, 0);
  // The standard has Range count in float for bfloat16.
  return op.support != Support::kPlain || std::ranges::count(op.expanded_types, type) != 0 ||
         (node.op_type() == "Range" && type == tensors::kBfloat16);
}

bool Expand(const NodeProto& node, const InputTypes& inputs, NodeList& out) {
  if (node.output_size() == 0) wire::Fail({"it has no output"});
  const auto* found = std::ranges::find_if(
      kExpansions, [&](const auto& entry) { return entry.first == node.op_type(); });
  if (found != std::end(kExpansions)) {
    found->second(node, inputs, out);
  } else if (!ExpandActivation(node, ElementType(inputs, 0), out)) {
    return false;
  }
  out.NameResult(node.output(0));
  out.nodes().back().set_name(node.name());
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
