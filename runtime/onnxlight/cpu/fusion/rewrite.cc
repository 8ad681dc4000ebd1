#include "onnxlight/cpu/fusion/rewrite.h"

#include <algorithm>
#include <set>

#include "onnxlight/core/registry.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// A fusion takes what it finds, so the order matters.
constexpr void (*kFusions[])(ir::Graph&) = {
    FuseActivations, FuseNormalizations, FuseAttention,    ExpandOperators,
    FuseDense,       FuseEmbeddings,     FuseConvolutions,
};

// Past it the session expands the functions, which it does more cheaply.
constexpr size_t kMostInlinedNodes = 200'000;

// Without what a run never reads, which can be most of a model's messages. Weights are shared.
ModelProto WorkingCopy(const ModelProto& model) {
  ModelProto copy;
  copy.set_ir_version(model.ir_version());
  *copy.mutable_opset_import() = model.opset_import();
  *copy.mutable_functions() = model.functions();
  const GraphProto& from = model.graph();
  GraphProto& to = *copy.mutable_graph();
  to.set_name(from.name());
  *to.mutable_input() = from.input();
  // The session takes any shape for an input that is declared as a scalar.
  for (ValueInfoProto& input : *to.mutable_input()) {
    const TypeProto::Tensor& type = input.type().tensor_type();
    if (type.has_shape() && type.shape().dim_size() == 0) {
      input.mutable_type()->mutable_tensor_type()->clear_shape();
    }
  }
  *to.mutable_output() = from.output();
  *to.mutable_initializer() = from.initializer();
  *to.mutable_sparse_initializer() = from.sparse_initializer();
  to.mutable_node()->Reserve(from.node_size());
  for (const NodeProto& source : from.node()) {
    NodeProto& node = *to.add_node();
    node.set_name(source.name());
    node.set_op_type(source.op_type());
    if (!source.domain().empty()) node.set_domain(source.domain());
    if (!source.overload().empty()) node.set_overload(source.overload());
    *node.mutable_input() = source.input();
    *node.mutable_output() = source.output();
    *node.mutable_attribute() = source.attribute();
  }
  return copy;
}

bool IsKnownDomain(std::string_view domain) {
  return ir::NormalDomain(domain).empty() || domain == "ai.onnx.ml" || domain == kMicrosoft ||
         domain == kFusedDomain;
}

// Whether the operators that a rewrite may touch mean what it takes them to mean.
bool HasBuiltInOperators(ir::Model& model, const RuntimeContext& rt) {
  for (const ir::Function* function : model.functions()) {
    if (IsKnownDomain(function->domain())) return false;
  }
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const ir::Graph* graph : model.graph().graphs()) {
    for (const ir::Node* node : graph->nodes()) {
      if (!IsKnownDomain(node->domain()) || !seen.emplace(node->domain(), node->op_type()).second) {
        continue;
      }
      const bool is_control_flow =
          node->Is("If") || node->Is("Loop") || node->Is("Scan") || node->Is("SequenceMap");
      if (!is_control_flow && !IsBuiltIn(rt, node->domain(), node->op_type())) return false;
    }
  }
  return true;
}

void Simplify(ir::Model& model) {
  passes::LiftConstants(model);
  passes::RemoveIdentities(model);
  passes::FoldOptions options;
  // The product reads transposed weights as they are.
  options.keep = IsTransposedWeight;
  passes::FoldConstants(model, options);
  if (passes::FoldBranches(model) != 0) passes::FoldConstants(model, options);
  passes::FoldReshapes(model);
  passes::RemoveDeadNodes(model);
}

}  // namespace

std::unique_ptr<ModelProto> RewriteModel(const ModelProto& source, RuntimeContext& rt) {
  if (!core::symbolic::IsHost(rt.device())) return nullptr;
  ir::Model model = ir::decode_model(WorkingCopy(source));
  // Before 7, operators broadcast by other rules.
  if (model.graph().opset() < 7) return nullptr;
  // Before IR version 4 each initializer had to be listed as an input, and was constant still.
  if (source.ir_version() < 4) passes::FreezeDefaults(model);
  passes::InlineFunctions(model, kMostInlinedNodes);
  if (!HasBuiltInOperators(model, rt)) return nullptr;
  model.graph().SortTopologically();
  Simplify(model);
  model.SetOpset(kFusedDomain, 1);
  for (const auto fuse : kFusions) {
    for (ir::Graph* graph : model.graph().graphs()) fuse(*graph);
  }
  return std::make_unique<ModelProto>(ir::encode_model_proto(std::move(model)));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
