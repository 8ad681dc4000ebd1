// An image in blocks has the shape of its planar form, padded to whole blocks. So only the nodes
// that care for the order of its elements change, and the padding stays.
#include "onnxlight/cpu/fusion/blocked_images.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/moves.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/nchwc/block_size.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool IsBlockedOperator(const ir::Node& node) { return node.domain() == ops::kNchwcDomain; }

// They lie as [output blocks, input blocks, height, width, inputs, outputs]. Inputs that are fewer
// than a block count as blocks of one.
TensorProto PlanarFilters(const TensorProto& blocked, int64_t block) {
  const std::vector<float> from = tensors::ReadValues<float>(blocked);
  const std::vector<int64_t> dims(blocked.dims().begin(), blocked.dims().end());
  const int64_t input_block = dims[1] >= block ? block : 1;
  const int64_t taps = dims[2] * dims[3];
  std::vector<float> to(from.size());
  const float* next = from.data();
  for (int64_t output = 0; output < dims[0]; output += block) {
    for (int64_t input = 0; input < dims[1]; input += input_block) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        for (int64_t i = input; i < input + input_block; ++i) {
          float* filter = to.data() + (output * dims[1] + i) * taps + tap;
          for (int64_t k = 0; k < block; ++k) filter[k * dims[1] * taps] = *next++;
        }
      }
    }
  }
  return tensors::MakeTensor<float>("weights", dims, to);
}

class Unblocker {
 public:
  Unblocker(ir::Model& model, int64_t block)
      : types_(model, analysis::InferenceOptions::ForEveryRun()), block_(block) {}

  // Follows the layout through a node. False if that cannot be undone.
  bool Survey(ir::Node& node) {
    const bool is_own = IsBlockedOperator(node);
    const auto is_laid_out = [&](const ir::Value* value) { return LayoutOf(value) != kPlanar; };
    if (!is_own && std::ranges::none_of(node.inputs(), is_laid_out)) return true;
    if (node.outputs().size() != 1 || node.output() == nullptr) return false;
    const std::optional<ImageLayout> result = is_own ? AfterOwn(node) : AfterStandard(node);
    if (!result || (*result != kPlanar && node.output()->is_exposed())) return false;
    layouts_[node.output()] = *result;
    if (is_own || node.Is("Reshape")) changed_.push_back(&node);
    return true;
  }

  size_t ChangeAll() {
    for (ir::Node* node : changed_) Change(*node);
    return changed_.size();
  }

 private:
  // For a broadcast, the place in a block is made a fifth axis.
  enum ImageLayout : uint8_t { kPlanar, kBlocked, kFifthAxis };

  ImageLayout LayoutOf(const ir::Value* value) const {
    const auto found = layouts_.find(value);
    return found != layouts_.end() ? found->second : kPlanar;
  }

  analysis::Size ChannelsInto(const ir::Node& reorder) const {
    return types_[reorder.input(0)].size(reorder.Int("channels_last", 0) != 0 ? 3 : 1);
  }

  bool HasUsualFilters(const ir::Node& conv) const {
    const TensorProto* weights = ConstantOf(conv.input(1));
    if (weights == nullptr || weights->data_type() != kFloat || weights->dims_size() != 4) {
      return false;
    }
    const bool has_few_inputs = weights->dims(1) < block_;
    const bool reads_planar = has_few_inputs && conv.Int("group", 1) == 1;
    return DimsOf(*weights).ElementCount() > 0 && weights->dims(0) % block_ == 0 &&
           (has_few_inputs || weights->dims(1) % block_ == 0) &&
           LayoutOf(conv.input(0)) == (reads_planar ? kPlanar : kBlocked) &&
           (conv.input(3) == nullptr || LayoutOf(conv.input(3)) == kBlocked);
  }

  std::optional<ImageLayout> AfterOwn(const ir::Node& node) const {
    const std::string& op = node.op_type();
    bool fits = LayoutOf(node.input(0)) == kBlocked;
    if (op == "Conv") {
      fits = HasUsualFilters(node);
    } else if (op == "ReorderInput") {
      fits = LayoutOf(node.input(0)) == kPlanar && ChannelsInto(node).is_number();
    } else if (op == "ReorderOutput") {
      fits = fits && node.Int("channels", 0) > 0;
    } else if (op == "Upsample") {
      const std::vector<int64_t> scales = node.Ints("scales");
      fits = fits && scales.size() == 4 && scales[0] == 1 && scales[1] == 1 &&
             (node.graph().opset() >= 11 || MappingOf(node) == "asymmetric");
    } else {
      // With both, onnxruntime's own pool divides otherwise than ONNX's.
      fits = fits && (node.Int("ceil_mode", 0) == 0 || node.Int("count_include_pad", 0) == 0);
    }
    if (!fits || KnownOperatorOf(node) == nullptr) return std::nullopt;
    return op == "ReorderOutput" ? kPlanar : kBlocked;
  }

