// Joins the elementwise nodes that no other fusion has taken, where one's result is only another's.
#include <algorithm>

#include "onnxlight/cpu/fusion/activations.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/support/weights.h"
#include "onnxlight/cpu/vector/arithmetic.h"
#include "onnxlight/cpu/vector/formula.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// What a node does to its first input, if it is a function of that alone.
std::optional<Activation> FunctionIn(const ir::Node& node) {
  static const std::vector<std::string_view> functions = Activation::Operators();
  static const Pattern activated = Activated(Any());
  if (node.Is("Clip") || node.Is("Activation", kFusedDomain)) {
    const std::optional<Match> match = Find(activated, node.output());
    return match ? std::optional(ActivationIn(*match)) : std::nullopt;
  }
  if (node.Is("Pow") && node.inputs().size() == 2 && node.attributes().empty()) {
    const std::optional<double> exponent = ir::pattern::NumberIn(node.input(1));
    if (!exponent || static_cast<float>(*exponent) != *exponent) return std::nullopt;
    return Activation::Power(static_cast<float>(*exponent));
  }
  if (node.inputs().size() != 1 || std::ranges::count(functions, node.op_type()) == 0 ||
      !node.Is(node.op_type()) || KnownOperatorOf(node) == nullptr) {
    return std::nullopt;
  }
  const NodeProto proto = WithAttributes(node);
  Attributes attrs(proto);
  return Activation::Of(node.op_type(), attrs);
}

std::optional<Operation> OperationIn(const ir::Node& node) {
  const bool fits = node.inputs().size() == 2 && node.input(1) != nullptr &&
                    node.attributes().empty() && node.Is(node.op_type());
  return fits ? OperationNamed(node.op_type()) : std::nullopt;
}

bool IsFormulaStep(const ir::Node& node) {
  return node.outputs().size() == 1 && node.output() != nullptr && node.input(0) != nullptr &&
         (OperationIn(node) || FunctionIn(node));
}

std::span<ir::Value* const> OperandsOf(const ir::Node& step) {
  return std::span(step.inputs()).first(OperationIn(step) ? 2 : 1);
}

// What the nearest sources of a value say of its type; 0 if nothing. A wrong guess costs only time.
int32_t LikelyTypeOf(const Rewriter& rewriter, const ir::Value* value) {
  constexpr int kMostSteps = 16;
  for (int step = 0; step < kMostSteps && value != nullptr; ++step) {
    const ir::Node* node = value->producer();
    const int32_t inferred = rewriter.TypeOf(value).element_type;
    const int32_t type = inferred != 0 && node != nullptr ? inferred : value->data_type();
    // Between float16 nodes, floats are kept.
    if (node == nullptr || (type != 0 && type != kFloat16)) return type;
    if (node->Is("Cast")) return static_cast<int32_t>(node->Int("to", 0));
    if (node->Is("Shape")) return kInt64;
    if (node->Is("Convolution", kFusedDomain) || node->Is("Dense", kFusedDomain)) {
      const bool has_halves = node->input(1)->data_type() == kFloat16;
      return has_halves && node->Int(kWidensAttribute, 0) == 0 ? kFloat16 : kFloat;
    }
    value = node->input(node->Is("Where") ? 1 : 0);
  }
  return 0;
}

// Integers never reach these.
bool TakesOnlyReals(const ir::Node& step) {
  return step.Is("Activation", kFusedDomain) || step.Is("Sigmoid") || step.Is("Tanh") ||
         step.Is("Gelu") || step.Is("Exp") || step.Is("Sqrt");
}

