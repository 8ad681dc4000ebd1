// Operators that only move or select elements do so on the codes: a DequantizeLinear before one
// goes after it, where it meets the QuantizeLinear.
#include <algorithm>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool PadsWithZeros(const ir::Node& pad) {
  return pad.String("mode", "constant") == "constant" &&
         (pad.input(2) == nullptr || ir::pattern::NumberIn(pad.input(2)) == 0);
}

// A window that lay wholly in the padding would give the lowest float, which has no code.
bool AlwaysMeetsTheImage(const ir::Node& pool) {
  const std::vector<int64_t> kernel = pool.Ints("kernel_shape");
  const std::vector<int64_t> pads = pool.Ints("pads");
  const std::vector<int64_t> dilations = pool.Ints("dilations");
  for (size_t i = 0; i < pads.size(); ++i) {
    if (kernel.empty() || pads[i] >= kernel[i % kernel.size()]) return false;
  }
  return std::ranges::count(dilations, 1) == std::ssize(dilations);
}

// Whether each element of its results is one of its first input, and it takes bytes.
bool SelectsElements(const ir::Node& node) {
  if (!ir::NormalDomain(node.domain()).empty() || KnownOperatorOf(node) == nullptr ||
      std::ranges::count(node.outputs(), nullptr) != 0) {
    return false;
  }
  if (node.Is("MaxPool")) {
    return node.opset() >= 12 && node.outputs().size() == 1 && AlwaysMeetsTheImage(node);
  }
  if (node.Is("Resize")) {
    return node.String("mode", "nearest") == "nearest" &&
           node.String("coordinate_transformation_mode") != "tf_crop_and_resize";
  }
  if (node.Is("Pad")) {
    return node.opset() >= 11 &&
           (PadsWithZeros(node) ||
            (node.String("mode", "constant") != "constant" && node.input(2) == nullptr));
  }
  constexpr std::string_view kMoves[] = {"DepthToSpace", "Expand", "Flatten",      "Gather",
                                         "Reshape",      "Slice",  "SpaceToDepth", "Split",
                                         "Squeeze",      "Tile",   "Transpose",    "Unsqueeze"};
  return std::ranges::count(kMoves, node.op_type()) != 0;
}

// Whether all readers of its results would rather have bytes, after a few more such nodes.
bool LeadsToBytes(const ir::Node& node, int steps = 4) {
  const auto wants_bytes = [&](const ir::Use& use) {
    const ir::Node& reader = *use.node;
    if (reader.Is("Concat")) return steps > 0 && LeadsToBytes(reader, 0);
    if (use.index != 0) return false;
    if (SchemeOfQuantization(&reader) || reader.Is("Shape")) return true;
    return steps > 0 && SelectsElements(reader) && LeadsToBytes(reader, steps - 1);
  };
  return std::ranges::all_of(node.outputs(), [&](const ir::Value* output) {
    return output != nullptr && !output->is_exposed() &&
           std::ranges::all_of(output->uses(), wants_bytes);
  });
}

void MoveBeforeDequantization(Rewriter& rewriter, ir::Node& node) {
  ir::Graph& graph = node.graph();
  ir::Value* real = node.input(0);
  const Quantized x(real->producer());
  std::vector<ir::Value*> inputs = node.inputs();
  inputs[0] = x.codes;
  if (node.Is("Pad") && PadsWithZeros(node)) {
    TensorProto zero = *x.zero->constant();
    zero.clear_dims();
    inputs.resize(std::max<size_t>(inputs.size(), 3));
    inputs[2] = graph.AddInitializer(std::move(zero));
  }
  const std::vector<ir::Value*> outputs = node.outputs();
  ir::Node& moved =
      *graph.InsertNode(&node, node.op_type(), inputs, node.attributes(), outputs.size());
  moved.set_name(node.name());
  rewriter.Absorb(moved, node);
  for (size_t i = 0; i < outputs.size(); ++i) {
    graph.InsertNode(&node, "DequantizeLinear", {moved.output(i), x.scale, x.zero}, {}, 0)
        ->SetOutput(0, outputs[i]);
  }
  graph.Remove(&node);
  graph.RemoveIfUnused(real);
}

// Each part is quantized alone, which for one that was dequantized is a table, or nothing.
void QuantizeParts(Rewriter& rewriter, ir::Node& concat, ir::Node& quantize) {
  std::vector<ir::Value*> parts = concat.inputs();
  for (ir::Value*& part : parts) {
    ir::Node& copy = *concat.graph().InsertNode(&quantize, "QuantizeLinear",
                                                {part, quantize.input(1), quantize.input(2)});
    copy.set_name(quantize.name());
    part = copy.output();
  }
  const std::string name = concat.name();
  rewriter.Replace(quantize, "Concat", parts, concat.attributes(), {&concat}).set_name(name);
}

void MoveCodes(Rewriter& rewriter, ir::Node& node) {
  const auto is_dequantized = [](const ir::Value* value) {
    return SchemeOfDequantized(value) && ConstantOf(value->producer()->input(0)) == nullptr;
  };
  if (node.Is("Concat") && node.output() != nullptr) {
    ir::Node* reader = node.output()->sole_user();
    if (SchemeOfQuantization(reader) && std::ranges::any_of(node.inputs(), is_dequantized)) {
      QuantizeParts(rewriter, node, *reader);
    }
  } else if (is_dequantized(node.input(0))) {
    ir::Value* real = node.input(0);
    if (node.Is("Shape")) {
      node.SetInput(0, real->producer()->input(0));
      node.graph().RemoveIfUnused(real);
    } else if (SelectsElements(node) && LeadsToBytes(node)) {
      MoveBeforeDequantization(rewriter, node);
    }
  }
}

}  // namespace

void MoveCodesInsteadOfFloats(Rewriter& rewriter) {
  for (const ir::Graph* graph : rewriter.graphs()) {
    for (ir::Node* node : graph->nodes()) {
      if (!node->is_removed()) MoveCodes(rewriter, *node);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
