#include "onnxlight/workbench/made_up_inputs.h"

#include <algorithm>
#include <set>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/workbench/made_up/demands.h"
#include "onnxlight/workbench/made_up/elements.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using analysis::SymbolValues;

// Sizes to try, for the axes that nothing settles.
struct SizeGuess {
  int64_t other;
  int64_t samples;
  int64_t image_side;
  int64_t volume_side;
  bool is_first = false;
  // Whether integers pick any row of their table, and not only 0 or 1.
  bool uses_tables = true;
};

// Some models need a single token, and some an input that outlasts their strides.
constexpr SizeGuess kLaterGuesses[] = {
    {1, 512, 224, 32}, {16, 16000, 256, 64}, {128, 16000, 640, 96}, {1, 1, 1, 1, false, false}};

int64_t GuessedSize(const OpenAxis& axis, const SizeGuess& guess) {
  if (guess.is_first && axis.usual_size) return *axis.usual_size;
  switch (axis.role) {
    case AxisRole::kBatch:
      return 1;
    case AxisRole::kChannels:
      return 3;
    case AxisRole::kImageSide:
      return guess.image_side;
    case AxisRole::kVolumeSide:
      return guess.volume_side;
    case AxisRole::kSamples:
      return guess.samples;
    default:
      return guess.other;
  }
}

NamedValues MakeInputs(const OpenAxes& open, const SymbolValues& sizes,
                       const std::map<std::string, int64_t>& table_rows, RuntimeContext& rt) {
  InputSetting setting;
  if (!open.pasts.empty()) setting.past = open.pasts[0].Evaluate(sizes).value_or(0);
  for (const OpenAxis& axis : open.axes) {
    if (axis.role == AxisRole::kSamples) setting.length = sizes.at(axis.symbol);
  }
  if (!open.tokens.empty()) setting.length = open.tokens[0].Evaluate(sizes).value_or(1);
  std::mt19937 random;  // The same inputs each time.
  NamedValues inputs;
  for (const InputAxes& input : open.inputs) {
    if (!input.is_made_up) continue;
    const std::string& name = input.port->name;
    Shape shape;
    for (const analysis::Size& size : input.shape)
      shape.push_back(size.Evaluate(sizes).value_or(1));
    const auto rows = table_rows.find(name);
    setting.table_rows = rows != table_rows.end() ? rows->second : InputSetting().table_rows;
    const auto type = static_cast<DataType>(input.port->type->tensor_type().elem_type());
    inputs[name] = MadeUpTensor(name, type, shape, setting, random, rt);
  }
  return inputs;
}

// What was made up, and what the caller can do about it.
std::string AdviceAbout(const OpenAxes& open, const SymbolValues& sizes,
                        const NamedValues& made_up) {
  constexpr size_t kMostShown = 6;  // Of a decoder's dozens, the first few tell the pattern.
  std::vector<std::string> inputs;
  for (const InputAxes& input : open.inputs) {
    if (!input.is_made_up) continue;
    const std::string& name = input.port->name;
    inputs.push_back(utils::Quoted(name) + " " + made_up.at(name).Describe());
  }
  std::vector<std::string> dims;
  for (const OpenAxis& axis : open.axes) {
    if (axis.name.empty()) continue;
    dims.push_back(wire::Concat({utils::Quoted(axis.name), "=", sizes.at(axis.symbol)}));
  }
  std::string advice = "\n  these inputs were made up: " + analysis::ListText(inputs, kMostShown);
  if (!dims.empty()) {
    advice += "\n  with the dimensions " + analysis::ListText(dims, 2 * kMostShown);
  }
  if (open.axes.empty()) return advice + "\n  give real inputs";
  return advice + "\n  choose their sizes, or give real inputs";
}

}  // namespace

NamedValues WithMadeUpInputs(const RuntimeSession& session, const InputChoice& choice,
                             RuntimeContext& rt, utils::FunctionRef<void(const NamedValues&)> run,
                             int64_t open_size) {
  for (const auto& [name, value] : choice.values) session.InputIndex(name);
  const OpenAxes open = FindOpenAxes(session, choice);
  if (std::ranges::none_of(open.inputs, &InputAxes::is_made_up)) {
    run(choice.values);
    return choice.values;
  }
  const Demands demands = FindDemands(session.model(), open);
  std::vector<SizeGuess> guesses = {{open_size, open_size, 224, 32, true}};
  guesses.insert(guesses.end(), std::begin(kLaterGuesses), std::end(kLaterGuesses));

  std::set<std::pair<SymbolValues, size_t>> tried;
  wire::Blame blame = wire::kOther;
  std::string first_error;
  for (const SizeGuess& guess : guesses) {
    SymbolValues sizes;
    for (const OpenAxis& axis : open.axes) sizes[axis.symbol] = GuessedSize(axis, guess);
    SolveEquations(demands.equations, open, sizes);
    const auto table_rows = guess.uses_tables ? demands.table_rows : Demands().table_rows;
    if (!tried.emplace(sizes, table_rows.size()).second) continue;
    NamedValues inputs;
    try {
      inputs = MakeInputs(open, sizes, table_rows, rt);
    } catch (const MemoryLimitError&) {
      if (guess.is_first) throw;
      continue;
    }
    inputs.insert(choice.values.begin(), choice.values.end());
    try {
      run(inputs);
      return inputs;
    } catch (const RunCancelled&) {
      throw;
    } catch (const MemoryLimitError&) {
      if (guess.is_first) throw;
    } catch (const std::runtime_error& error) {
      if (!guess.is_first) continue;
      blame = wire::BlameOf(error);
      first_error = error.what() + AdviceAbout(open, sizes, inputs);
    }
  }
  wire::Fail(blame, {first_error});
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
