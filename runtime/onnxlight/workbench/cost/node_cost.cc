#include "onnxlight/workbench/cost/node_cost.h"

#include <algorithm>
#include <map>

#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using analysis::Size;
using analysis::Type;

// A node with the types of its inputs and outputs.
struct TypedNode {
  const Type& input(size_t index) const { return shapes[node.input(index)]; }
  const Type& output() const { return shapes[node.output()]; }
  bool has_input(size_t index) const { return node.input(index) != nullptr; }

  const ir::Node& node;
  const analysis::Shapes& shapes;
};

// Of the axes from `first` on.
Size ElementsOf(const Type& type, size_t first = 0) {
  return type.shape && type.shape->size() >= first ? analysis::Product(*type.shape, first) : Size();
}

// Each element of the output takes one filter.
template <size_t kWeights>
Size ConvolutionCost(const TypedNode& op) {
  return ElementsOf(op.output()) * ElementsOf(op.input(kWeights), 1);
}

// Each element of the input spreads one filter.
Size TransposedConvolutionCost(const TypedNode& op) {
  return ElementsOf(op.input(0)) * ElementsOf(op.input(1), 1);
}

template <size_t kRight>
Size ProductCost(const TypedNode& op) {
  const Type& right = op.input(kRight);
  Size depth = op.input(0).size(op.node.Int("transA", 0) != 0 ? -2 : -1);
  if (!depth.is_number()) {
    const bool is_last = right.rank() == 1 || op.node.Int("transB", 0) != 0;
    if (right.size(is_last ? -1 : -2).is_number()) depth = right.size(is_last ? -1 : -2);
  }
  return ElementsOf(op.output()) * depth;
}

Size PackedProductCost(const TypedNode& op) {
  return ElementsOf(op.output()) * op.node.Int("K", 0);
}

// Each step of each sequence goes through both matrices, in each direction.
Size RecurrentCost(const TypedNode& op) {
  const Size steps = op.input(0).size(0) * op.input(0).size(1);
  return steps * (ElementsOf(op.input(1)) + ElementsOf(op.input(2)));
}

// One for each combination of indices, and for each operand but the first.
Size EinsumCost(const TypedNode& op) {
  std::string equation(op.node.String("equation"));
  std::erase(equation, ' ');
  equation = equation.substr(0, equation.find("->")) + ",";
  std::map<int, Size> sizes;  // By letter, or by place from the end of "...".
  size_t operands = 0;
  for (size_t start = 0; start < equation.size(); start = equation.find(',', start) + 1) {
    const std::string term = equation.substr(start, equation.find(',', start) - start);
    const Type& type = op.input(operands++);
    const auto letters =
        static_cast<int>(term.size()) - static_cast<int>(std::ranges::count(term, '.'));
    if (type.rank() < letters) return {};
    std::vector<int> labels;
    for (size_t at = 0; at < term.size(); ++at) {
      if (term[at] != '.') labels.push_back(static_cast<unsigned char>(term[at]));
      for (int place = letters - type.rank(); at == term.find('.') && place < 0; ++place) {
        labels.push_back(place);
      }
    }
    for (int axis = 0; axis < std::ssize(labels); ++axis) {
      Size& size = sizes.try_emplace(labels[axis], 1).first->second;
      if (!size.is_number() || size == 1) size = analysis::BroadcastSize(size, type.size(axis));
    }
  }
  Size count = operands - 1;
  for (const auto& [label, size] : sizes) count = count * size;
  return count;
}

// Each element of a query meets each key, and each element of the output each value.
Size AttendingCost(const Size& queries, const TypedNode& op, const Size& new_keys, size_t past) {
  const Size keys = op.has_input(past) ? op.input(past).size(-2) + new_keys : new_keys;
  return (queries + ElementsOf(op.output())) * keys;
}

// onnxruntime's operator, which also projects its input.
template <size_t kPast>
Size ProjectingAttentionCost(const TypedNode& op) {
  const Type& x = op.input(0);
  const Size tokens = x.size(0) * x.size(1);
  const Size query_width = analysis::FloorDiv(op.input(1).size(1) - op.output().size(2), 2);
  return tokens * ElementsOf(op.input(1)) +
         AttendingCost(tokens * query_width, op, x.size(1), kPast);
}

Size AttentionCost(const TypedNode& op) {
  if (!ops::NormalDomain(op.node.domain()).empty()) return ProjectingAttentionCost<4>(op);
  return AttendingCost(ElementsOf(op.input(0)), op, op.input(1).size(-2), 4);
}

Size GroupedAttentionCost(const TypedNode& op) {
  return AttendingCost(ElementsOf(op.output()), op, op.input(0).size(1), 3);
}

Size MultiHeadAttentionCost(const TypedNode& op) {
  const Type& query = op.input(0);
  const Type& key = op.has_input(1) ? op.input(1) : query;
  const bool is_packed = query.rank() == 5;
  return AttendingCost(ElementsOf(is_packed ? op.output() : query), op,
                       key.size(key.rank() == 4 ? 2 : 1), 6);
}

constexpr std::pair<std::string_view, Size (*)(const TypedNode&)> kCostRules[] = {
    {"Attention", AttentionCost},
    {"Conv", ConvolutionCost<1>},
    {"ConvInteger", ConvolutionCost<1>},
    {"ConvTranspose", TransposedConvolutionCost},
    {"DeformConv", ConvolutionCost<1>},
    {"DynamicQuantizeLSTM", RecurrentCost},
    {"DynamicQuantizeMatMul", ProductCost<1>},
    {"Einsum", EinsumCost},
    {"FusedConv", ConvolutionCost<1>},
    {"FusedGemm", ProductCost<1>},
    {"FusedMatMul", ProductCost<1>},
    {"GRU", RecurrentCost},
    {"Gemm", ProductCost<1>},
    {"GroupQueryAttention", GroupedAttentionCost},
    {"LSTM", RecurrentCost},
    {"MatMul", ProductCost<1>},
    {"MatMulBnb4", PackedProductCost},
    {"MatMulInteger", ProductCost<1>},
    {"MatMulIntegerToFloat", ProductCost<1>},
    {"MatMulNBits", PackedProductCost},
    {"MultiHeadAttention", MultiHeadAttentionCost},
    {"NhwcConv", ConvolutionCost<1>},
    {"QAttention", ProjectingAttentionCost<8>},
    {"QGemm", ProductCost<3>},
    {"QLinearConv", ConvolutionCost<3>},
    {"QLinearMatMul", ProductCost<3>},
    {"RNN", RecurrentCost}};

}  // namespace

std::optional<Size> MultiplyAddsOf(const ir::Node& node, const analysis::Shapes& shapes) {
  for (const auto& [op_type, rule] : kCostRules) {
    if (node.op_type() != op_type) continue;
    // Another domain may mean anything by the name.
    if (ops::FindOperator(node.domain(), op_type) == nullptr) return Size();
    return rule({node, shapes});
  }
  return std::nullopt;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
