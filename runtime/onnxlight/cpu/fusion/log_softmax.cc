// LogSoftmax as ONNX's own function spells it out. Taken literally, the logarithm of a sum near 1
// loses what LogSoftmax keeps: the small distance of a near certainty from 0.
#include "onnxlight/cpu/fusion/axes.h"
#include "onnxlight/cpu/fusion/fusions.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

Pattern Reduced(const char* op_type, const Pattern& x) {
  return (Op(op_type, x).Knowing({"axes"}).With({"keepdims", 1}) |
          Op(op_type, x, Constant()).Knowing({"noop_with_empty_axes"}).With({"keepdims", 1}));
}

bool RunsAlongOneAxis(const Match& match) {
  const std::vector<int64_t> axes = AxesGiven(*match.node("peak"));
  // Before opset 13, a row of LogSoftmax goes on from its axis to the last.
  return axes.size() == 1 && axes == AxesGiven(*match.node("total")) &&
         (match.root().opset() >= 13 || axes[0] == -1);
}

Pattern SpelledOutLogSoftmax() {
  const Pattern x = Any("x");
  const Pattern shifted = (x - Reduced("ReduceMax", x).As("peak")).As("shifted");
  const Pattern total = Reduced("ReduceSum", Op("Exp", shifted)).As("total");
  return (shifted - Op("Log", total)).If(RunsAlongOneAxis);
}

}  // namespace

void FuseLogSoftmax(Rewriter& rewriter) {
  if (!rewriter.HasAny({"Log"}) || !rewriter.CanRun("LogSoftmax")) return;
  static const Pattern spelled_out = SpelledOutLogSoftmax();
  const auto fuse = [&](const Match& match) {
    rewriter.Replace(match.root(), "LogSoftmax", {match["x"]},
                     {{"axis", AxesGiven(*match.node("peak"))[0]}},
                     {match.nodes().rbegin(), match.nodes().rend()});
  };
  // Not through Apply, since the standard operator takes every type.
  for (ir::Graph* graph : rewriter.graphs()) ForEachMatch(*graph, spelled_out, fuse);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
