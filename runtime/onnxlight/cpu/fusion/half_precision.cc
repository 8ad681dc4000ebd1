#include "onnxlight/cpu/fusion/half_precision.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/fusion/original.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool IsWeightsSlot(const ir::Node& node, size_t input) {
  return input == 1 &&
         (node.Is("MatMul") || node.Is("Gemm") || node.Is("Conv") || node.Is("ConvTranspose"));
}

bool ReadsWeights(const ir::Use& use) {
  if (!use.node->Is("Transpose") || use.node->output() == nullptr) {
    return IsWeightsSlot(*use.node, use.index);
  }
  return std::ranges::all_of(use.node->output()->uses(), [](const ir::Use& next) {
    return next.node->Is("MatMul") && next.index == 1;
  });
}

// Decides which nodes of a graph run in float.
class Precisions {
 public:
  Precisions(const ir::Graph& graph, TypeLookup types) : graph_(graph), types_(types) {
    for (const ir::Node* node : graph.nodes()) {
      if (CanWiden(*node) && !WouldCopyMuch(*node)) candidates_.insert(node);
    }
    for (const ir::Node* node : graph.nodes()) {
      if (candidates_.contains(node) && Gains(*node)) wide_.insert(node);
    }
    // A Cast goes before these, so that it does not cut a formula in two.
    for (const ir::Node* node = graph.last_node(); node != nullptr; node = node->previous()) {
      const bool rearranges = node->Is("Transpose") || node->Is("Reshape");
      if (rearranges && candidates_.contains(node) && !IsWantedNarrow(node->output())) {
        wide_.insert(node);
      }
    }
  }

  bool IsWide(const ir::Node* node) const { return wide_.contains(node); }
  bool IsFloat(const ir::Value* value) const { return ElementTypeOf(value) == kFloat; }
  bool IsHalf(const ir::Value* value) const { return ElementTypeOf(value) == kFloat16; }

  // The numbers that a Cast has made that float16 value from, or null.
  ir::Value* SourceOf(ir::Value* half) const {
    static const Pattern cast = Op("Cast", Any("source")).Knowing({"to", "saturate", "round_mode"});
    const std::optional<Match> match = IsHalf(half) ? Find(cast, half) : std::nullopt;
    const int32_t type = match ? ElementTypeOf((*match)["source"]) : 0;
    return type != 0 && type != kFloat16 && type != kString ? (*match)["source"] : nullptr;
  }

  bool IsWantedNarrow(const ir::Value* value) const {
    const auto takes_float = [&](const ir::Use& use) {
      return IsWide(use.node) || (use.node->Is("Shape") && &use.node->graph() == &graph_);
    };
    return value == nullptr || value->is_exposed() ||
           !std::ranges::all_of(value->uses(), takes_float);
  }

 private:
  // 0 unless it is known to be a tensor.
  int32_t ElementTypeOf(const ir::Value* value) const {
    const analysis::Type& type = types_(value);
    return type.kind == analysis::Type::kTensor ? type.element_type : 0;
  }

