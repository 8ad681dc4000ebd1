// If, Loop, Scan and SequenceMap.
#include <algorithm>

#include "onnxlight/analysis/shapes/engine/engine.h"
#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

using Types = std::vector<Type>;

// Types that have not settled after so many passes over a body lose their shapes.
constexpr int kMostPasses = 4;
// Enough for a loop over the axes of a tensor, which is how exporters write some views.
constexpr int64_t kMostUnrolledIterations = 8;

void If(RuleContext& c) {
  const Size condition = c.options().follows_values ? c.Scalar(0) : Size();
  const auto infer = [&](std::string_view name, bool is_dead) {
    Types outputs = is_dead ? Iteration::InferDeadBranch(c, name) : c.InferSubgraph(name, {});
    const Wording message = {name, " has ", outputs.size(), " outputs, and the node ",
                             c.output_count()};
    c.Require(outputs.size() >= c.output_count(), message);
    c.RequireStrictly(outputs.size() == c.output_count(), message);
    return outputs;
  };
  const bool is_true = condition.is_number() && condition != 0;
  const Types then_outputs = infer("then_branch", condition == 0);
  const Types else_outputs = infer("else_branch", is_true);
  for (size_t i = 0; i < c.output_count(); ++i) {
    const Type& a = then_outputs[i];
    const Type& b = else_outputs[i];
    if (TypesConflict(a, b)) {
      c.RequireStrictly(
          false, {"the branches give ", a.ToString(), " and ", b.ToString(), " for output ", i});
    }
    c.RequireStrictly(c.opset() >= 11 || !ShapesConflict(a, b),
                      {"before opset 11 both branches must give one shape for output ", i});
    if (condition.is_number()) {
      c.Output(i) = is_true ? a : b;
    } else if (!TypesConflict(a, b)) {
      c.Output(i) = Join(a, b);
    }
  }
}

// What holds for a state before and after an iteration. A body may give an optional's content back.
Type JoinState(RuleContext& c, const Type& before, const Type& after) {
  if (before.kind == Type::kOptional && after.kind != Type::kOptional) {
    return Type::Optional(JoinState(c, before.Item(), after));
  }
  if (TypesConflict(before, after)) {
    c.Fail({"its body turns a state of ", before.ToString(), " into ", after.ToString()});
  }
  return Join(before, after);
}

struct Settled {
  Types states;   // Before or after any iteration.
  Types outputs;  // Of the body, in any iteration.
};

// Infers a body until its states, which are its first outputs, hold for every iteration. Its inputs
// are `front`, the states, and `back`.
Settled Settle(RuleContext& c, const Iteration& iteration, const Types& front, Types states,
               const Types& back) {
  for (int pass = 1;; ++pass) {
    const bool is_last = pass == kMostPasses || !iteration.may_repeat();
    for (size_t i = 0; is_last && i < states.size(); ++i) states[i] = states[i].WithoutShapes();
    Types inputs = front;
    inputs.insert(inputs.end(), states.begin(), states.end());
    inputs.insert(inputs.end(), back.begin(), back.end());
    Types outputs = iteration.Infer(std::move(inputs));
    c.Require(outputs.size() >= states.size(),
              {"its body has ", outputs.size(), " outputs for ", states.size(), " states"});
    Types joined;
    for (size_t i = 0; i < states.size(); ++i)
      joined.push_back(JoinState(c, states[i], outputs[i]));
    if (is_last || joined == states) return {std::move(joined), std::move(outputs)};
    states = std::move(joined);
  }
}

void RequireOutputs(RuleContext& c, size_t given, size_t needed) {
  const Wording message = {"its body has ", given, " outputs; expected ", needed};
  c.Require(given >= needed, message);
  c.RequireStrictly(given == needed, message);
}

Type Stacked(RuleContext& c, const Type& entry, int64_t axis, const Size& count) {
  c.Require(entry.kind == Type::kTensor || entry.kind == Type::kUnknown,
            {"only tensors can be stacked"});
  Type stack = Type::Tensor(entry.element_type);
  // With no iteration, a runtime takes the shape from the body's declaration.
  if (!entry.shape || (c.options().covers_empty_tensors && count.least() < 1)) return stack;
  stack.shape = entry.shape;
  const size_t position = c.Axis(axis, entry.shape->size() + 1);
  stack.shape->insert(stack.shape->begin() + static_cast<ptrdiff_t>(position), count);
  return stack;
}

