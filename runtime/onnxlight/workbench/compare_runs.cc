#include "onnxlight/workbench/compare_runs.h"

#include <algorithm>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/workbench/comparing/first_difference.h"
#include "onnxlight/workbench/fit_value.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using PortPairs = std::vector<std::pair<const Port*, const Port*>>;

// With one token, attention has nothing to weigh, and many faults would not show.
constexpr int64_t kOpenSize = 8;

// By name, and those that are left over by position, if each side has as many. Null stands for a
// port that has no partner.
PortPairs PairPorts(const std::vector<Port>& first, const std::vector<Port>& second) {
  std::map<std::string_view, const Port*> by_name;
  for (const Port& port : second) by_name.emplace(port.name, &port);
  std::set<std::string_view> seen;
  PortPairs pairs;
  std::vector<size_t> unpaired;
  for (const Port& port : first) {
    if (!seen.insert(port.name).second) continue;
    const auto partner = by_name.find(port.name);
    if (partner == by_name.end() && !port.has_default) unpaired.push_back(pairs.size());
    pairs.emplace_back(&port, partner != by_name.end() ? partner->second : nullptr);
  }
  std::vector<const Port*> left_over;
  for (const Port& port : second) {
    if (!port.has_default && seen.insert(port.name).second) left_over.push_back(&port);
  }
  for (size_t index = 0; index < left_over.size(); ++index) {
    if (left_over.size() == unpaired.size()) {
      pairs[unpaired[index]].second = left_over[index];
    } else {
      pairs.emplace_back(nullptr, left_over[index]);
    }
  }
  return pairs;
}

// The inputs must suit both models, and the second may have fixed what the first leaves open.
InputChoice WithSizesOfSecond(InputChoice choice, const PortPairs& inputs) {
  for (const auto& [first, second] : inputs) {
    if (first == nullptr || second == nullptr || first->has_default) continue;
    if (first->type == nullptr || second->type == nullptr) continue;
    if (choice.values.contains(first->name) || choice.sizes.shapes.contains(first->name)) continue;
    const TensorShapeProto& open = first->type->tensor_type().shape();
    const TensorShapeProto& fixed = second->type->tensor_type().shape();
    if (fixed.dim_size() == 0 || (open.dim_size() != fixed.dim_size() && open.dim_size() != 0)) {
      continue;
    }
    std::vector<int64_t>& shape = choice.sizes.shapes[first->name];
    for (int axis = 0; axis < fixed.dim_size(); ++axis) {
      const bool is_open = open.dim_size() == 0 || open.dim(axis).dim_value() <= 0;
      shape.push_back(is_open && fixed.dim(axis).has_dim_value() ? fixed.dim(axis).dim_value()
                                                                 : -1);
    }
  }
  return choice;
}

NamedValues InputsOfSecond(const NamedValues& inputs, const PortPairs& pairs) {
  NamedValues values;
  for (const auto& [first, second] : pairs) {
    if (first == nullptr || second == nullptr || !inputs.contains(first->name)) continue;
    values[second->name] = FitToType(inputs.at(first->name), second->type);
  }
  return values;
}

void NoteMadeUpInputs(const InputChoice& choice, Comparison& result) {
  constexpr size_t kMostShown = 4;
  std::vector<std::string> made_up;
  for (const auto& [name, value] : result.inputs) {
    if (choice.values.contains(name)) continue;
    made_up.push_back(utils::Quoted(name) + " " + value.Describe());
  }
  if (made_up.empty()) return;
  result.notes.push_back("made-up inputs: " + analysis::ListText(made_up, kMostShown));
}

// Values that were saved from other inputs differ through no fault of a node.
void RefuseMadeUpInputs(const InputChoice& choice, const NamedValues& inputs) {
  std::vector<std::string> made_up;
  for (const auto& [name, value] : inputs) {
    if (!choice.values.contains(name)) made_up.push_back(name);
  }
  if (made_up.empty()) return;
  wire::Fail(wire::kBadInput, {"the saved values lack ", analysis::NameListText(std::move(made_up)),
                               ", and made-up inputs lead to other results; give real inputs"});
}

const TensorProto* InitializerOf(const ModelProto& model, const std::string& name) {
  for (const TensorProto& tensor : model.graph().initializer()) {
    if (tensor.name() == name) return &tensor;
  }
  return nullptr;
}