  std::optional<ImageLayout> AfterStandard(const ir::Node& node) const {
    const ImageLayout layout = LayoutOf(node.input(0));
    if (node.Is("Reshape") && node.Int("allowzero", 0) == 0) {
      const Shape shape = ir::pattern::IntegersIn(node.input(1));
      if (layout == kBlocked && shape == Shape{0, -1, 0, 0, block_}) return kFifthAxis;
      if (layout == kFifthAxis && shape == Shape{0, -1, 0, 0}) return kBlocked;
    }
    const bool ignores_order =
        IsElementwise(node) ||
        (node.Is("Concat") && node.Int("axis", 0) == 1 && layout == kBlocked);
    const auto fits = [&](const ir::Value* input) {
      return input == nullptr || LayoutOf(input) == layout || ir::pattern::NumberIn(input);
    };
    if (!ignores_order || !std::ranges::all_of(node.inputs(), fits)) return std::nullopt;
    return layout;
  }

  static std::string_view MappingOf(const ir::Node& upsample) {
    return upsample.String("coordinate_transformation_mode", "asymmetric");
  }

  void Change(ir::Node& node) const {
    ir::Graph& graph = node.graph();
    const std::string op = node.op_type();
    if (op == "Conv") {
      std::vector<ir::Value*> inputs = node.inputs();
      inputs[1] = graph.AddInitializer(PlanarFilters(*inputs[1]->constant(), block_));
      graph.ReplaceNode(&node, {"FusedConv", ops::kMicrosoftDomain}, inputs, node.attributes());
    } else if (op == "ReorderInput") {
      PadChannels(node);
    } else if (op == "ReorderOutput") {
      CropChannels(node);
    } else if (op == "Upsample") {
      Resize(node);
    } else if (op == "Reshape") {
      graph.ReplaceNode(&node, "Identity", {node.input(0)});
    } else {
      graph.ReplaceNode(&node, op, {node.input(0)}, node.attributes());
    }
  }

  void PadChannels(ir::Node& node) const {
    ir::Graph& graph = node.graph();
    ir::Value* x = node.input(0);
    const int64_t missing = (block_ - ChannelsInto(node).number() % block_) % block_;
    if (node.Int("channels_last", 0) != 0) {
      x = graph.InsertNode(&node, "Transpose", {x}, {{"perm", ToPlanar(4)}})->output();
    }
    const std::vector<int64_t> pads{0, 0, 0, 0, 0, missing, 0, 0};
    if (missing == 0) {
      graph.ReplaceNode(&node, "Identity", {x});
    } else if (graph.opset() < 11) {
      graph.ReplaceNode(&node, "Pad", {x}, {{"pads", pads}});
    } else {
      graph.ReplaceNode(&node, "Pad", {x, ListConstant(graph, pads)});
    }
  }

  void CropChannels(ir::Node& node) const {
    ir::Graph& graph = node.graph();
    ir::Value* x = node.input(0);
    const int64_t channels = node.Int("channels", 0);
    const std::vector<int64_t> starts{0, 0};
    const std::vector<int64_t> ends{INT64_MAX, channels};
    const bool is_padded = !analysis::SurelyEqual(types_[x].size(1), channels);
    if (is_padded && graph.opset() < 10) {
      x = graph.InsertNode(&node, "Slice", {x}, {{"starts", starts}, {"ends", ends}})->output();
    } else if (is_padded) {
      x = graph
              .InsertNode(&node, "Slice",
                          {x, ListConstant(graph, starts), ListConstant(graph, ends)})
              ->output();
    }
    if (node.Int("channels_last", 0) != 0) {
      graph.ReplaceNode(&node, "Transpose", {x}, {{"perm", ToChannelsLast(4)}});
    } else {
      graph.ReplaceNode(&node, "Identity", {x});
    }
  }

  static void Resize(ir::Node& node) {
    ir::Graph& graph = node.graph();
    const std::vector<int64_t> whole = node.Ints("scales");
    const std::vector<float> factors(whole.begin(), whole.end());
    std::vector<ir::Attribute> attributes{{"mode", node.String("mode", "nearest")}};
    std::vector<ir::Value*> inputs{node.input(0)};
    if (graph.opset() >= 11) {
      attributes.emplace_back("coordinate_transformation_mode", MappingOf(node));
      attributes.emplace_back("nearest_mode", "floor");
      inputs.push_back(nullptr);
    }
    if (graph.opset() >= 9) {
      inputs.push_back(graph.AddInitializer(tensors::MakeTensor<float>("scales", {4}, factors)));
    } else {
      attributes.emplace_back("scales", factors);
    }
    graph.ReplaceNode(&node, graph.opset() >= 10 ? "Resize" : "Upsample", inputs,
                      std::move(attributes));
  }

  analysis::Shapes types_;
  int64_t block_;
  std::unordered_map<const ir::Value*, ImageLayout> layouts_;
  std::vector<ir::Node*> changed_;
};

}  // namespace

size_t UnblockImages(ir::Model& model, const ModelProto& source, RuntimeContext& rt) {
  std::vector<ir::Node*> nodes;
  if (model.graph().opset(ops::kNchwcDomain) == 0) return 0;
  for (const ir::Graph* graph : model.graph().graphs()) {
    nodes.insert(nodes.end(), graph->nodes().begin(), graph->nodes().end());
  }
  if (std::ranges::none_of(nodes, [](const ir::Node* node) { return IsBlockedOperator(*node); })) {
    return 0;
  }
  const BlockSize block = BlockSizeOf(&source);
  Unblocker unblocker(model, block.channels);
  for (ir::Node* node : nodes) {
    if (!unblocker.Survey(*node)) return 0;
  }
  WarnIfGuessed(rt, block);
  model.SetOpset(ops::kMicrosoftDomain, 1);
  return unblocker.ChangeAll();
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
