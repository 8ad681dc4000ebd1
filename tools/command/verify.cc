#include "tools/command/verify.h"

#include <ostream>

#include "onnxlight/passes/editing.h"
#include "onnxlight/workbench/compare_runs.h"
#include "tools/command/editable_model.h"
#include "tools/command/run_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

Verifier::Verifier(const Input& input, const ConvertSettings& settings, const ir::Model& original)
    : input_(input), settings_(settings), original_(ir::encode_model_proto(original)) {
  // The sizes are left out, as the converted model declares them.
  for (auto& [name, value] : ReadInputChoice(settings, original_).values) {
    const auto renamed = settings.new_names.find(name);
    choice_.values.emplace(renamed != settings.new_names.end() ? renamed->second : name,
                           std::move(value));
  }
}

bool Verifier::Accepts(const ModelProto& converted, std::ostream& report) {
  // Values are matched by name, which would pair the wrong ones after a swap.
  if (!settings_.new_names.empty()) {
    ir::Model renamed = ir::decode_model(std::move(original_));
    passes::RenameValues(renamed, settings_.new_names);
    original_ = ir::encode_model_proto(std::move(renamed));
  }
  workbench::ComparisonOptions options;
  options.closeness = settings_.closeness;
  // The CPU backend keeps float between float16 nodes, and so would hide an overflow.
  if (settings_.float16) options.backends.clear();
  core::runtime::RuntimeContext rt = MakeContext(input_);
  workbench::Comparison comparison;
  WithPath(input_, [&] {
    comparison = workbench::CompareModels(original_, converted, choice_, rt, options);
  });
  report << comparison.ToString();
  return comparison.agrees();
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
