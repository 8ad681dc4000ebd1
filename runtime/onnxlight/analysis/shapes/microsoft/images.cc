// Convolutions, pools and crops, with the channels first, last or in blocks.
#include <algorithm>

#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

using ImageRule = std::optional<Sizes> (*)(RuleContext& c, const Sizes* x);

std::optional<Sizes> GlobalPoolOf(RuleContext& /*c*/, const Sizes* x) { return GlobalPoolShape(x); }

template <size_t kWeights>
std::optional<Sizes> ConvOf(RuleContext& c, const Sizes* x) {
  return ConvShape(c, x, c.Shape(kWeights));
}

void SetImage(RuleContext& c, ImageRule rule, bool channels_last) {
  if (!channels_last) return SetResult(c, rule(c, c.Shape(0)));
  if (ShapeOfRankAtLeast(c, 0, 3) == nullptr) return;
  Sizes x = *c.Shape(0);
  std::rotate(x.begin() + 1, x.end() - 1, x.end());
  std::optional<Sizes> y = rule(c, &x);
  if (y) std::rotate(y->begin() + 1, y->begin() + 2, y->end());
  SetResult(c, std::move(y));
}

template <ImageRule kRule>
void InEitherLayout(RuleContext& c) {
  SetImage(c, kRule, c.Int("channels_last", 0) != 0);
}

void ConvTransposeWithDynamicPads(RuleContext& c) {
  std::optional<Sizes> shape = ConvTransposeShape(c, c.Shape(0), c.Shape(1));
  if (shape && c.HasInput(2) && !c.String("auto_pad").starts_with("SAME")) {
    const size_t axes = shape->size() - 2;
    const Sizes pads = c.List(2).value_or(Sizes(2 * axes));
    c.Require(pads.size() == 2 * axes, {"Pads must have ", 2 * axes, " entries"});
    for (size_t i = 0; i < axes; ++i) (*shape)[2 + i] = (*shape)[2 + i] - pads[i] - pads[axes + i];
  }
  SetResult(c, std::move(shape));
}

void CropAndResize(RuleContext& c) {
  const Sizes size = c.List(3).value_or(Sizes(2));
  c.Require(size.size() == 2, {"crop_size must have 2 entries"});
  const Size boxes = c.Match(1, {c.Shape(2, 1)[0], 4})[0];
  c.SetShape(0, {boxes, c.Shape(0, 4)[1], size[0], size[1]});
}

void MicrosoftGridSample(RuleContext& c) {
  const Sizes x = c.Shape(0, 4);
  const Sizes grid = c.Match(1, {x[0], {}, {}, 2});
  c.Output(0) = Type::Tensor(c.Input(0).element_type, Sizes{grid[0], x[1], grid[1], grid[2]});
}

void Crop(RuleContext& c) {
  const Sizes x = c.Shape(0, 4);
  const Integers border = c.Ints("border");
  Sizes size = SizesOf(c.Ints("scale"));
  c.Require(border.size() == 4 && (size.empty() || size.size() == 2),
            {"border must have 4 entries, and scale 2"});
  if (size.empty()) size = {x[2] - border[1] - border[3], x[3] - border[0] - border[2]};
  c.SetShape(0, {x[0], x[1], size[0], size[1]});
}

// The channels fill blocks of 8 or of 16, which one node does not tell.
void ReorderInput(RuleContext& c) {
  Sizes shape = c.Shape(0, 4);
  if (c.Int("channels_last", 0) != 0) std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  const Size filled = CeilDiv(shape[1], 8) * 8;
  shape[1] = SurelyEqual(filled, CeilDiv(shape[1], 16) * 16) ? filled : Size();
  c.SetShape(0, std::move(shape));
}

void ReorderOutput(RuleContext& c) {
  Sizes shape = c.Shape(0, 4);
  shape[1] = c.Int("channels");
  if (c.Int("channels_last", 0) != 0)
    std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  c.SetShape(0, std::move(shape));
}

void BlockedUpsample(RuleContext& c) {
  Sizes shape = c.Shape(0, 4);
  const Integers scales = c.Ints("scales");
  c.Require(scales.size() == 4, {"scales must have 4 entries"});
  for (size_t i = 0; i < 4; ++i) shape[i] = shape[i] * scales[i];
  c.SetShape(0, std::move(shape));
}

}  // namespace

void AddMicrosoftImageRules(RuleSet rules) {
  rules.Add("FusedConv", InEitherLayout<ConvOf<1>>);
  rules.Add("QLinearConv", InEitherLayout<ConvOf<3>>);
  rules.Add("QLinearAveragePool", InEitherLayout<PoolShape>);
  rules.Add("QLinearGlobalAveragePool", InEitherLayout<GlobalPoolOf>);
  rules.Add("NhwcMaxPool", [](RuleContext& c) { SetImage(c, PoolShape, true); });
  rules.Add("ConvTransposeWithDynamicPads", ConvTransposeWithDynamicPads);
  rules.Add("CropAndResize", CropAndResize);
  rules.Add("GridSample", MicrosoftGridSample);
  rules.In("").Add("Crop", Crop);

  const RuleSet blocked = rules.In("com.microsoft.nchwc");
  for (const char* name :
       {"AveragePool", "Conv", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"}) {
    blocked.AddLike(name, name);
  }
  blocked.Add("ReorderInput", ReorderInput);
  blocked.Add("ReorderOutput", ReorderOutput);
  blocked.Add("Upsample", BlockedUpsample);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
