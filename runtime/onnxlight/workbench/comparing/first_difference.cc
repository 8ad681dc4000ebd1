// A value that is asked for must exist, so asking can undo the fusion that is at fault. The search
// therefore has two steps. It first asks only for values that the untouched run had too. Then it
// opens up the one fused node behind the first of those that differs.
#include "onnxlight/workbench/comparing/first_difference.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

// Each split costs two more runs of each model.
constexpr int kMostSplits = 32;

class DifferenceSearch {
 public:
  DifferenceSearch(Subject& subject, const Expectation& expectation,
                   const ComparisonOptions& options, std::vector<std::string>& notes)
      : subject_(subject), expectation_(expectation), options_(options), notes_(notes) {}

  ComparedValue Run() {
    const ComparedValue visible = FirstVisible();
    if (!cure_.empty()) {
      notes_.push_back(wire::Concat(
          {"the difference goes away when ", utils::Quoted(cure_), " is asked for, so look at how ",
           subject_.table().DescribeProducer(cure_), " is joined with the nodes that read it"}));
    }
    return LookBehind(visible);
  }

 private:
  bool IsVisible(const std::string& name) const {
    if (expectation_.outputs.contains(name)) return true;
    return expectation_.has(name) && !subject_.IsHidden(name) && !expectation_.is_hidden(name);
  }

  // The outputs of the marked nodes that can be compared, in order.
  ValueNames ValuesOf(const std::vector<bool>& is_marked, bool visible) const {
    ValueNames names;
    for (size_t position = 0; position < is_marked.size(); ++position) {
      if (!is_marked[position]) continue;
      for (const std::string& name : subject_.table().nodes()[position]->output()) {
        if (name.empty() || IsVisible(name) != visible) continue;
        if (visible || expectation_.has(name)) names.push_back(name);
      }
    }
    return names;
  }

  ComparedValue Compare(const std::string& name, const NamedValues& got,
                        const NamedValues& expected) const {
    return {name, subject_.table().DescribeProducer(name),
            MeasureGap(got.at(name), expected.at(name), options_.closeness)};
  }

  // What one run of each side shows.
  struct Probe {
    std::optional<ComparedValue> first;
    bool outputs_differ = false;
  };

  Probe RunProbe(const ValueNames& names) const {
    NamedValues expected = expectation_.outputs;
    ValueNames inner = names;
    std::erase_if(inner, [&](const std::string& name) { return expected.contains(name); });
    expected.merge(expectation_.get(inner));
    const NamedValues got = subject_.RunFor(inner);
    for (const std::string& name : names) {
      ComparedValue value = Compare(name, got, expected);
      if (value.gap.differs()) return {std::move(value), true};
    }
    const auto differs = [&](const auto& output) {
      return Compare(output.first, got, expected).gap.differs();
    };
    return {std::nullopt, std::ranges::any_of(expectation_.outputs, differs)};
  }

  // A run whose outputs have become right proves nothing, so its values are asked for in halves.
  std::optional<ComparedValue> FirstAmong(const ValueNames& names) {
    Probe probe = RunProbe(names);
    if (probe.outputs_differ) return std::move(probe.first);
    if (names.size() == 1 && cure_.empty()) cure_ = names[0];
    if (names.size() == 1 || ++splits_ > kMostSplits) return std::nullopt;
    const auto middle = names.begin() + std::ssize(names) / 2;
    if (std::optional<ComparedValue> found = FirstAmong({names.begin(), middle})) return found;
    return FirstAmong({middle, names.end()});
  }

  ComparedValue FirstVisible() {
    const ValueTable& table = subject_.table();
    ValueNames outputs;
    for (const auto& [name, value] : expectation_.outputs) outputs.push_back(name);
    const std::string earliest = *std::ranges::min_element(
        outputs, std::less(), [&](const std::string& name) { return table.PositionOf(name); });
    ValueNames names = ValuesOf(table.NodesBehind(outputs, [](const auto&) { return true; }), true);
    std::erase_if(names, [&](const std::string& name) {
      return table.PositionOf(name) >= table.PositionOf(earliest);
    });
    for (const ValueNames& batch : subject_.Batches(names, options_.max_held_bytes)) {
      if (std::optional<ComparedValue> found = FirstAmong(batch)) return std::move(*found);
    }
    return Compare(earliest, subject_.outputs(), expectation_.outputs);
  }

  // Compares the hidden values between `visible` and the visible ones before it, which agree.
  ComparedValue LookBehind(const ComparedValue& visible) {
    const auto is_hidden = [&](const std::string& name) { return !IsVisible(name); };
    const ValueNames hidden =
        ValuesOf(subject_.table().NodesBehind({visible.name}, is_hidden), false);
    bool still_differs = hidden.empty();
    for (ValueNames batch : subject_.Batches(hidden, options_.max_held_bytes)) {
      batch.push_back(visible.name);
      std::optional<ComparedValue> found = RunProbe(batch).first;
      if (found && found->name != visible.name) return std::move(*found);
      still_differs = still_differs || found.has_value();
    }
    if (const std::string fusion = subject_.FusionOf(visible.name); !fusion.empty()) {
      notes_.push_back(still_differs ? "that node runs inside a fused one: " + fusion
                                     : "the nodes agree when they run one by one, so the "
                                       "difference comes from their fusion: " +
                                           fusion);
    }
    return visible;
  }

  Subject& subject_;
  const Expectation& expectation_;
  const ComparisonOptions& options_;
  std::vector<std::string>& notes_;
  std::string cure_;  // The first value that makes the outputs right by being asked for.
  int splits_ = 0;
};

}  // namespace

void FindFirstDifference(Subject& subject, const Expectation& expectation,
                         const ComparisonOptions& options, Comparison& result) {
  result.first = DifferenceSearch(subject, expectation, options, result.notes).Run();
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
