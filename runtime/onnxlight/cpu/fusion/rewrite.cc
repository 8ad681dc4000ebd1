#include "onnxlight/cpu/fusion/rewrite.h"

#include <algorithm>
#include <optional>
#include <set>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/cpu/fusion/blocked_images.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/half_precision.h"
#include "onnxlight/cpu/fusion/static_shapes.h"
#include "onnxlight/cpu/fusion/views.h"
#include "onnxlight/cpu/fusion/working_copy.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/passes/folding.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// A fusion takes what it finds, so the order matters. These come first, while the constants in
// their formulas still have the type that they were rounded to.
constexpr void (*kFormulas[])(Rewriter&) = {FusePhases, FuseActivations, FuseLogSoftmax};
constexpr void (*kLayers[])(Rewriter&) = {
    RespellSynonyms,        FuseTables,          FuseNormalizations,
    FuseAttention,          ExpandConvolutions,  ExpandQuantizedProducts,
    FuseQuantizedOperators, FuseDense,           FuseQuantizedConvolutions,
    FuseConvolutions,       JoinQuantizedLayers, FuseChannelNormalizations,
    FuseFormulas,
};

// Past it the session expands the functions, which it does more cheaply.
constexpr size_t kMostInlinedNodes = 200'000;
// Of one node. It may lie in a branch that no run takes.
constexpr int64_t kMostFoldedBytes = int64_t{1} << 30;

// Why the operators of a model may not mean what the fusions take them to mean; empty if they do.
std::string ObstacleIn(ir::Model& model, const RuntimeContext& rt) {
  for (const ir::Function* function : model.functions()) {
    if (ops::FindDomain(function->domain()) != nullptr || function->domain() == kFusedDomain) {
      return function->Describe() + " may take the place of an operator";
    }
  }
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const ir::Graph* graph : model.graph().graphs()) {
    for (const ir::Node* node : graph->nodes()) {
      if (!seen.emplace(node->domain(), node->op_type()).second) continue;
      if (node->domain() == kFusedDomain) return "the model has fused nodes already";
      const ops::Operator* op = ops::FindOperator(node->domain(), node->op_type());
      if (op == nullptr || op->Is(ops::kControlFlow)) continue;
      if (!IsBuiltIn(rt, node->domain(), node->op_type())) {
        return "the kernel of " + utils::Printable(node->op_type()) + " is not the built-in one";
      }
    }
  }
  return {};
}

void NoteCount(RuntimeContext& rt, std::string_view what, size_t count) {
  if (count != 0) AddNote(rt, wire::Concat({what, ": ", count}));
}

passes::FoldOptions FoldingAllBut(const RuntimeContext& rt,
                                  std::function<bool(const ir::Node&)> keep) {
  // A result that a run would make anyway is better kept, as long as runs still have their room.
  const auto allowed = static_cast<int64_t>(rt.memory_limit() / 4);
  passes::FoldOptions options;
  options.max_growth_bytes = std::min(allowed, kMostFoldedBytes);
  options.max_total_growth_bytes = allowed;
  options.fold_newer_opsets = true;  // A run would give the same.
  // The product reads transposed weights as they are.
  options.keep = [keep = std::move(keep)](const ir::Node& node) {
    return IsTransposedWeight(node) || TransposesTiedTable(node) || keep(node);
  };
  return options;
}

bool HasArcTangent(ir::Model& model) {
  return std::ranges::any_of(model.graph().graphs(), [](const ir::Graph* graph) {
    return std::any_of(graph->nodes().begin(), graph->nodes().end(),
                       [](const ir::Node* node) { return node->Is("Atan"); });
  });
}

void Simplify(ir::Model& model, RuntimeContext& rt, passes::Folding& folding) {
  passes::LiftConstants(model);  // Those from subgraphs and functions.
  NoteCount(rt, "identities removed", passes::RemoveIdentities(model));
  // What the backend computes otherwise than the plain kernels is not theirs to fold.
  const bool may_have_phases = HasArcTangent(model);
  const passes::FoldOptions options = FoldingAllBut(rt, [&](const ir::Node& node) {
    return ComputesOnHalves(node) || (may_have_phases && IsFourierTransform(node));
  });
  size_t folded = passes::FoldConstantsWithin(model, options, folding);
  if (const size_t shapes = FoldStaticShapes(model); shapes != 0) {
    folded += shapes + passes::FoldConstantsWithin(model, options, folding);
  }
  const size_t branches = passes::FoldBranches(model);
  if (branches != 0) folded += passes::FoldConstantsWithin(model, options, folding);
  NoteCount(rt, "nodes folded to constants", folded);
  NoteCount(rt, "constant branches taken", branches);
  NoteCount(rt, "shapes of Reshape made constant", passes::FoldReshapes(model));
  NoteCount(rt, "dead nodes and initializers removed", passes::RemoveDeadNodes(model));
}