  // Whether float in place of each float16 input gives the same, with float for each such output.
  bool CanWiden(const ir::Node& node) const {
    const auto is_half = [&](const ir::Value* value) { return IsHalf(value); };
    if (std::ranges::none_of(node.inputs(), is_half)) return false;
    // So far only those that work element by element have been made.
    if (node.domain() == kFusedDomain) return true;
    const ops::Operator* op = KnownOperatorOf(node);
    if (op == nullptr || op->Is(ops::kRandom) || !node.subgraphs().empty()) return false;
    // These show the type itself.
    if (node.Is("BitCast") || node.Is("CastLike")) return false;
    if (node.Is("Cast") && ElementTypeOf(node.output()) == kString) return false;

    std::vector<bool> binds_half(op->constraints.size());
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!IsHalf(node.input(i))) continue;
      const ops::Parameter* parameter = op->Input(i);
      if (parameter == nullptr || !op->constraints[parameter->constraint].types.Has(kFloat)) {
        return false;
      }
      binds_half[parameter->constraint] = true;
    }
    const auto follows = [&](const ir::Value* value, const ops::Parameter* parameter) {
      if (value == nullptr) return true;
      return parameter != nullptr && ElementTypeOf(value) != 0 &&
             IsHalf(value) == binds_half[parameter->constraint];
    };
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!follows(node.input(i), op->Input(i))) return false;
    }
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (!follows(node.output(i), op->Output(i))) return false;
    }
    return true;
  }

  // A table, or a cache that passes through the node, is far larger than what the node computes.
  bool WouldCopyMuch(const ir::Node& node) const {
    constexpr int64_t kMostElements = 1 << 19;
    if (IsElementwise(node) || IsTransposedWeight(node)) return false;
    bool reads_state = false;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const ir::Value* input = node.input(i);
      if (!IsHalf(input)) continue;
      const TensorProto* constant = IsWeightsSlot(node, i) ? nullptr : input->constant();
      if (constant != nullptr && DimsOf(*constant).ElementCount() > kMostElements) return true;
      reads_state = reads_state || input->is_input();
    }
    const auto is_state = [&](const ir::Value* value) {
      return IsHalf(value) && value->is_exposed();
    };
    return reads_state && (node.outputs().size() > 1 || OnlyMovesElements(node)) &&
           std::ranges::any_of(node.outputs(), is_state);
  }

  // A node alone computes in float anyway, and one that only moves elements rounds nothing.
  bool Gains(const ir::Node& node) const {
    for (const ir::Value* input : node.inputs()) {
      if (IsHalf(input) && IsWide(input->producer())) return true;
    }
    if (OnlyMovesElements(node)) return false;
    const auto is_cast = [&](ir::Value* input) { return SourceOf(input) != nullptr; };
    if (std::ranges::any_of(node.inputs(), is_cast)) return true;
    const auto is_candidate = [&](const ir::Use& use) { return candidates_.contains(use.node); };
    return std::ranges::any_of(node.outputs(), [&](const ir::Value* output) {
      return IsHalf(output) && std::ranges::any_of(output->uses(), is_candidate);
    });
  }

  const ir::Graph& graph_;
  TypeLookup types_;
  std::unordered_set<const ir::Node*> candidates_;
  std::unordered_set<const ir::Node*> wide_;
};

// What is left to do once all graphs are done, as their values must keep their types till then.
struct Casts {
  std::vector<ir::Value*> of_constants;
  std::vector<ir::Node*> idle;       // The model's own, from float16 to float.
  std::vector<ir::Value*> bypassed;  // And to float16.
};

// Puts a Cast wherever a value passes between the nodes in float and the others.
class Widener {
 public:
  Widener(ir::Graph& graph, TypeLookup types, Casts& casts)
      : graph_(graph), precisions_(graph, types), casts_(casts) {}

  // Returns the number of nodes that now run in float.
  size_t Run() {
    const std::vector<ir::Node*> nodes(graph_.nodes().begin(), graph_.nodes().end());
    for (const ir::Node* node : nodes) {
      if (precisions_.IsWide(node))
        wanted_wide_.insert(node->inputs().begin(), node->inputs().end());
    }
    size_t count = 0;
    for (ir::Node* node : nodes) {
      if (precisions_.IsWide(node)) {
        Widen(*node);
        ++count;
      } else if (node->Is("Shape") && precisions_.IsHalf(node->input(0)) &&
                 wanted_wide_.contains(node->input(0))) {
        // A formula wants the sizes of the very value that it reads.
        node->SetInput(0, WideFormOf(*node->input(0), *node));
      }
    }
    return count;
  }

 private:
  void Widen(ir::Node& node) {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (precisions_.IsHalf(node.input(i))) node.SetInput(i, WideFormOf(*node.input(i), node));
    }
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (precisions_.IsHalf(node.output(i))) WidenOutput(node, i);
    }
    if (node.attribute(kOriginalAttribute) != nullptr) WidenOriginal(node);
    static const Pattern idle_cast = CastToFloat(Any());
    if (Find(idle_cast, node.output())) casts_.idle.push_back(&node);
  }

  ir::Value* WideFormOf(ir::Value& half, ir::Node& reader) {
    ir::Value*& wide = wide_forms_[&half];
    if (wide != nullptr) return wide;
    // As in onnxruntime, a Cast to float16 does not round what goes on in float.
    ir::Value* source = precisions_.SourceOf(&half);
    if (source != nullptr) casts_.bypassed.push_back(&half);
    if (precisions_.IsFloat(source)) return wide = source;
    ir::Value* from = source != nullptr ? source : &half;
    wide = graph_.InsertNode(&reader, "Cast", {from}, {{"to", int{kFloat}}})->output();
    if (half.constant() != nullptr) casts_.of_constants.push_back(wide);
    return wide;
  }

  // A value that only nodes in float read becomes a float itself.
  void WidenOutput(ir::Node& node, size_t index) {
    ir::Value* half = node.output(index);
    if (!precisions_.IsWantedNarrow(half)) {
      if (half->info() != nullptr) half->mutable_info().clear_type();
      wide_forms_[half] = half;
      return;
    }
    ir::Node& cast = *graph_.InsertNode(node.next(), "Cast", {}, {{"to", int{kFloat16}}});
    ir::Value* wide = wide_forms_[half] = cast.output();
    node.SetOutput(index, wide);
    cast.SetInput(0, wide);
    cast.SetOutput(0, half);
  }

  ir::Graph& graph_;
  const Precisions precisions_;
  Casts& casts_;
  std::unordered_set<const ir::Value*> wanted_wide_;
  std::unordered_map<const ir::Value*, ir::Value*> wide_forms_;
};

