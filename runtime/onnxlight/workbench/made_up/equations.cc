// Solves equations of sizes by trying numbers, since their formulas have floors and minima.
#include <algorithm>
#include <bit>
#include <set>

#include "onnxlight/workbench/made_up/demands.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using analysis::SymbolValues;
using AxisGroup = std::vector<const OpenAxis*>;

constexpr int64_t kLargestTried = 4096;  // Whisper's 3000 frames are the most that is common.
constexpr int kRounds = 3;               // A change may break an equation that held before it.

bool Holds(const SizeEquation& equation, const SymbolValues& sizes) {
  const std::optional<int64_t> left = equation.left.Evaluate(sizes);
  return left && *left > 0 && left == equation.right.Evaluate(sizes);
}

// The axes to change together, in the order in which to try them.
std::vector<AxisGroup> FreeGroups(const SizeEquation& equation, const OpenAxes& open,
                                  const std::set<std::string>& settled) {
  std::vector<std::string> symbols = equation.left.Symbols();
  for (std::string& symbol : equation.right.Symbols()) symbols.push_back(std::move(symbol));
  AxisGroup axes;
  for (const OpenAxis& axis : open.axes) {
    if (!settled.contains(axis.symbol) && std::ranges::count(symbols, axis.symbol) != 0) {
      axes.push_back(&axis);
    }
  }
  std::ranges::reverse(axes);  // Later inputs follow earlier ones.
  std::ranges::stable_sort(axes, std::less(), &OpenAxis::role);
  AxisGroup sides = axes;  // An image stays square if it can.
  std::erase_if(sides, [](const OpenAxis* axis) {
    return axis->role != AxisRole::kImageSide && axis->role != AxisRole::kVolumeSide;
  });
  std::vector<AxisGroup> groups;
  if (sides.size() > 1) groups.push_back(sides);
  for (const OpenAxis* axis : axes) groups.push_back({axis});
  return groups;
}

// The size for the group's axes with which the equation holds.
std::optional<int64_t> FindSize(const SizeEquation& equation, const AxisGroup& group,
                                SymbolValues sizes) {
  const int64_t left = equation.left.Evaluate(sizes).value_or(0);
  const int64_t right = equation.right.Evaluate(sizes).value_or(0);
  const int64_t current = sizes.at(group[0]->symbol);
  const auto holds_with = [&](int64_t size) {
    for (const OpenAxis* axis : group) sizes[axis->symbol] = size;
    return Holds(equation, sizes);
  };
  // Strides let neighbouring sizes give one result. The roundest is the one that people use.
  const auto roundness = [](int64_t size) { return std::countr_zero(static_cast<uint64_t>(size)); };
  std::optional<int64_t> best;
  for (int64_t size = group[0]->role == AxisRole::kPast ? 0 : 1; size <= kLargestTried; ++size) {
    if (holds_with(size)) {
      if (!best || roundness(size) > roundness(*best)) best = size;
    } else if (best) {
      break;
    }
  }
  if (best) return best;
  // A sum, such as the length of a long cache and its new tokens, needs no search.
  const int64_t distance = std::max<int64_t>(left, 0) - std::max<int64_t>(right, 0);
  for (const int64_t step : {distance, -distance}) {
    const analysis::Size size = analysis::Size(current) + step;
    if (size.is_number() && size.number() > 0 && holds_with(size.number())) return size.number();
  }
  return std::nullopt;
}

}  // namespace

void SolveEquations(const std::vector<SizeEquation>& equations, const OpenAxes& open,
                    SymbolValues& sizes) {
  // Sizes that a number dictates come first, and then stay.
  std::vector<SizeEquation> pending = equations;
  std::stable_partition(pending.begin(), pending.end(), [](const SizeEquation& equation) {
    return equation.left.is_number() || equation.right.is_number();
  });
  std::set<std::string> settled;
  // Returns whether the equation holds afterwards.
  const auto solve = [&](const SizeEquation& equation) {
    const std::vector<AxisGroup> groups = FreeGroups(equation, open, settled);
    for (const AxisGroup& group : groups) {
      if (Holds(equation, sizes)) break;
      const std::optional<int64_t> size = FindSize(equation, group, sizes);
      for (const OpenAxis* axis : group) sizes[axis->symbol] = size.value_or(sizes[axis->symbol]);
    }
    const bool holds = Holds(equation, sizes);
    if (holds && groups.size() == 1 && (equation.left.is_number() || equation.right.is_number())) {
      settled.insert(groups[0][0]->symbol);
    }
    return holds;
  };
  for (int round = 0; round < kRounds; ++round) {
    std::vector<SizeEquation> solved;
    for (const SizeEquation& equation : pending) {
      if (solve(equation)) solved.push_back(equation);
    }
    pending = std::move(solved);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