// The rewriter infers types only for some models, and then knows those of the inputs.
std::optional<analysis::Shapes> TypesUnlessKnown(const ir::Model& model, const Rewriter& rewriter) {
  const std::vector<ir::Value*>& inputs = model.graph().inputs();
  if (!inputs.empty() && rewriter.TypeOf(inputs[0]).element_type != 0) return std::nullopt;
  analysis::InferenceOptions options = analysis::InferenceOptions::ForEveryRun();
  options.follows_values = false;
  return analysis::Shapes(model, options);
}

void Fuse(ir::Model& model, RuntimeContext& rt, passes::Folding& folding) {
  const bool uses_halves = UsesHalves(model);
  model.SetOpset(kFusedDomain, 1);
  Rewriter rewriter(model, rt);
  const std::optional<analysis::Shapes> own_types =
      uses_halves ? TypesUnlessKnown(model, rewriter) : std::nullopt;
  const auto type_of = [&](const ir::Value* value) -> const analysis::Type& {
    return own_types ? (*own_types)[value] : rewriter.TypeOf(value);
  };
  for (const auto fuse : kFormulas) fuse(rewriter);
  std::vector<ir::Value*> widened_weights;
  if (uses_halves) {
    widened_weights = KeepFloatBetweenHalves(rewriter, type_of);
    const std::set<const ir::Value*> kept(widened_weights.begin(), widened_weights.end());
    const auto widens_weights = [&](const ir::Node& node) { return kept.contains(node.output()); };
    NoteCount(rt, "float16 nodes folded to constants",
              passes::FoldConstantsWithin(model, FoldingAllBut(rt, widens_weights), folding));
  }
  for (const auto fuse : kLayers) fuse(rewriter);
  for (ir::Value* weights : widened_weights) FoldWidening(weights);
  if (rewriter.HasAny({"DequantizeLinear"})) {
    // The fusions have taken the bytes that they can multiply as they are.
    passes::FoldOptions options = FoldingAllBut(rt, [](const ir::Node&) { return false; });
    options.fold_dequantize = true;
    NoteCount(rt, "dequantized constants folded",
              passes::FoldConstantsWithin(model, options, folding));
  }
  FuseViews(rewriter);
  rewriter.Finish();
}

std::nullptr_t Skip(RuntimeContext& rt, std::string_view cause) {
  AddNote(rt, wire::Concat({"nothing is folded or fused, and each node runs as written: ", cause}));
  return nullptr;
}

}  // namespace

std::unique_ptr<ModelProto> RewriteModel(const ModelProto& source, RuntimeContext& rt) {
  if (!core::symbolic::IsHost(rt.device())) return Skip(rt, "the device is not the host");
  const int64_t opset = ops::ImportedOpset(source.opset_import(), "");
  if (opset < 7) {
    return Skip(rt, opset == 0 ? "the model imports no standard operators"
                               : "before opset 7, operators broadcast by other rules");
  }
  ir::Model model = ir::decode_model(WorkingCopy(source));
  // Before IR version 4 each initializer had to be listed as an input, and was constant still.
  if (source.ir_version() < 4) passes::FreezeDefaults(model);
  NoteCount(rt, "function calls inlined", passes::InlineFunctions(model, kMostInlinedNodes));
  if (const std::string cause = ObstacleIn(model, rt); !cause.empty()) return Skip(rt, cause);
  model.graph().SortTopologically();
  NoteCount(rt, "nodes taken out of onnxruntime's blocks", UnblockImages(model, source, rt));
  passes::Folding folding;  // All folding has one budget.
  Simplify(model, rt, folding);
  Fuse(model, rt, folding);
  return std::make_unique<ModelProto>(ir::encode_model_proto(std::move(model)));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
