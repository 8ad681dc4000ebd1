// Finds what could change its type, by the table of operators.
#include "onnxlight/passes/float16/steps.h"

#include <algorithm>
#include <set>

#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::passes::float16 {
namespace {

bool IsFloatTensor(const analysis::Type& type) {
  return type.kind == analysis::Type::kTensor && type.element_type == TensorProto::FLOAT;
}

bool IsContainer(const analysis::Type& type) {
  return type.kind != analysis::Type::kTensor && type.kind != analysis::Type::kUnknown;
}

// Rounded scales would move every value to another level, and a Cast hides the pattern from
// runtimes.
bool Quantizes(const ir::Node& node) {
  const std::string& name = node.op_type();
  return name.find("uantize") != std::string::npos || name.starts_with("QLinear") ||
         name == "QGemm" || name == "QAttention" || name == "MatMulIntegerToFloat";
}

// Whether the operator takes the type of its output from an attribute that we can rewrite.
bool NamesItsType(const ir::Node& node) { return node.Is("Cast") || node.Is("ConstantOfShape"); }

class StepFinder {
 public:
  StepFinder(const analysis::Shapes& types, const EditRules& rules)
      : types_(types), rules_(rules) {}

  // The steps of a subgraph come before those of its node, as values flow.
  void AddGraph(const ir::Graph& graph) {
    for (ir::Node* node : graph.TopologicalOrder()) {
      for (const ir::Graph* inner : node->subgraphs()) AddGraph(*inner);
      const bool is_standard = rules_.functions().IsStandard(*node);
      if (is_standard && node->Is("If")) {
        AddIf(*node);
      } else if (is_standard && (node->Is("Loop") || (node->Is("Scan") && node->opset() >= 9))) {
        AddIteration(*node);
      } else {
        AddNode(*node);
      }
    }
  }

  Steps Finish() { return std::move(steps_); }

 private:
  void Add(Step step) {
    if (step.reads.empty() && step.results.empty()) return;
    for (const Read& read : step.reads) steps_.readers[read.value].push_back(steps_.all.size());
    for (const ir::Value* result : step.results) steps_.makers[result] = steps_.all.size();
    steps_.all.push_back(std::move(step));
  }

  void AddNode(ir::Node& node) {
    const ops::Operator* op = rules_.functions().OperatorOf(node);
    Step step;
    step.node = &node;
    if (op != nullptr && Quantizes(node)) {
      step.cause = Cause::kQuantizes;
    } else if (op == nullptr || !FindHalfForm(*op, step)) {
      step.cause = Cause::kNoForm;
    }
    if (!step.is_half()) ListAllFloats(step);
    Add(std::move(step));
  }

  void ListAllFloats(Step& step) const {
    ir::Node& node = *step.node;
    step.reads.clear();
    step.results.clear();
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (IsFloatTensor(types_[node.input(i)])) step.reads.push_back(InputOf(node, i));
    }
    for (ir::Value* output : node.outputs()) {
      if (IsFloatTensor(types_[output])) step.results.push_back(output);
    }
  }

  // The type constraints that are float at this node, and may be float16.
  std::set<int> ConvertibleConstraints(const ops::Operator& op, const ir::Node& node) const {
    std::set<int> constraints;
    const auto add = [&](const ops::Parameter* parameter, const ir::Value* value) {
      if (parameter == nullptr || !IsFloatTensor(types_[value])) return;
      // Resize's region is a position, which needs its digits.
      if (parameter->name == "roi") return;
      if (op.constraints[parameter->constraint].types.Has(TensorProto::FLOAT16)) {
        constraints.insert(parameter->constraint);
      }
    };
    for (size_t i = 0; i < node.inputs().size(); ++i) add(op.Input(i), node.input(i));
    for (size_t i = 0; i < node.outputs().size(); ++i) add(op.Output(i), node.output(i));
    return constraints;
  }