// The commonest causes: other weights, and random numbers.
void NoteCauses(const ModelProto& expected, const Subject& subject, const Closeness& closeness,
                Comparison& result) {
  const NodeProto* node = result.first ? subject.table().ProducerOf(result.first->name) : nullptr;
  if (node == nullptr) return;
  if (node->op_type().starts_with("Random") || node->op_type() == "Multinomial" ||
      node->op_type() == "Bernoulli") {
    result.notes.emplace_back("that node draws random numbers, so no two runs need agree");
  }
  for (const std::string& name : node->input()) {
    const TensorProto* ours = InitializerOf(subject.model(), name);
    const TensorProto* theirs = InitializerOf(expected, name);
    if (ours == nullptr || theirs == nullptr) continue;
    const ValueGap gap = MeasureGap(FromProto(*ours), FromProto(*theirs), closeness);
    if (!gap.differs()) continue;
    result.notes.push_back("its initializer " + utils::Quoted(name) +
                           " differs too: " + gap.message);
  }
}

// Adds each pair of outputs to the result. Returns what was expected of those that differ in
// content, by the subject's names.
NamedValues CompareOutputs(const Subject& reference, const Subject& subject, const PortPairs& pairs,
                           const Closeness& closeness, Comparison& result) {
  NamedValues differing;
  for (const auto& [first, second] : pairs) {
    const Subject& owner = second != nullptr ? subject : reference;
    ComparedValue& output = result.outputs.emplace_back();
    output.name = second != nullptr ? second->name : first->name;
    output.node = owner.table().DescribeProducer(output.name);
    if (first == nullptr || second == nullptr) {
      output.gap.message = first == nullptr ? "only the second model has this output"
                                            : "only the first model has this output";
      continue;
    }
    const Value& got = subject.outputs().at(second->name);
    const Value& expected = reference.outputs().at(first->name);
    output.gap = MeasureGap(got, expected, closeness);
    if (output.gap.differs()) {
      differing[output.name] = expected;
    } else if (got.is_tensor() && got.element_type() != expected.element_type()) {
      output.gap.message = "expected " + expected.Describe() + ", got " + got.Describe() +
                           ", though the values agree";
    }
  }
  return differing;
}

// Says which model an error is about, and keeps its type.
template <class Work>
void InModel(const char* which, const Work& work) {
  try {
    work();
  } catch (const RunCancelled&) {
    throw;
  } catch (const MemoryLimitError&) {
    throw;
  } catch (const std::runtime_error& error) {
    wire::Fail(wire::BlameOf(error), {which, error.what()});
  }
}

}  // namespace

bool Comparison::agrees() const {
  return std::ranges::none_of(outputs,
                              [](const ComparedValue& each) { return each.gap.differs(); });
}

std::string Comparison::ToString() const {
  constexpr size_t kMostShown = 8;
  std::string text;
  size_t differing = 0;
  double largest = 0;
  for (const ComparedValue& output : outputs) {
    largest = std::max(largest, output.gap.largest);
    if (!output.gap.differs() || ++differing > kMostShown) continue;
    text += utils::Quoted(output.name) + ": " + output.gap.message + "\n";
  }
  if (differing > kMostShown) text += wire::Concat({"and ", differing - kMostShown, " more\n"});
  if (first) {
    text += wire::Concat({"first difference: ", first->node, ", in its output ",
                          utils::Quoted(first->name), ": ", first->gap.message, "\n"});
  }
  for (const std::string& note : notes) text += "note: " + note + "\n";
  const std::string total = analysis::CountText(outputs.size(), "output");
  if (differing != 0)
    return wire::Concat({text, "differences in ", differing, " of ", total, "\n"});
  return wire::Concat({text, "no differences in ", total, "; the largest gap is ",
                       analysis::NumberText(largest), "\n"});
}

