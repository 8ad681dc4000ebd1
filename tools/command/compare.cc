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
  if (!settings.weights.empty()) {
    workbench::AddWeights(core::runtime::RuntimeSession(model), settings.weights, input.path,
                          choice.values);
  }

  std::vector<std::string> saved = settings.expected;
  if (!settings.other.empty() && HoldsSavedValues(settings.other)) saved.push_back(settings.other);
  if (!saved.empty()) {
    return workbench::CompareWithValues(workbench::ReadSavedValues(model, saved), model, choice, rt,
                                        options);
  }
  if (settings.other.empty()) {
    if (options.backends.empty()) {
      wire::Fail(
          {"without the CPU backend there is nothing to compare one model with; name a "
           "second model or saved values"});
    }
    options.expected_backends.clear();
    return workbench::CompareModels(model, model, choice, rt, options);
  }
  Input other = input;
  other.path = settings.other;
  return workbench::CompareModels(model, ReadModel(other, Payloads::kAll), choice, rt, options);
}

}  // namespace

ExitStatus Compare(const Input& input, const CompareSettings& settings) {
  const workbench::Comparison comparison = RunComparison(input, settings);
  std::cout << comparison.ToString();
  return comparison.agrees() ? kFine : kBadInput;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
