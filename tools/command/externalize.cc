#include "onnxlight/passes/externalize.h"

#include <algorithm>
#include <iostream>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/program.h"
#include "tools/command/deferred_signals.h"
#include "tools/command/model_file.h"
#include "tools/command/progress_bar.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

// A name that has * or [ in it also matches itself.
bool Matches(const std::string& pattern, const std::string& name) {
  return pattern == name || wire::os::MatchesPattern(pattern, name);
}

passes::ExternalizeOptions ChoiceOf(const ExternalizeSettings& settings, const GraphProto& graph) {
  passes::ExternalizeOptions options;
  for (const std::string& pattern : settings.patterns) {
    const auto matches = [&](const TensorProto& tensor) { return Matches(pattern, tensor.name()); };
    if (std::ranges::none_of(graph.initializer(), matches)) {
      wire::Fail({"no initializer matches the wildcard pattern ", utils::Quoted(pattern)});
    }
  }
  if (!settings.patterns.empty()) {
    options.min_size = 0;
    options.accepts = [&](const std::string& name) {
      return std::ranges::any_of(
          settings.patterns, [&](const std::string& pattern) { return Matches(pattern, name); });
    };
  }
  if (settings.min_size >= 0) options.min_size = static_cast<uint64_t>(settings.min_size);
  return options;
}

}  // namespace

ExitStatus Externalize(const Input& input, const ExternalizeSettings& settings) {
  ModelProto model = ReadModel(input, Payloads::kAll);
  passes::Externalized result;
  try {
    result = passes::Externalize(model, ChoiceOf(settings, model.graph()));
  } catch (const std::runtime_error& error) {
    wire::Fail({utils::Printable(input.path), ": ", error.what()});
  }
  for (const auto& [name, cause] : result.kept) {
    std::cerr << "onnxlight: note: " << utils::Quoted(name) << " stays in the model: " << cause
              << '\n';
  }

  std::vector<std::string> files;
  {
    const DeferredSignals signals;
    ProgressBar bar("writing");
    weights::SaveOptions options;
    options.max_shard_size = static_cast<uint64_t>(settings.max_shard_size);
    options.in_place = input.in_place;
    options.progress_callback = [&](uint64_t done, uint64_t total) {
      DeferredSignals::ThrowIfAny();
      bar.Update(done, total);
    };
    files = passes::SaveExternalized(std::move(model), result.weights, settings.folder, options);
  }
  uint64_t bytes = 0;
  for (const TensorProto& tensor : result.weights) {
    bytes += tensors::TensorView(tensor).RawSize().value_or(0);
  }
  std::cout << "moved " << analysis::CountText(result.weights.size(), "tensor") << ", "
            << analysis::SizeText(bytes) << "; wrote in " << utils::Printable(settings.folder)
            << ":\n";
  for (const std::string& file : files) std::cout << "  " << file << '\n';
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