// The steps that end in one node, in order, and what they read.
class FormulaNodes {
 public:
  explicit FormulaNodes(ir::Node& last) : steps_{&last} {
    // How far back a step is looked for.
    constexpr int kMostDistance = 64;
    bool is_delayed = false;
    ir::Node* node = last.previous();
    for (int i = 0; i < kMostDistance && node != nullptr && CanGrow();
         ++i, node = node->previous()) {
      if (FeedsOnlySteps(*node) && IsFormulaStep(*node) && !(is_delayed && HoldsTwoValues(*node))) {
        steps_.insert(steps_.begin(), node);
      } else if (!OperationIn(*node)) {
        is_delayed = true;
      }
    }
    for (const ir::Node* step : steps_) {
      for (ir::Value* operand : OperandsOf(*step)) {
        if (!Has(operand->producer()) && std::ranges::count(inputs_, operand) == 0) {
          inputs_.push_back(operand);
        }
      }
    }
  }

  bool Pays(const Rewriter& rewriter) const {
    if (steps_.size() < 2) return false;
    bool is_float = false;
    for (const ir::Value* input : inputs_) {
      const int32_t type = LikelyTypeOf(rewriter, input);
      // All have one type, and that of a constant is certain.
      if (input->constant() != nullptr) return type == kFloat;
      is_float = is_float || type == kFloat;
      if (type == kFloat16 || type == kDouble || type == kBfloat16) return false;
    }
    return is_float ||
           std::ranges::any_of(steps_, [](const ir::Node* step) { return TakesOnlyReals(*step); });
  }

  ir::Node& Fuse(Rewriter& rewriter) const {
    std::vector<int64_t> codes;
    std::vector<float> functions;
    bool needs_axes = false;
    for (const ir::Node* step : steps_) {
      const std::optional<Operation> operation = OperationIn(*step);
      codes.push_back(operation ? static_cast<int64_t>(*operation) : kFunctionStep);
      codes.push_back(NumberOf(OperandsOf(*step).front()));
      codes.push_back(NumberOf(OperandsOf(*step).back()));
      for (const float part : FunctionIn(*step).value_or(Activation()).AsAttribute()) {
        functions.push_back(part);
      }
      needs_axes = needs_axes || step->domain() == kFusedDomain ||
                   (step->Is("Pow") && step->input(1)->constant()->dims_size() != 0);
    }
    return rewriter.Fuse(*steps_.back(), "Formula", inputs_,
                         {{"steps", codes}, {"functions", functions}, {"needs_axes", needs_axes}});
  }

 private:
  bool CanGrow() const { return std::ssize(steps_) < kMostFormulaSteps; }
  bool Has(const ir::Node* node) const { return std::ranges::count(steps_, node) != 0; }

  bool FeedsOnlySteps(const ir::Node& node) const {
    const ir::Value* result = node.output();
    return result != nullptr && !result->is_exposed() && !result->uses().empty() &&
           std::ranges::all_of(result->uses(), [&](const ir::Use& use) { return Has(use.node); });
  }

  // To run such a step later, past other nodes, would keep two buffers alive where it keeps one.
  static bool HoldsTwoValues(const ir::Node& step) {
    return OperationIn(step) && step.input(0) != step.input(1) &&
           step.input(0)->constant() == nullptr && step.input(1)->constant() == nullptr;
  }

  int64_t NumberOf(const ir::Value* value) const {
    if (!Has(value->producer())) return std::ranges::find(inputs_, value) - inputs_.begin();
    return std::ssize(inputs_) + (std::ranges::find(steps_, value->producer()) - steps_.begin());
  }

  std::vector<ir::Node*> steps_;
  std::vector<ir::Value*> inputs_;
};

bool FollowsAStep(const ir::Node& node) {
  return std::ranges::any_of(node.inputs(), [](const ir::Value* input) {
    return input != nullptr && input->producer() != nullptr && IsFormulaStep(*input->producer());
  });
}

}  // namespace

void FuseFormulas(Rewriter& rewriter) {
  for (const ir::Graph* graph : rewriter.graphs()) {
    for (ir::Node* node = graph->last_node(); node != nullptr; node = node->previous()) {
      if (!IsFormulaStep(*node) || !FollowsAStep(*node)) continue;
      const FormulaNodes formula(*node);
      if (formula.Pays(rewriter)) node = &formula.Fuse(rewriter);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
