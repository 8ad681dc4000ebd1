#include "onnxlight/workbench/model_cost.h"

#include <algorithm>
#include <set>

#include "onnxlight/ir/ir.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/workbench/cost/node_cost.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using analysis::Size;

constexpr size_t kLongestFormula = 120;
// The nodes that calls may expand to. More would take seconds, and leave the count open.
constexpr size_t kMostExpandedNodes = 200'000;

// The counts stop at the largest number, since a shape may claim any size.
uint64_t CappedProduct(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

class ParameterCounter {
 public:
  explicit ParameterCounter(const ModelProto& model) {
    const auto note_packing = [&](const NodeProto& node, int /*depth*/) { NotePacking(node); };
    ops::ForEachNode(model.graph().node(), note_packing);
    AddInitializers(model.graph());
    AddNodes(model.graph().node());
    for (const FunctionProto& function : model.functions()) AddNodes(function.node());
  }

  uint64_t count() const { return count_; }

 private:
  // These operators keep several weights in each uint8.
  void NotePacking(const NodeProto& node) {
    const bool is_product = node.op_type() == "MatMulNBits" || node.op_type() == "MatMulBnb4";
    if ((!is_product && node.op_type() != "GatherBlockQuantized") || node.input_size() < 2) return;
    int64_t bits = 4;
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.name() == "bits") bits = std::clamp<int64_t>(attribute.i(), 1, 8);
    }
    weights_in_a_byte_[node.input(is_product ? 1 : 0)] = 8 / bits;
  }

  void Add(const TensorProto& tensor, const std::string& name) {
    if (tensor.data_type() == TensorProto::INT64 || tensor.data_type() == TensorProto::BOOL) return;
    const auto packed = weights_in_a_byte_.find(name);
    const bool is_packed =
        packed != weights_in_a_byte_.end() && tensor.data_type() == TensorProto::UINT8;
    uint64_t elements = is_packed ? packed->second : 1;
    for (const int64_t dim : tensor.dims())
      elements = CappedProduct(elements, std::max<int64_t>(dim, 0));
    count_ += std::min(elements, UINT64_MAX - count_);
  }

  void AddInitializers(const GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer()) Add(tensor, tensor.name());
    for (const SparseTensorProto& sparse : graph.sparse_initializer()) Add(sparse.values(), "");
  }

  void AddNodes(const ops::NodeList& nodes) {
    ops::ForEachNode(nodes, [&](const NodeProto& node, int /*depth*/) {
      ops::ForEachSubgraph(node, [&](const GraphProto& inner) { AddInitializers(inner); });
      if (node.op_type() != "Constant" || node.output_size() == 0) return;
      for (const AttributeProto& attribute : node.attribute()) {
        if (attribute.t().dims_size() > 0) Add(attribute.t(), node.output(0));
      }
    });
  }

  std::map<std::string, uint64_t> weights_in_a_byte_;
  uint64_t count_ = 0;
};

// The multiply-adds of a graph.
struct WorkTally {
  void Add(const std::string& op, const Size& count) {
    total = total + count;
    const Size sum = Size(known) + count;
    if (sum.is_number() && count.number() >= 0) {
      known = sum.number();
      by_operator[op] += count.number();
      return;
    }
    ++open_nodes;
    for (std::string& name : count.Symbols()) open_dims.insert(std::move(name));
  }

  // Adds the work of a subgraph that runs so many times.
  void Add(const WorkTally& inner, const Size& times) {
    if (times == 0) return;
    const Size sum = total + inner.total * times;
    for (const auto& [op, count] : inner.by_operator) Add(op, Size(count) * times);
    open_nodes += inner.open_nodes;
    open_dims.insert(inner.open_dims.begin(), inner.open_dims.end());
    if (inner.total == 0) return;
    total = sum;
    for (std::string& name : times.Symbols()) open_dims.insert(std::move(name));
  }

  Size total = 0;
  int64_t known = 0;
  std::map<std::string, int64_t> by_operator;
  uint64_t open_nodes = 0;
  std::set<std::string> open_dims;
};

// The one element of a small tensor of integers or bools, as far as it is known.
Size ScalarOf(const analysis::Type& type) {
  const analysis::Sizes* elements = type.integers();
  return elements != nullptr && elements->size() == 1 ? elements->front() : Size();
}

