#include "onnxlight/cpu/fusion/views.h"

#include <algorithm>
#include <unordered_map>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/fusion/original.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// What a reader, or all the readers of a value, can take without a copy.
enum class Takes : uint8_t { kOnlyCompact, kCompactRows, kRowsOrColumns, kAnything };

bool IsAttention(const ir::Node& node) {
  if (node.domain() == ops::kMicrosoftDomain) {
    return node.op_type() == "MultiHeadAttention" || node.op_type() == "GroupQueryAttention";
  }
  return node.op_type() == "Attention" && (node.domain() == kFusedDomain || node.Is("Attention"));
}

// A Concat of a value from outside and a new one, which goes out again.
bool ExtendsCache(const ir::Node& node) {
  return node.Is("Concat") && node.inputs().size() == 2 && node.output() != nullptr &&
         node.output()->is_exposed() && node.input(0) != nullptr && node.input(1) != nullptr &&
         node.input(0)->constant() == nullptr && KnownOperatorOf(node) != nullptr;
}

// What its readers must take for the node to be a view, or kAnything if it cannot be one.
Takes NeedsOf(const ir::Node& node) {
  const ops::Operator* op = node.domain().empty() ? KnownOperatorOf(node) : nullptr;
  if (op == nullptr || node.input(0) == nullptr) return Takes::kAnything;
  const size_t inputs = node.inputs().size();
  const size_t list_inputs = node.opset() >= 13 ? 2 : 1;
  bool is_view = false;
  if (node.Is("Transpose") && inputs == 1) {
    const std::vector<int64_t> perm = node.Ints("perm");
    const auto last = std::ranges::find(perm, std::ssize(perm) - 1);
    if (perm.end() - last == 2) return Takes::kRowsOrColumns;
    is_view = perm.end() - last == 1;
  } else if (node.Is("Reshape") || node.Is("Expand")) {
    is_view = inputs == 2 && node.input(1) != nullptr;
  } else if (node.Is("Squeeze") || node.Is("Split")) {
    is_view = inputs <= list_inputs;
  } else if (node.Is("Unsqueeze")) {
    is_view = inputs == list_inputs && (inputs == 2 || node.attribute("axes") != nullptr);
  } else if (node.Is("Gather") && inputs == 2) {
    const TensorProto* index = ConstantOf(node.input(1));
    is_view = index != nullptr && index->dims_size() == 0;
  } else if (node.Is("Slice") && inputs >= 4 && inputs <= 5) {
    is_view = node.input(3) != nullptr &&
              (node.input(4) == nullptr ||
               ir::pattern::IntegersIn(node.input(4)) == std::vector<int64_t>{1});
  } else if (node.Is("Cast") && inputs == 1) {
    // Only that of a cache of float16, as other casts may be from any type.
    const ir::Node* source = node.input(0)->producer();
    is_view = node.Int("to", 0) == kFloat && source != nullptr && ExtendsCache(*source);
  }
  return is_view ? Takes::kCompactRows : Takes::kAnything;
}

bool CopiesElements(const ir::Node& node) {
  return !node.Is("Reshape") && !node.Is("Squeeze") && !node.Is("Unsqueeze");
}

class ViewFinder {
 public:
  // From the last node to the first, so that each knows what its readers take.
  explicit ViewFinder(ir::Graph& graph) {
    for (ir::Node* node = graph.last_node(); node != nullptr; node = node->previous()) {
      if (ExtendsCache(*node)) {
        const auto reads_view = [&](const ir::Use& use) {
          return !use.node->Is("Shape") && TakenBy(use) != Takes::kOnlyCompact;
        };
        if (std::ranges::any_of(node->output()->uses(), reads_view))
          Add(*node, Takes::kCompactRows);
        continue;
      }
      const Takes takes = TakenOfOutputs(*node);
      if (takes == Takes::kOnlyCompact || takes == Takes::kAnything) continue;
      const Takes needs = NeedsOf(*node);
      // Keys that have been transposed once must come with their rows.
      if (takes >= needs) Add(*node, needs == Takes::kRowsOrColumns ? Takes::kCompactRows : takes);
    }
    std::ranges::reverse(nodes_);
  }

  // In order.
  const std::vector<ir::Node*>& nodes() const { return nodes_; }

 private:
  void Add(ir::Node& node, Takes takes) {
    nodes_.push_back(&node);
    takes_[&node] = takes;
  }

  Takes TakenBy(const ir::Use& use) const {
    const ir::Node& reader = *use.node;
    if (reader.Is("Shape")) return Takes::kAnything;
    if (IsAttention(reader) && use.index < 3) {
      const bool is_own_key = use.index == 1 && reader.domain() == kFusedDomain;
      return is_own_key ? Takes::kRowsOrColumns : Takes::kCompactRows;
    }
    const auto found = takes_.find(&reader);
    const size_t viewed_input = reader.Is("Concat") ? 1 : 0;
    return found != takes_.end() && use.index == viewed_input ? found->second : Takes::kOnlyCompact;
  }

  Takes TakenOfOutputs(const ir::Node& node) const {
    Takes takes = Takes::kAnything;
    for (const ir::Value* output : node.outputs()) {
      if (output == nullptr || output->is_exposed()) return Takes::kOnlyCompact;
      for (const ir::Use& use : output->uses()) takes = std::min(takes, TakenBy(use));
    }
    return takes;
  }

  std::vector<ir::Node*> nodes_;
  std::unordered_map<const ir::Node*, Takes> takes_;
};

bool IsMadeAsView(const ir::Value& value) {
  const ir::Node* node = value.producer();
  return node != nullptr && node->domain() == kFusedDomain &&
         (node->op_type() == "View" || node->op_type() == "Append");
}

// Unlike Rewriter::Fuse, this takes several outputs.
void ReplaceByOwn(Rewriter& rewriter, ir::Node& node) {
  const bool appends = node.Is("Concat");
  std::vector<ir::Attribute> attributes(node.attributes().begin(), node.attributes().end());
  if (!appends) attributes.emplace_back("operator", node.op_type());
  attributes.emplace_back(kOriginalAttribute, OriginalBetween(node.inputs(), node).function);
  ir::Graph& graph = node.graph();
  ir::Node& heir = *graph.InsertNode(&node, {appends ? "Append" : "View", kFusedDomain},
                                     node.inputs(), std::move(attributes), 0);
  heir.set_name(node.name());
  rewriter.Absorb(heir, node);
  const std::vector<ir::Value*> outputs = node.outputs();
  for (size_t index = 0; index < outputs.size(); ++index) heir.SetOutput(index, outputs[index]);
  graph.Remove(&node);
}

}  // namespace

void FuseViews(Rewriter& rewriter) {
  if (!rewriter.HasAny({"Attention", "MultiHeadAttention", "GroupQueryAttention"})) return;
  for (ir::Graph* graph : rewriter.graphs()) {
    const ViewFinder finder(*graph);
    for (ir::Node* node : finder.nodes()) {
      if (CopiesElements(*node) || IsMadeAsView(*node->input(0))) ReplaceByOwn(rewriter, *node);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