// Runtimes give the counter and the condition the shape [1] if the body declares a rank.
Type LoopScalar(const ir::Graph* body, size_t input, int32_t element_type) {
  const bool is_declared = body != nullptr && input < body->inputs().size();
  const std::optional<ir::Shape> declared =
      is_declared ? body->inputs()[input]->shape() : std::nullopt;
  return Type::Tensor(element_type, declared && !declared->empty() ? Sizes{1} : Sizes());
}

bool IsTrue(const Type& condition) {
  return condition.integers() != nullptr && *condition.integers() == Sizes{1};
}

// The states after a short loop, each iteration inferred by itself, since shapes that change in
// every one have nothing in common. Empty if the loop is long or may end early.
Types Unrolled(RuleContext& c, const Iteration& iteration, Type counter, Types states) {
  const Size trips = c.Scalar(0);
  const bool is_short = trips.is_number() && trips.number() <= kMostUnrolledIterations;
  if (!is_short || !iteration.is_outermost() || !iteration.may_repeat()) return {};
  // The body may give an optional's content back, and still expects an optional.
  const auto is_optional = [](const Type& state) { return state.kind == Type::kOptional; };
  if (std::any_of(states.begin(), states.end(), is_optional)) return {};
  for (int64_t trip = 0; trip < trips.number(); ++trip) {
    if (!IsTrue(states[0])) return {};
    counter.elements = std::make_shared<Sizes>(1, trip);
    Types inputs = states;
    inputs.insert(inputs.begin(), counter);
    Types outputs = iteration.Infer(std::move(inputs));
    if (outputs.size() < states.size()) return {};
    std::move(outputs.begin(), outputs.begin() + std::ssize(states), states.begin());
  }
  return states;
}

// Finds the sizes that each iteration adds the same to, as the length of a list that it appends to.
void Extrapolate(const Type& first, const Type& growth, const Size& trips, Type& last) {
  if (!last.length.is_known()) last.length = first.length + growth.length * trips;
  for (int axis = 0; first.rank() == last.rank() && axis < last.rank(); ++axis) {
    Size& size = (*last.shape)[axis];
    if (!size.is_known()) size = first.size(axis) + growth.size(axis) * trips;
  }
}

void Loop(RuleContext& c) {
  const Iteration iteration(c);
  const bool follows_values = c.options().follows_values;
  const Type counter = LoopScalar(iteration.body(), 0, tensors::kInt64);
  Types states = {c.Input(1)};
  if (!c.HasInput(1)) {
    states[0] = LoopScalar(iteration.body(), 1, tensors::kBool);
    states[0].elements = std::make_shared<Sizes>(1, 1);
  }
  for (size_t i = 2; i < c.input_count(); ++i) {
    states.push_back(follows_values ? c.Input(i) : c.Input(i).WithoutShapes());
    // Its type is known even if the body has a fault.
    c.Output(i - 2) = c.Input(i).WithoutShapes();
  }
  // This comes first, so that the body is left with what holds for all iterations.
  const Types unrolled = follows_values ? Unrolled(c, iteration, counter, states) : Types();
  const bool starts = IsTrue(states[0]);
  for (Type& state : states) state.elements = nullptr;
  // The body runs only while the condition is true.
  if (FollowedCount(states[0]) == 1) states[0].elements = std::make_shared<Sizes>(1, 1);
  const Settled settled = Settle(c, iteration, {counter}, states, {});
  RequireOutputs(c, settled.outputs.size(), c.output_count() + 1);

  const bool is_counted = follows_values && starts && IsTrue(settled.outputs[0]);
  const Size trips = is_counted ? Max(c.Scalar(0), 0) : Size();
  for (size_t state = 1; state <= c.output_count(); ++state) {
    const Type& last = settled.outputs[state];
    Type& output = c.Output(state - 1);
    if (state >= states.size()) {
      output = Stacked(c, last, 0, trips);
    } else if (!unrolled.empty() && unrolled[state].kind != Type::kUnknown) {
      output = unrolled[state];
    } else {
      const Type& any = settled.states[state];
      output = any.kind == Type::kOptional && last.kind != any.kind ? any.Item() : any;
      if (trips.least() > 0 && last.kind != Type::kUnknown) output = last;
      if (is_counted) Extrapolate(states[state], iteration.Growth(state + 1, state), trips, output);
    }
  }
}