Comparison CompareModels(const ModelProto& expected, const ModelProto& model,
                         const InputChoice& inputs, RuntimeContext& rt,
                         const ComparisonOptions& options) {
  onnx_kernels::RegisterKernelFunctions();
  Subject reference(expected, options.expected_backends, rt);
  Subject subject(model, options.backends, rt);
  // These two are never prepared. They only know the ports.
  const RuntimeSession first(expected);
  const RuntimeSession second(model);
  const PortPairs input_pairs = PairPorts(first.inputs(), second.inputs());
  const bool is_one_model = &expected == &model;

  InputChoice choice = WithSizesOfSecond(inputs, input_pairs);
  NamedValues only_for_second;  // Such as weights that have become inputs.
  for (const Port& port : second.inputs()) {
    if (!first.FindInput(port.name)) only_for_second.insert(choice.values.extract(port.name));
  }

  Comparison result;
  InModel(is_one_model ? "" : "the first model: ", [&] {
    const RuntimeSession session = reference.Open();
    result.inputs = WithMadeUpInputs(
        session, choice, rt, [&](const NamedValues& all) { reference.RunAsItIs(session, all); },
        kOpenSize);
  });
  InModel(is_one_model ? "with the backend: " : "the second model: ", [&] {
    NamedValues all = only_for_second;
    all.merge(InputsOfSecond(result.inputs, input_pairs));
    subject.RunAsItIs(subject.Open(), all);
  });
  result.inputs.merge(only_for_second);

  Expectation expectation;
  expectation.outputs = CompareOutputs(
      reference, subject, PairPorts(first.outputs(), second.outputs()), options.closeness, result);
  if (options.find_first && !expectation.outputs.empty()) {
    expectation.has = [&](const std::string& name) { return reference.table().Has(name); };
    expectation.is_hidden = [&](const std::string& name) { return reference.IsHidden(name); };
    expectation.get = [&](const ValueNames& names) { return reference.RunFor(names); };
    FindFirstDifference(subject, expectation, options, result);
    NoteCauses(expected, subject, options.closeness, result);
  }
  result.notes.insert(result.notes.end(), subject.warnings().begin(), subject.warnings().end());
  NoteMadeUpInputs(inputs, result);
  return result;
}

Comparison CompareWithPlainKernels(const ModelProto& model, const InputChoice& inputs,
                                   RuntimeContext& rt, const ComparisonOptions& options) {
  if (options.backends.empty()) {
    wire::Fail(wire::kBadInput, {"without the CPU backend there is nothing to compare one model "
                                 "with; name a second model, or saved values"});
  }
  ComparisonOptions against_plain = options;
  against_plain.expected_backends.clear();
  return CompareModels(model, model, inputs, rt, against_plain);
}

Comparison CompareWithValues(const NamedValues& expected, const ModelProto& model,
                             const InputChoice& inputs, RuntimeContext& rt,
                             const ComparisonOptions& options) {
  onnx_kernels::RegisterKernelFunctions();
  Subject subject(model, options.backends, rt);
  const ValueTable& table = subject.table();
  InputChoice choice = inputs;
  ValueNames names;
  Comparison result;
  {
    const RuntimeSession session = subject.Open();
    for (const auto& [name, value] : expected) {
      table.Require(name);
      // People save the inputs along with the results.
      if (const std::optional<size_t> input = session.FindInput(name)) {
        choice.values.emplace(name, FitToType(value, session.inputs()[*input].type));
      } else {
        names.push_back(name);
      }
    }
    if (names.empty()) wire::Fail(wire::kBadInput, {"there is no saved value to compare with"});
    result.inputs = WithMadeUpInputs(
        session, choice, rt, [&](const NamedValues& all) { subject.RunAsItIs(session, all); },
        kOpenSize);
  }
  const auto position_of = [&](const std::string& name) { return table.PositionOf(name); };
  std::ranges::stable_sort(names, std::less(), position_of);

  Expectation expectation;
  for (const ValueNames& batch : subject.Batches(names, options.max_held_bytes)) {
    const NamedValues inner = subject.RunFor(batch);
    for (const std::string& name : batch) {
      // An output is judged by the run that no question about inner values has changed.
      const bool is_output = subject.outputs().contains(name);
      const Value& got = is_output ? subject.outputs().at(name) : inner.at(name);
      result.outputs.push_back({name, table.DescribeProducer(name),
                                MeasureGap(got, expected.at(name), options.closeness)});
      if (is_output && result.outputs.back().gap.differs()) {
        expectation.outputs[name] = expected.at(name);
      }
    }
  }
  const auto earliest =
      std::ranges::find_if(result.outputs, [](const auto& each) { return each.gap.differs(); });
  if (earliest != result.outputs.end()) RefuseMadeUpInputs(choice, result.inputs);
  if (options.find_first && earliest != result.outputs.end()) {
    result.first = *earliest;
    // Asking for all inner values at once may have undone a fusion before that output.
    if (expectation.outputs.contains(earliest->name)) {
      expectation.has = [&](const std::string& name) { return expected.contains(name); };
      expectation.is_hidden = [](const std::string&) { return false; };
      expectation.get = [&](const ValueNames&) { return expected; };
      FindFirstDifference(subject, expectation, options, result);
    }
    NoteCauses(ModelProto(), subject, options.closeness, result);
  }
  result.notes.insert(result.notes.end(), subject.warnings().begin(), subject.warnings().end());
  NoteMadeUpInputs(choice, result);
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
