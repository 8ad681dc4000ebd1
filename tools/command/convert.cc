#include <algorithm>
#include <ostream>

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/passes.h"
#include "tools/command/editable_model.h"
#include "tools/command/model_file.h"
#include "tools/command/write_model.h"

namespace ONNX_LIGHT_NAMESPACE::command {

namespace {

void WriteOptimized(const Input& input, const ConvertSettings& settings) {
  ir::Model model = ReadEditable(input, Payloads::kAll);
  const size_t nodes_before = CountNodes(model);
  const std::string location = DataLocationOf(model);
  const size_t frozen = settings.freeze_defaults ? passes::FreezeDefaults(model) : 0;
  onnx_kernels::RegisterKernelFunctions();
  std::vector<passes::Change> changes;
  WithPath(input, [&] { changes = passes::Optimize(model); });
  if (frozen != 0) changes.insert(changes.begin(), {"inputs made constant", frozen});
  const auto defaults = std::ranges::count_if(model.graph().initializers(), &ir::Value::is_input);
  const size_t nodes_after = CountNodes(model);
  if (!location.empty()) MoveLargeTensors(model, location, settings.save);
  WriteModel(ir::encode_model_proto(std::move(model)), input, settings);

  std::ostream& out = ReportStream(settings);
  for (const passes::Change& change : changes) out << change.what << ": " << change.count << '\n';
  if (changes.empty()) out << "nothing to optimize\n";
  if (defaults != 0) {
    out << "initializers that are also inputs, and so not constant without --freeze-defaults: "
        << defaults << '\n';
  }
  out << "nodes: " << nodes_before << " -> " << nodes_after << '\n';
}

}  // namespace

ExitStatus Convert(const Input& input, const ConvertSettings& settings) {
  const Payloads payloads = PayloadsToRead(input, settings);
  if (settings.optimize) {
    WriteOptimized(input, settings);
    return kFine;
  }
  if (settings.via_ir) {
    WriteModel(ir::encode_model_proto(ReadEditable(input, payloads)), input, settings);
    return kFine;
  }
  WriteModel(ReadModel(input, payloads), input, settings);
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