Size IterationsOf(const ir::Node& node, const analysis::Shapes& shapes) {
  if (node.Is("Loop")) return ScalarOf(shapes[node.input(0)]);
  if (node.Is("SequenceMap")) return shapes[node.input(0)].length;
  if (!node.Is("Scan") || node.opset() < 9 || node.inputs().empty()) return {};
  const std::vector<int64_t> axes = node.Ints("scan_input_axes");
  return shapes[node.inputs().back()].size(axes.empty() ? 0 : axes.back());
}

WorkTally WorkOf(const ir::Graph* graph, const analysis::Shapes& shapes);

WorkTally WorkOfIf(const ir::Node& node, const analysis::Shapes& shapes) {
  const Size condition = ScalarOf(shapes[node.input(0)]);
  if (condition.is_number()) {
    return WorkOf(node.subgraph(condition == 0 ? "else_branch" : "then_branch"), shapes);
  }
  WorkTally a = WorkOf(node.subgraph("then_branch"), shapes);
  WorkTally b = WorkOf(node.subgraph("else_branch"), shapes);
  if (a.known < b.known) std::swap(a, b);
  a.total = analysis::Max(a.total, b.total);
  a.open_nodes += b.open_nodes;
  a.open_dims.merge(b.open_dims);
  return a;
}

WorkTally WorkOf(const ir::Graph* graph, const analysis::Shapes& shapes) {
  WorkTally work;
  if (graph == nullptr) return work;
  for (const ir::Node* node : graph->nodes()) {
    if (const std::optional<Size> count = MultiplyAddsOf(*node, shapes)) {
      work.Add(node->op_type(), *count);
    } else if (node->Is("If")) {
      work.Add(WorkOfIf(*node, shapes), 1);
    } else {
      for (const ir::Graph* body : node->subgraphs()) {
        work.Add(WorkOf(body, shapes), IterationsOf(*node, shapes));
      }
    }
  }
  return work;
}

// Gives the inputs their sizes. The declarations of inner values get them too, since those stand in
// for the operators that inference does not know. Returns the names that stay open.
std::set<std::string> ApplySizes(GraphProto& graph, const analysis::InputSizes& sizes) {
  const auto dims = analysis::SetInputSizes(graph, sizes);
  for (ValueInfoProto& value : *graph.mutable_value_info()) {
    if (!dims.empty() && value.has_type()) analysis::SetDimensions(*value.mutable_type(), dims);
  }
  std::set<std::string> open;
  for (const ValueInfoProto& input : graph.input()) {
    for (const auto& axis : input.type().tensor_type().shape().dim()) {
      if (!axis.dim_param().empty()) open.insert(axis.dim_param());
    }
  }
  return open;
}

// Those of the inputs' dimensions that the count needs. One such as "past + 1" has its own symbols.
std::vector<std::string> NeededDims(const std::set<std::string>& open, const WorkTally& work) {
  std::vector<std::string> needed;
  for (const std::string& name : open) {
    const auto is_needed = [&](const std::string& symbol) {
      return work.open_dims.contains(symbol);
    };
    if (std::ranges::any_of(analysis::SizeOfDimParam(name).Symbols(), is_needed)) {
      needed.push_back(name);
    }
  }
  return needed;
}

}  // namespace

ModelCost CountCost(ModelProto model, const analysis::InputSizes& sizes) {
  const std::set<std::string> open = ApplySizes(*model.mutable_graph(), sizes);
  ModelCost cost;
  cost.parameters = ParameterCounter(model).count();
  const auto node_count = static_cast<uint64_t>(model.graph().node_size());
  WorkTally work;
  try {
    ir::Model decoded = ir::decode_model(std::move(model));
    passes::InlineFunctions(decoded, kMostExpandedNodes);
    analysis::InferenceOptions options;
    options.defaults = analysis::InferenceOptions::kAlways;
    work = WorkOf(&decoded.graph(), analysis::Shapes(decoded, options));
    // A function that is still there has calls that could not be expanded.
    for (const ir::Function* function : decoded.functions()) work.Add(function->name(), Size());
  } catch (const std::runtime_error&) {
    cost.open_nodes = node_count;
    return cost;
  }
  cost.known_multiply_adds = work.known;
  cost.by_operator = std::move(work.by_operator);
  cost.open_nodes = work.open_nodes;
  cost.open_dims = NeededDims(open, work);
  if (work.open_nodes == 0) {
    cost.multiply_adds = work.known;
  } else if (!cost.open_dims.empty() && work.total.is_named() &&
             work.total.ToString().size() <= kLongestFormula) {
    cost.formula = work.total.ToString();
  }
  return cost;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
