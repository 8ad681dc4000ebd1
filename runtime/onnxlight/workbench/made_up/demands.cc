#include "onnxlight/workbench/made_up/demands.h"

#include <algorithm>
#include <set>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using analysis::Size;
using analysis::Type;

// The first layers say all that there is to say, and each equation may cost a search.
constexpr size_t kMostEquations = 128;

bool IsAnyOf(const ir::Node& node, std::initializer_list<std::string_view> op_types) {
  return std::ranges::count(op_types, node.op_type()) != 0;
}

// Hears of each node from shape inference.
class DemandFinder {
 public:
  void Require(const Size& left, const Size& right) {
    if (!left.is_named() || !right.is_named() || left == right) return;
    if ((left.is_number() && right.is_number()) || found.equations.size() == kMostEquations) return;
    if (seen_.emplace(left.ToString(), right.ToString()).second) {
      found.equations.push_back({left, right});
    }
  }

  void Visit(const ir::Node& node, std::span<const Type* const> inputs,
             std::span<const Type> outputs) {
    if (inputs.size() < 2 || outputs.empty()) return;
    const Type& x = *inputs[0];
    const Type& w = *inputs[1];
    if (IsAnyOf(node, {"Conv", "ConvInteger", "FusedConv"})) {
      Require(x.size(1), w.size(1) * node.Int("group", 1));
    } else if (IsAnyOf(node, {"ConvTranspose", "BatchNormalization", "InstanceNormalization"})) {
      Require(x.size(1), w.size(0));
    } else if (IsAnyOf(node, {"MatMul", "MatMulInteger"})) {
      Require(x.size(-1), w.size(w.rank() == 1 ? 0 : -2));
    } else if (node.Is("Gemm")) {
      Require(x.size(node.Int("transA", 0) != 0 ? 0 : 1),
              w.size(node.Int("transB", 0) != 0 ? 1 : 0));
    } else if (IsAnyOf(node, {"LSTM", "GRU", "RNN", "LayerNormalization"})) {
      Require(x.size(-1), w.size(-1));
    } else if (IsAnyOf(node, {"Add", "Sub", "Mul", "Div", "Where"})) {
      for (const Type* other : inputs.subspan(1)) RequireBroadcast(x, *other);
    } else if (node.Is("Concat")) {
      for (const Type* other : inputs.subspan(1)) RequireConcat(x, *other, node.Int("axis", 0));
    } else if (node.Is("Reshape") && x.shape && outputs[0].shape) {
      Require(analysis::Product(*x.shape), analysis::Product(*outputs[0].shape));
    } else if (node.op_type() == "GroupQueryAttention" && inputs.size() > 4) {
      // Without a key, the query holds the keys and values too.
      const int64_t shared_heads = node.input(1) == nullptr ? node.Int("kv_num_heads", 0) : 0;
      const Size heads = Size(node.Int("num_heads", 0)) + Size(shared_heads) * 2;
      for (const Type* cache : inputs.subspan(3, 2)) Require(cache->size(3) * heads, x.size(2));
    } else if (node.Is("Gather")) {
      NoteTable(node.input(1), x.size(node.Int("axis", 0)));
    }
  }

  Demands found;

 private:
  // An open axis could also be 1 and broadcast, but exporters mean it to be equal.
  void RequireBroadcast(const Type& a, const Type& b) {
    for (int axis = -1; axis >= -std::min(a.rank(), b.rank()); --axis) {
      if (a.size(axis) != 1 && b.size(axis) != 1) Require(a.size(axis), b.size(axis));
    }
  }

  void RequireConcat(const Type& a, const Type& b, int64_t joined) {
    for (int axis = 0; axis < a.rank(); ++axis) {
      if (axis != joined && axis - a.rank() != joined) Require(a.size(axis), b.size(axis));
    }
  }

  void NoteTable(const ir::Value* indices, const Size& rows) {
    while (indices != nullptr && indices->producer() != nullptr &&
           IsAnyOf(*indices->producer(), {"Reshape", "Cast", "Identity", "Unsqueeze"})) {
      indices = indices->producer()->input(0);
    }
    if (indices == nullptr || !indices->is_input() || !rows.is_number()) return;
    int64_t& least = found.table_rows.try_emplace(indices->name(), rows.number()).first->second;
    least = std::min(least, rows.number());
  }

  std::set<std::pair<std::string, std::string>> seen_;
};

ModelProto WithSymbols(ModelProto model, const OpenAxes& open) {
  std::map<std::string_view, const analysis::Sizes*> shapes;
  for (const InputAxes& input : open.inputs) shapes[input.port->name] = &input.shape;
  for (ValueInfoProto& input : *model.mutable_graph()->mutable_input()) {
    const auto shape = shapes.find(input.name());
    if (shape == shapes.end() || shape->second->empty()) continue;
    *input.mutable_type() =
        Type::Tensor(input.type().tensor_type().elem_type(), *shape->second).ToProto();
  }
  return model;
}

}  // namespace

Demands FindDemands(const ModelProto& model, const OpenAxes& open) {
  DemandFinder finder;
  for (const Size& past : open.pasts) finder.Require(past, open.pasts[0]);
  if (!open.pasts.empty() && !open.tokens.empty()) {
    for (const Size& mask : open.masks) finder.Require(mask, open.pasts[0] + open.tokens[0]);
  }
  analysis::InferenceOptions options;
  options.declarations = analysis::InferenceOptions::kElementTypes;
  options.observer = [&](const ir::Node& node, auto inputs, auto outputs) {
    finder.Visit(node, inputs, outputs);
  };
  try {
    const ir::Model decoded = ir::decode_model(WithSymbols(model, open));
    const analysis::Shapes shapes(decoded, options);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the run will say more.
  }
  return std::move(finder.found);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