  // Lists what would change its type. Returns false if the node cannot follow that change.
  bool FindHalfForm(const ops::Operator& op, Step& step) const {
    ir::Node& node = *step.node;
    const std::set<int> constraints = ConvertibleConstraints(op, node);
    if (constraints.empty() || !node.subgraphs().empty() || node.Is("BitCast")) return false;
    // The standard allows it, but onnxruntime fails at the first run.
    if (node.op_type().starts_with("Scatter") && node.String("reduction", "none") != "none") {
      return false;
    }
    std::set<int> set_by_inputs;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (node.input(i) == nullptr) continue;
      const ops::Parameter* parameter = op.Input(i);
      if (parameter == nullptr || !parameter->is_homogeneous) return false;
      if (IsContainer(types_[node.input(i)])) return false;
      if (!constraints.contains(parameter->constraint)) continue;
      set_by_inputs.insert(parameter->constraint);
      step.reads.push_back(InputOf(node, i));
    }
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      ir::Value* output = node.output(i);
      if (output == nullptr) continue;
      const ops::Parameter* parameter = op.Output(i);
      if (parameter == nullptr || IsContainer(types_[output])) return false;
      if (!constraints.contains(parameter->constraint)) {
        if (types_[output].element_type == 0) return false;  // It may follow the inputs.
        continue;
      }
      if (!set_by_inputs.contains(parameter->constraint) && !NamesItsType(node)) return false;
      step.results.push_back(output);
    }
    const bool only_measures = node.Is("Shape") || node.Is("Size");
    step.takes_either = only_measures || node.Is("Cast");
    step.only_moves = only_measures || op.Is(ops::kMovement) || NamesItsType(node) ||
                      node.Is("CastLike") || node.Is("Where");
    return true;
  }

  static Read InputOf(ir::Node& node, size_t index) {
    return {node.input(index), &node, nullptr, index};
  }

  // Adds a value that passes through control flow, if it is a float tensor at all its ends.
  void AddPassage(ir::Node& node, std::vector<Read> reads, std::vector<ir::Value*> results) {
    std::erase(results, nullptr);
    std::vector<const ir::Value*> ends(results.begin(), results.end());
    for (const Read& read : reads) ends.push_back(read.value);
    const auto is_float = [&](const ir::Value* value) { return IsFloatTensor(types_[value]); };
    const auto keeps_its_type = [&](const ir::Value* value) {
      return value->is_input() &&
             (value->is_pinned() || value->initializer() != nullptr || rules_.IsKnownByName(value));
    };
    if (!std::ranges::all_of(ends, is_float)) return;
    Step step;
    step.node = &node;
    step.only_moves = true;
    if (std::ranges::any_of(results, keeps_its_type)) step.cause = Cause::kNoForm;
    step.reads = std::move(reads);
    step.results = std::move(results);
    Add(std::move(step));
  }

  void AddIf(ir::Node& node) {
    std::vector<std::vector<Read>> reads(node.outputs().size());
    for (ir::Graph* branch : node.subgraphs()) {
      const std::vector<ir::Value*> outputs = branch->outputs();
      if (outputs.size() != reads.size()) return;
      for (size_t i = 0; i < reads.size(); ++i)
        reads[i].push_back({outputs[i], nullptr, branch, i});
    }
    for (size_t i = 0; i < reads.size(); ++i) AddPassage(node, reads[i], {node.output(i)});
  }

  // Both have states, which go in and out. A Loop has a count and a condition before those, and a
  // Scan has the scanned inputs behind them. The other outputs are stacked.
  void AddIteration(ir::Node& node) {
    ir::Graph* body = node.subgraph("body");
    if (body == nullptr || body->inputs().size() != node.inputs().size()) return;
    const std::vector<ir::Value*> outputs = body->outputs();
    const bool is_loop = node.Is("Loop");
    const size_t first_input = is_loop ? 2 : 0;
    const size_t first_output = is_loop ? 1 : 0;
    const int64_t state_count =
        std::ssize(node.inputs()) - (is_loop ? 2 : node.Int("num_scan_inputs", 0));
    if (state_count < 0 || state_count > std::ssize(node.inputs())) return;
    const auto states = static_cast<size_t>(state_count);
    if (outputs.size() < first_output + states) return;

    for (size_t in = first_input + states; in < node.inputs().size(); ++in) {
      AddPassage(node, {InputOf(node, in)}, {body->inputs()[in]});
    }
    for (size_t i = 0; first_output + i < outputs.size(); ++i) {
      std::vector<Read> reads = {{outputs[first_output + i], nullptr, body, first_output + i}};
      std::vector<ir::Value*> results = {node.output(i)};
      if (i < states) {
        reads.push_back(InputOf(node, first_input + i));
        results.push_back(body->inputs()[first_input + i]);
      }
      AddPassage(node, std::move(reads), std::move(results));
    }
  }

  const analysis::Shapes& types_;
  const EditRules& rules_;
  Steps steps_;
};

