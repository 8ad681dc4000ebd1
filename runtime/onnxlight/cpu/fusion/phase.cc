// ONNX has no atan2, and what PyTorch exports in its place is wrong on the axes: -pi for pi, and
// NaN at the origin. A spectrum lies exactly there, in its first and last bin and in silence.
#include <algorithm>
#include <numbers>
#include <unordered_set>

#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

Pattern ExportedAtan2(const Pattern& y, const Pattern& x) {
  const auto number = [](const Pattern& literal) {
    return literal | Op("CastLike", literal, Any()).Knowing({"saturate", "round_mode"});
  };
  const Pattern zero = number(0);
  const Pattern pi = number(std::numbers::pi);
  const Pattern angle = Op("Atan", y / x).As("angle");
  const Pattern turned = Op("Where", Op("Greater", y, zero), angle + pi, angle - pi);
  return Op("Where", Op("Less", x, zero), turned, angle).Shared();
}

// What the transforms give, and what is picked from that, rearranged or scaled.
std::unordered_set<const ir::Value*> PartsOfSpectra(const Rewriter& rewriter) {
  std::unordered_set<const ir::Value*> parts;
  const auto is_part = [&](const ir::Value* value) { return parts.contains(value); };
  for (const ir::Graph* graph : rewriter.graphs()) {
    for (const ir::Node* node : graph->nodes()) {
      const bool passes_on = std::ranges::any_of(node->inputs(), is_part) && !node->Is("Shape") &&
                             !node->Is("Size") &&
                             (OnlyMovesElements(*node) || IsElementwise(*node));
      if (!IsFourierTransform(*node) && !passes_on) continue;
      for (const ir::Value* output : node->outputs()) {
        if (output != nullptr) parts.insert(output);
      }
    }
  }
  return parts;
}

void FusePhase(Rewriter& rewriter, const Match& match) {
  rewriter.Replace(match.root(), {"Atan2", kFusedDomain}, {match["y"], match["x"]}, {},
                   {match.nodes().rbegin(), match.nodes().rend()});
  rewriter.Note(
      "PyTorch's atan2 of a spectrum is taken for that function; the plain kernels alone follow "
      "its "
      "nodes, which give -pi for pi and NaN for 0");
}

}  // namespace

bool IsFourierTransform(const ir::Node& node) { return node.Is("STFT") || node.Is("DFT"); }

void FusePhases(Rewriter& rewriter) {
  if (!rewriter.HasAny({"Atan"})) return;
  const std::unordered_set<const ir::Value*> parts = PartsOfSpectra(rewriter);
  const Pattern part = Any().If([&](const ir::Value& value) { return parts.contains(&value); });
  const Pattern phase = ExportedAtan2(part.As("y"), part.As("x"));
  for (ir::Graph* graph : rewriter.graphs()) {
    ForEachMatch(*graph, phase, [&](const Match& match) { FusePhase(rewriter, match); });
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
