#include <iostream>
#include <utility>

#include "onnxlight/workbench/compare_runs.h"
#include "onnxlight/workbench/inputs.h"
#include "onnxlight/workbench/value_arguments.h"
#include "tools/command/model_file.h"
#include "tools/command/run_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

bool HoldsSavedValues(const std::string& path) {
  const std::string extension = workbench::ExtensionOf(path);
  return extension == ".npz" || extension == ".npy" ||
         wire::os::Stat(path).kind == wire::os::FileInfo::kFolder;
}

void AddWeightsOf(const CompareSettings& settings, const ModelProto& model, const Input& input,
                  workbench::InputChoice& choice) {
  if (settings.weights.empty()) return;
  workbench::AddWeights(core::runtime::RuntimeSession(model), settings.weights, input.path,
                        choice.values);
}

workbench::Comparison RunComparison(const Input& input, const CompareSettings& settings) {
  ProgressBar unused("reading");
  workbench::ComparisonOptions options;
  options.closeness = settings.closeness;
  options.backends = workbench::BackendsOf(EngineOptionsOf(input, settings, unused));
  options.expected_backends = options.backends;
  options.find_first = !settings.outputs_only;
  // Both sides hold values, and the run itself needs room.
  if (input.max_memory > 0 && std::cmp_less(input.max_memory / 4, options.max_held_bytes)) {
    options.max_held_bytes = static_cast<size_t>(input.max_memory / 4);
  }
  core::runtime::RuntimeContext rt = MakeContext(input);
  const ModelProto model = ReadModel(input, Payloads::kAll);
  workbench::InputChoice choice = ReadInputChoice(settings, model);
  const bool other_is_saved = !settings.other.empty() && HoldsSavedValues(settings.other);
  if (!settings.other.empty() && !other_is_saved) {
    Input other = input;
    other.path = settings.other;
    const ModelProto second = ReadModel(other, Payloads::kAll);
    // External weights are inputs, so they belong to the model that has more of those.
    const bool are_seconds = second.graph().input_size() > model.graph().input_size();
    AddWeightsOf(settings, are_seconds ? second : model, are_seconds ? other : input, choice);
    return workbench::CompareModels(model, second, choice, rt, options);
  }
  AddWeightsOf(settings, model, input, choice);
  const std::vector<std::string> saved =
      other_is_saved ? std::vector{settings.other} : settings.expected;
  if (saved.empty()) return workbench::CompareWithPlainKernels(model, choice, rt, options);
  return workbench::CompareWithValues(workbench::ReadSavedValues(model, saved), model, choice, rt,
                                      options);
}

}  // namespace

ExitStatus Compare(const Input& input, const CompareSettings& settings) {
  const workbench::Comparison comparison = RunComparison(input, settings);
  std::cout << comparison.ToString();
  return comparison.agrees() ? kFine : kBadInput;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