// Takes an axis out of a tensor, and merges its size into `size`.
Type WithoutAxis(RuleContext& c, const Type& whole, int64_t axis, Size& size) {
  c.Require(whole.kind == Type::kTensor || whole.kind == Type::kUnknown, {"it takes only tensors"});
  Type entry = Type::Tensor(whole.element_type, whole.shape);
  if (!entry.shape) return entry;
  const auto position = entry.shape->begin() + static_cast<ptrdiff_t>(c.Axis(axis, whole.rank()));
  size = c.Merge(size, *position, "the length of the scan");
  entry.shape->erase(position);
  return entry;
}

void Scan(RuleContext& c) {
  // Opset 8 has the lengths as its first input, and a batch as the first axis of all the others.
  const bool has_batch = c.opset() < 9;
  Size batch;
  Types states;
  for (size_t i = has_batch ? 1 : 0; i < c.input_count(); ++i) {
    states.push_back(has_batch ? WithoutAxis(c, c.Input(i), 0, batch) : c.Input(i));
    states.back().elements = nullptr;
  }
  const int64_t scanned = c.Int("num_scan_inputs");
  c.Require(scanned >= 0 && scanned <= std::ssize(states),
            {"num_scan_inputs is ", scanned, ", and there are ", states.size(), " inputs"});
  Types entries(states.end() - scanned, states.end());
  states.resize(states.size() - entries.size());
  c.RequireStrictly(states.size() <= c.output_count(), {"each state needs an output"});

  const size_t stacks = c.output_count() - std::min(states.size(), c.output_count());
  const Integers input_axes = c.Ints("scan_input_axes", Integers(entries.size()));
  const Integers output_axes = c.Ints("scan_output_axes", Integers(stacks));
  c.Require(input_axes.size() == entries.size() && output_axes.size() >= stacks,
            {"scan_input_axes or scan_output_axes has the wrong length"});
  c.RequireStrictly(output_axes.size() == stacks, {"scan_output_axes is too long"});
  Size length;
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[i] = WithoutAxis(c, entries[i], input_axes[i], length);
  }

  const Settled settled = Settle(c, Iteration(c), {}, states, entries);
  RequireOutputs(c, settled.outputs.size(), c.output_count());
  for (size_t i = 0; i < c.output_count(); ++i) {
    const bool is_state = i < states.size();
    c.RequireStrictly(!is_state || !ShapesConflict(states[i], settled.outputs[i]),
                      {"its body changes the shape of state ", i});
    c.Output(i) = is_state ? settled.states[i]
                           : Stacked(c, settled.outputs[i], output_axes[i - states.size()], length);
    if (has_batch) c.Output(i) = Stacked(c, c.Output(i), 0, batch);
  }
}

void SequenceMap(RuleContext& c) {
  c.Require(c.Input(0).kind == Type::kSequence || c.Input(0).kind == Type::kUnknown,
            {"the first input must be a sequence"});
  Types inputs;
  for (size_t i = 0; i < c.input_count(); ++i) {
    inputs.push_back(c.Input(i).kind == Type::kSequence ? c.Input(i).Item() : c.Input(i));
  }
  const Types outputs = Iteration(c).Infer(std::move(inputs));
  RequireOutputs(c, outputs.size(), c.output_count());
  for (size_t i = 0; i < c.output_count(); ++i) {
    c.Output(i) = Type::Sequence(outputs[i]);
    c.Output(i).length = c.Input(0).length;
  }
}

}  // namespace

void AddControlFlowRules(RuleSet rules) {
  rules.Add("If", If);
  rules.Add("Loop", Loop);
  rules.Add("Scan", Scan);
  rules.Add("SequenceMap", SequenceMap);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
