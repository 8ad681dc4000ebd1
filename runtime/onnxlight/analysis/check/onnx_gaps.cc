#include "onnxlight/analysis/check/onnx_gaps.h"

#include <algorithm>

#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

enum class Keeps : uint8_t { kNothing, kRank };

// Unless `input` is absent or a constant, ONNX keeps only so much of the outputs' shapes.
struct Gap {
  std::string_view op_type;  // "Reduce" stands for all of that family.
  int input;
  Keeps keeps;
  int64_t closed_at = INT64_MAX;  // The opset from which it no longer holds.
};

constexpr int kAlways = -1;
constexpr Gap kGaps[] = {
    {"BlackmanWindow", 0, Keeps::kNothing},
    {"CenterCropPad", 1, Keeps::kNothing},
    {"HammingWindow", 0, Keeps::kNothing},
    {"HannWindow", 0, Keeps::kNothing},
    {"ImageDecoder", kAlways, Keeps::kRank},
    {"MaxUnpool", 2, Keeps::kNothing},
    {"MelWeightMatrix", 0, Keeps::kNothing},
    {"Pad", 1, Keeps::kRank},
    {"Pad", 3, Keeps::kNothing},
    {"Reduce", 1, Keeps::kNothing},
    {"Reshape", 1, Keeps::kNothing, 14},
    {"Reshape", 1, Keeps::kRank},
    {"Resize", 2, Keeps::kRank},
    {"Split", 1, Keeps::kNothing},
    {"Squeeze", 1, Keeps::kNothing},
    {"TopK", 1, Keeps::kRank},
    {"Unique", kAlways, Keeps::kRank},
    {"Unsqueeze", 1, Keeps::kNothing},
};

bool IsComputed(const RuleContext& c, size_t input) {
  return c.HasInput(input) && c.Input(input).elements == nullptr;
}

void ForgetWhatOnnxLacks(RuleContext& c) {
  std::string_view op_type = c.node().op_type();
  if (op_type.starts_with("Reduce")) op_type = "Reduce";
  for (const Gap& gap : kGaps) {
    if (gap.op_type != op_type || c.opset() >= gap.closed_at) continue;
    if (gap.input != kAlways && !IsComputed(c, gap.input)) continue;
    for (size_t index = 0; index < c.output_count(); ++index) {
      std::optional<Sizes>& shape = c.Output(index).shape;
      if (shape && gap.keeps == Keeps::kRank) {
        shape = Sizes(shape->size());
      } else {
        shape.reset();
      }
    }
  }
}

// ONNX keeps a negative size as a number, which then contradicts any that is declared.
void RejectNegativeSizes(RuleContext& c) {
  const std::optional<Sizes>& shape = c.Output(0).shape;
  if (!shape || !c.HasOutput(0)) return;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    const Size& size = (*shape)[axis];
    if (!size.is_number() || size.number() >= 0) continue;
    const std::optional<ir::Shape> declared = c.node().output()->shape();
    if (declared && axis < declared->size() && (*declared)[axis].is_static()) {
      return c.Reject({"an axis of its result would have the size ", size.number()});
    }
  }
}

// ONNX drops the reduced axes for any `keepdims` but 1, and our kernels only for 0.
void DropAxesUnlessOne(RuleContext& c) {
  const int64_t keepdims = c.Int("keepdims", 1);
  std::optional<Sizes>& shape = c.Output(0).shape;
  if (keepdims == 0 || keepdims == 1 || !shape || c.Int("noop_with_empty_axes", 0) != 0) return;
  Integers axes = c.HasInput(1) ? c.Numbers(1).value_or(Integers()) : c.Ints("axes");
  if (c.node().op_type().starts_with("Arg")) axes = {c.Int("axis", 0)};
  const auto rank = static_cast<int64_t>(shape->size());
  Sizes kept;
  for (int64_t axis = 0; axis < rank && !axes.empty(); ++axis) {
    if (std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) != 0) continue;
    kept.push_back((*shape)[axis]);
  }
  shape = std::move(kept);
}

// Before opset 22 ONNX also counts a last window that starts past the image, and runtimes do not.
void CountEveryWindow(RuleContext& c) {
  const Sizes* image = c.Shape(0);
  if (c.opset() >= 22 || c.Int("ceil_mode", 0) != 1 || image == nullptr || image->size() < 3 ||
      c.String("auto_pad", "NOTSET") != "NOTSET") {
    return;
  }
  const size_t rank = image->size() - 2;
  const auto entry = [&](std::string_view name, size_t index, int64_t fallback) {
    const Integers list = c.Ints(name);
    return index < list.size() ? list[index] : fallback;
  };
  Sizes shape = *image;
  for (size_t axis = 0; axis < rank; ++axis) {
    const Size extent =
        (Size(entry("kernel_shape", axis, 1)) - 1) * entry("dilations", axis, 1) + 1;
    const Size padded = shape[axis + 2] + entry("pads", axis, 0) + entry("pads", rank + axis, 0);
    shape[axis + 2] = CeilDiv(padded - extent, entry("strides", axis, 1)) + 1;
  }
  c.SetShape(0, shape);
  c.SetShape(1, shape);
}

}  // namespace

bool IsSkippedByOnnx(const ir::Node& node) {
  const ir::Node* owner = node.graph().owner();
  if (owner != nullptr && owner->op_type() == "FlexAttention") return true;
  const ir::Value* list = node.input(1);
  const bool is_computed =
      list != nullptr && list->initializer() == nullptr && list->producer("Constant") == nullptr;
  return is_computed && (node.Is("CenterCropPad") || node.Is("Tile"));
}

void AdjustToOnnx(RuleContext& c) {
  if (!ops::NormalDomain(c.node().domain()).empty()) return;
  ForgetWhatOnnxLacks(c);
  const std::string& op_type = c.node().op_type();
  if (op_type.starts_with("Reduce") || op_type == "ArgMax" || op_type == "ArgMin")
    DropAxesUnlessOne(c);
  if (op_type == "MaxPool" || op_type == "AveragePool" || op_type == "LpPool") CountEveryWindow(c);
  if (op_type == "NegativeLogLikelihoodLoss" && (c.Shape(0) == nullptr || c.Shape(1) == nullptr)) {
    c.Output(0).shape.reset();
  }
  RejectNegativeSizes(c);
  // Before opset 7 the result of these has the shape of the first input, whatever the second.
  const ops::Operator* op = c.opset() < 7 ? ops::FindOperator("", op_type, c.opset()) : nullptr;
  if (op != nullptr && op->Attribute("broadcast") != nullptr && op_type != "Gemm")
    c.CopyShape(0, 0);
  // onnxruntime takes an empty list of axes for none, so our rule leaves the shape open.
  if (c.node().Is("Squeeze") && c.Has("axes") && c.Ints("axes").empty()) c.CopyShape(0, 0);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
