// Fourier transforms, and their windows and filters.
#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// An input that ONNX wants as a scalar, and that runtimes also take as a vector of one.
Size PositiveScalar(RuleContext& c, size_t input, std::string_view name) {
  c.RequireStrictly(c.Input(input).elements == nullptr || c.Input(input).rank() == 0,
                    {name, " must be a scalar"});
  Size size = c.Scalar(input);
  c.Require(!IsNegative(size), {name, " is negative"});
  return size;
}

void DFT(RuleContext& c) {
  if (ShapeOfRankAtLeast(c, 0, 2) == nullptr) return;
  Sizes shape = *c.Shape(0);
  const bool is_onesided = c.Int("onesided", 0) != 0;
  const bool is_inverse = c.Int("inverse", 0) != 0;
  if (is_onesided) {
    c.Require(!Clash(shape.back(), is_inverse ? 2 : 1),
              {"a one-sided transform needs ", is_inverse ? "a complex" : "a real", " input"});
  }
  shape.back() = is_onesided && is_inverse ? 1 : 2;
  const Size given = c.HasInput(2) ? c.Scalar(2) : Size(c.Int("axis", c.opset() < 20 ? 1 : -2));
  if (!given.is_number()) {
    const bool keeps_sizes = !is_onesided && !c.HasInput(1);
    return c.SetShape(0, keeps_sizes ? shape : Joined(Sizes(shape.size() - 1), {shape.back()}));
  }
  const size_t axis = c.Axis(given.number(), shape.size());
  c.Require(axis + 1 < shape.size(), {"the last axis holds the parts of a complex number"});
  Size& size = shape[axis];
  if (is_onesided && is_inverse) size = (size - 1) * 2;
  if (c.HasInput(1)) size = PositiveScalar(c, 1, "dft_length");
  if (is_onesided && !is_inverse) size = FloorDiv(size, 2) + 1;
  c.SetShape(0, std::move(shape));
}

void STFT(RuleContext& c) {
  // onnxruntime also takes a real signal without the last axis.
  const bool is_flat = c.Input(0).rank() == 2;
  c.RequireStrictly(!is_flat, {"the signal must have rank 3"});
  const Sizes signal = is_flat ? Joined(*c.Shape(0), {1}) : c.Shape(0, 3);
  c.Require(!Clash(signal[2], 1) || !Clash(signal[2], 2), {"the last axis must be of 1 or 2"});
  const int64_t is_onesided = c.Int("onesided", 1);
  c.RequireStrictly(is_onesided == 0 || is_onesided == 1, {"onesided is ", is_onesided});
  c.RequireStrictly(is_onesided == 0 || signal[2] != 2, {"onesided needs a real signal"});
  c.Require(c.Input(1).rank() <= 1 && !Clash(c.Input(1).size(0), 1),
            {"frame_step must have one element"});
  const Size step = c.Scalar(1);
  c.RequireStrictly(c.Input(3).rank() <= 0, {"frame_length must be a scalar"});
  Size frame = c.Merge(c.Shape(2, 1)[0], c.Scalar(3), "the length of a frame");
  c.Require(!SurelyLess(step, 1) && !SurelyLess(frame, 1), {"a frame or its step is not positive"});
  if (!c.HasInput(2) && !c.HasInput(3)) frame = signal[1];
  const Size frames = SurelyEqual(frame, signal[1]) ? 1 : FloorDiv(signal[1] - frame, step) + 1;
  c.SetShape(0, {signal[0], frames, is_onesided != 0 ? FloorDiv(frame, 2) + 1 : frame, 2});
}

void CosineWindow(RuleContext& c) {
  c.SetElementType(0, c.ElementType("output_datatype", tensors::kFloat));
  const Size size = PositiveScalar(c, 0, "size");
  c.RequireStrictly(size != 0, {"size is 0"});
  c.SetShape(0, {size});
}

void MelWeightMatrix(RuleContext& c) {
  c.SetElementType(0, c.ElementType("output_datatype", tensors::kFloat));
  c.SetShape(0, {FloorDiv(PositiveScalar(c, 1, "dft_length"), 2) + 1,
                 PositiveScalar(c, 0, "num_mel_bins")});
}

}  // namespace

void AddSignalRules(RuleSet rules) {
  rules.Add("DFT", DFT);
  rules.Add("STFT", STFT);
  rules.Add("BlackmanWindow HammingWindow HannWindow", CosineWindow);
  rules.Add("MelWeightMatrix", MelWeightMatrix);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