// A CastLike would make its second input a float16 again, only to learn that type.
void NameHalfTargets(Rewriter& rewriter, TypeLookup types) {
  const Pattern like =
      Any().If([&](const ir::Value& value) { return types(&value).element_type == kFloat16; });
  const Pattern cast = Op("CastLike", Any("x"), like).Knowing({"saturate", "round_mode"});
  for (ir::Graph* graph : rewriter.graphs()) {
    ForEachMatch(*graph, cast, [&](const Match& match) {
      graph->ReplaceNode(&match.root(), "Cast", {match["x"]}, {{"to", int{kFloat16}}});
    });
  }
}

// A Cast from float16 to float16 would round between two nodes in float.
void SkipIdleHalfCasts(Rewriter& rewriter, TypeLookup types) {
  const Pattern half =
      Any("x").If([&](const ir::Value& value) { return types(&value).element_type == kFloat16; });
  const Pattern cast = Op("Cast", half).Knowing({"to", "saturate", "round_mode"});
  for (ir::Graph* graph : rewriter.graphs()) {
    ForEachMatch(*graph, cast, [&](const Match& match) {
      if (types(match.root().output()).element_type != kFloat16) return;
      graph->ReplaceNode(&match.root(), "Identity", {match["x"]}, {});
    });
  }
}

}  // namespace

bool UsesHalves(ir::Model& model) {
  const auto is_untyped = [](const ir::Value* input) { return input->type() == nullptr; };
  if (std::ranges::any_of(model.graph().inputs(), is_untyped)) return false;
  const auto is_half = [](const ir::Value* value) { return value->data_type() == kFloat16; };
  const auto makes_halves = [](const ir::Node* node) {
    const ir::Attribute* to = node->Is("Cast") ? node->attribute("to") : nullptr;
    return to != nullptr && to->proto().i() == kFloat16;
  };
  return std::ranges::any_of(model.graph().graphs(), [&](const ir::Graph* graph) {
    return std::ranges::any_of(graph->inputs(), is_half) ||
           std::ranges::any_of(graph->initializers(), is_half) ||
           std::any_of(graph->nodes().begin(), graph->nodes().end(), makes_halves);
  });
}

bool ComputesOnHalves(const ir::Node& node) {
  const auto holds_halves = [](const ir::Value* input) {
    const TensorProto* constant = ConstantOf(input);
    return constant != nullptr && constant->data_type() == kFloat16 &&
           DimsOf(*constant).ElementCount() > 1;
  };
  return std::ranges::any_of(node.inputs(), holds_halves) && !OnlyMovesElements(node);
}

std::vector<ir::Value*> KeepFloatBetweenHalves(Rewriter& rewriter, TypeLookup types) {
  NameHalfTargets(rewriter, types);
  SkipIdleHalfCasts(rewriter, types);
  Casts casts;
  size_t widened = 0;
  for (ir::Graph* graph : rewriter.graphs()) widened += Widener(*graph, types, casts).Run();
  for (ir::Value* half : casts.bypassed) half->graph().RemoveIfUnused(half);
  for (ir::Node* cast : casts.idle) {
    ir::Graph& graph = cast->graph();
    if (ir::Graph::ReplacementNeedsIdentity(*cast->output(), *cast->input(0))) continue;
    graph.ReplaceAllUses(cast->output(), cast->input(0));
    graph.Remove(cast);
  }
  std::vector<ir::Value*> weights;
  for (ir::Value* cast : casts.of_constants) {
    if (std::ranges::all_of(cast->uses(), ReadsWeights)) {
      weights.push_back(cast);
    } else {
      FoldWidening(cast);
    }
  }
  if (widened != 0) {
    rewriter.Note(wire::Concat({"float is kept between float16 nodes, of which ", widened,
                                " run in float; the plain kernels alone round after each"}));
  }
  return weights;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