// Float16 steps that hand values to each other, with nothing in float between them.
std::vector<size_t> IslandAround(const Steps& steps, size_t first, std::vector<bool>& is_seen) {
  std::vector<size_t> island;
  const auto add = [&](size_t index) {
    if (is_seen[index] || !steps.all[index].is_half()) return;
    is_seen[index] = true;
    island.push_back(index);
  };
  add(first);
  for (size_t i = 0; i < island.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Step& step = steps.all[island[i]];
    for (const Read& read : step.reads) {
      const auto maker = steps.makers.find(read.value);
      if (maker != steps.makers.end()) add(maker->second);
    }
    for (const ir::Value* result : step.results) {
      const auto readers = steps.readers.find(result);
      if (readers != steps.readers.end()) std::ranges::for_each(readers->second, add);
    }
  }
  return island;
}

// An island pays for its casts if it halves weights, or if it computes at the model's inputs or
// outputs. One between two float steps would only round their values.
bool IsWorthItsCasts(const Steps& steps, const std::vector<size_t>& island) {
  bool computes = false;
  bool is_at_an_end = false;
  for (const size_t index : island) {
    const Step& step = steps.all[index];
    computes = computes || !step.only_moves;
    for (const Read& read : step.reads) {
      if (IsWeight(*read.value) && !step.takes_either) return true;
      const bool is_model_input = read.value->is_input() && read.value->graph().owner() == nullptr;
      is_at_an_end = is_at_an_end || is_model_input;
    }
    for (const ir::Value* result : step.results) {
      is_at_an_end = is_at_an_end || (result->is_output() && result->graph().owner() == nullptr);
    }
  }
  return computes && is_at_an_end;
}

}  // namespace

const TensorProto* FloatConstant(const ir::Value& value) {
  const TensorProto* tensor = value.producer() == nullptr ? value.constant() : nullptr;
  return tensor != nullptr && tensor->data_type() == TensorProto::FLOAT ? tensor : nullptr;
}

bool IsWeight(const ir::Value& value) {
  constexpr uint64_t kLongestList = 64;
  const TensorProto* tensor = FloatConstant(value);
  if (tensor == nullptr) return false;
  const auto long_axes =
      std::ranges::count_if(tensor->dims(), [](int64_t size) { return size > 1; });
  return long_axes > 1 || tensors::TensorView(*tensor).ElementCount() > kLongestList;
}

Steps FindSteps(ir::Model& model, const analysis::Shapes& types, const EditRules& rules) {
  StepFinder finder(types, rules);
  finder.AddGraph(model.graph());
  return finder.Finish();
}

void KeepIslands(Steps& steps) {
  std::vector<bool> is_seen(steps.all.size());
  for (size_t first = 0; first < steps.all.size(); ++first) {
    const std::vector<size_t> island = IslandAround(steps, first, is_seen);
    if (IsWorthItsCasts(steps, island)) continue;
    for (const size_t index : island) steps.all[index].cause = Cause::kNotWorthCasts;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::float16
