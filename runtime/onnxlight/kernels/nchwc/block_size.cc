#include "onnxlight/kernels/nchwc/block_size.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "onnxlight/core/backend.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/core/report.h"
#include "onnxlight/system/processor.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

constexpr int64_t kNarrowBlock = 8;
constexpr int64_t kWideBlock = 16;

// Looks for a node that onnxruntime writes with only one of the two sizes.
class BlockSizeSearch {
 public:
  std::optional<int64_t> InGraph(const GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer()) constants_[tensor.name()] = &tensor;
    for (const NodeProto& node : graph.node()) {
      if (const auto size = InNode(node)) return size;
      for (const AttributeProto& attribute : node.attribute()) {
        if (!attribute.has_g()) continue;
        if (const auto size = InGraph(attribute.g())) return size;
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<int64_t> InNode(const NodeProto& node) {
    if (node.input_size() == 0 || node.output_size() == 0) return std::nullopt;
    const bool is_ours = node.domain() == "com.microsoft.nchwc";
    const auto source = padded_channels_.find(node.input(0));
    const bool reads_blocks = source != padded_channels_.end();
    if (!is_ours && !reads_blocks) return std::nullopt;
    const int64_t channels = reads_blocks && node.op_type() != "Concat" ? source->second : 0;

    if (node.op_type() == "ReorderOutput") {
      const int64_t kept = Attributes(node).Int("channels", 0);
      if (kept > 0 && channels - kept >= kNarrowBlock) return kWideBlock;
      return std::nullopt;
    }
    padded_channels_[node.output(0)] = channels;
    const auto second = node.input_size() > 1 ? constants_.find(node.input(1)) : constants_.end();
    if (second == constants_.end()) return std::nullopt;
    const TensorProto& constant = *second->second;
    if (node.op_type() == "Reshape") return InShape(FromProto(constant));
    if (node.op_type() != "Conv" || constant.dims_size() != 4) return std::nullopt;
    padded_channels_[node.output(0)] = std::max<int64_t>(constant.dims(0), 0);
    return InWeights(constant.dims(0), constant.dims(1), Attributes(node).Int("group", 1),
                     reads_blocks);
  }

  // For a broadcast, the blocks are made an axis of their own.
  static std::optional<int64_t> InShape(const Tensor& shape) {
    if (shape.type() != kInt64 || shape.size() != 5) return std::nullopt;
    const int64_t size = shape.Data<int64_t>()[4];
    if (size == kNarrowBlock || size == kWideBlock) return size;
    return std::nullopt;
  }

  // Channels in blocks fill them. An image is left as it is only if it has less than one block.
  static std::optional<int64_t> InWeights(int64_t outputs, int64_t inputs, int64_t groups,
                                          bool reads_blocks) {
    if (outputs % kWideBlock != 0) return kNarrowBlock;
    if (inputs < kNarrowBlock) return std::nullopt;
    if (inputs < kWideBlock && !reads_blocks) return kWideBlock;
    if (inputs % kWideBlock != 0) return kNarrowBlock;
    if (groups > 1 && outputs / groups % kWideBlock != 0) return kNarrowBlock;
    return std::nullopt;
  }

  std::unordered_map<std::string_view, const TensorProto*> constants_;
  // For each value that is in blocks; 0 where the count is not known.
  std::unordered_map<std::string_view, int64_t> padded_channels_;
};

int64_t BlockSizeOfThisCpu() {
  const bool is_narrow = ONNX_LIGHT_X86_64 != 0 && wire::DetectX86Level() < wire::X86Level::kAvx512;
  return is_narrow ? kNarrowBlock : kWideBlock;
}

}  // namespace

BlockSize BlockSizeOf(const ModelProto* model) {
  if (model != nullptr) {
    if (const auto size = BlockSizeSearch().InGraph(model->graph())) return {*size, false};
  }
  if (const char* setting = std::getenv("ONNXLIGHT_NCHWC_BLOCK")) {
    if (std::string_view(setting) == "8") return {kNarrowBlock, false};
    if (std::string_view(setting) == "16") return {kWideBlock, false};
    Fail(wire::kBadInput,
         {"ONNXLIGHT_NCHWC_BLOCK is ", utils::Quoted(setting), ", and must be 8 or 16"});
  }
  return {BlockSizeOfThisCpu(), true};
}

void WarnIfGuessed(RuntimeContext& rt, const BlockSize& size) {
  if (!size.is_guessed) return;
  AddWarning(rt, wire::Concat({"the model does not show for which CPU onnxruntime laid out its "
                               "com.microsoft.nchwc nodes, so they get this CPU's blocks of ",
                               size.channels,
                               " channels; if it was saved elsewhere, set "
                               "ONNXLIGHT_NCHWC_BLOCK to 16 for AVX-512 and Arm, or else to 8"}));
}

std::shared_ptr<const int64_t> FindBlockSize(RuntimeContext& rt) {
  // A model outlives its kernels, so while one holds the size, no other model has that address.
  thread_local const ModelProto* last_model = nullptr;
  thread_local std::weak_ptr<const int64_t> last_size;
  const ModelProto* model = PlannedModel(rt);
  std::shared_ptr<const int64_t> size = last_size.lock();
  if (size == nullptr || model != last_model) {
    const BlockSize found = BlockSizeOf(model);
    WarnIfGuessed(rt, found);
    size = std::make_shared<const int64_t>(found.channels);
    last_model = model;
    last_size = size;
  }
  return size;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
