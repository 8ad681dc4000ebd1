// Layer normalization and RMS normalization as exporters spell them out.
#include <algorithm>

#include "onnxlight/cpu/fusion/axes.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool KeepsItsOneAxis(const ir::Node& mean) {
  return mean.Int("keepdims", 1) != 0 && AxesGiven(mean).size() == 1;
}

bool IsRow(const ir::Value& value) {
  const auto& dims = value.constant()->dims();
  return !dims.empty() && dims[dims.size() - 1] != 1 &&
         std::ranges::count(dims, 1) == dims.size() - 1;
}

int64_t AxisIn(const Match& match) { return AxesGiven(*match.node("variance"))[0]; }

bool RunsAlongRows(const Match& match) {
  const int64_t axis = AxisIn(match);
  if (match.has("mean") && AxesGiven(*match.node("mean"))[0] != axis) return false;
  // Axis 1 with no row after it is mostly the channels of an image.
  if (axis == 1 && !match.has("scale")) return false;
  // Along other axes the kernel would not run. A positive one is the last only in some ranks.
  return axis >= -1;
}

Pattern SpelledOutNormalization() {
  const auto mean = [](const Pattern& of) { return MeanOf(of).If(KeepsItsOneAxis); };
  const Pattern x = Any("x");
  // RMS normalization does without the mean.
  const Pattern centered = ((x - mean(x).As("mean")) | x).Shared().As("centered");
  const Pattern base = (centered | CastToFloat(centered)).As("base");
  const Pattern square = (base * base | Op("Pow", base, 2)).Shared();
  const Pattern deviation = Op("Sqrt", mean(square).As("variance") + Scalar("epsilon"));
  const Pattern inverse = Op("Reciprocal", deviation) | 1 / deviation;
  const Pattern normalized = centered / deviation | centered * inverse;
  const Pattern scaled = Op("Mul", normalized, Constant("scale").If(IsRow)).Optional();
  return Op("Add", scaled, Constant("bias").If(IsRow)).Optional().If(RunsAlongRows);
}

void FuseSpelledOutNormalization(Rewriter& rewriter, const Match& match) {
  rewriter.Fuse(
      match.root(), match.has("mean") ? "LayerNorm" : "RmsNorm",
      {match["x"], match["scale"], match["bias"]},
      {{"axis", AxisIn(match)}, {"has_one_axis", true}, {"epsilon", match.number("epsilon")}});
}

}  // namespace

void FuseNormalizations(Rewriter& rewriter) {
  if (!rewriter.HasAny({"ReduceMean"}) || !rewriter.HasAny({"Sqrt"})) return;
  static const Pattern normalization = SpelledOutNormalization();
  rewriter.Apply("a normalization", normalization, FuseSpelledOutNormalization);
}

void FuseChannelNormalizations(Rewriter& rewriter) {
  if (rewriter.HasAny({"Convolution"})) FuseNormalizations(rewriter);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
