#include "onnxlight/analysis/check/onnx_gaps.h"

#include "onnxlight/ops/domains.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

enum class Keeps : uint8_t { kNothing, kRank };

// Unless `input` is absent or a constant, ONNX keeps only so much of the outputs' shapes.
struct Gap {
  std::string_view op_type;  // "Reduce" stands for all of that family.
  int input;
  Keeps keeps;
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
    {"Reshape", 1, Keeps::kRank},
    {"Resize", 2, Keeps::kRank},
    {"Resize", 3, Keeps::kRank},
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
    if (gap.op_type != op_type || (gap.input != kAlways && !IsComputed(c, gap.input))) continue;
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

}  // namespace

void AdjustToOnnx(RuleContext& c) {
  if (!ops::NormalDomain(c.node().domain()).empty()) return;
  ForgetWhatOnnxLacks(c);
  RejectNegativeSizes(c);
  // onnxruntime takes an empty list of axes for none, so our rule leaves the shape open.
  if (c.node().Is("Squeeze") && c.Has("axes") && c.Ints("axes").empty()) c.CopyShape(0, 0);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
