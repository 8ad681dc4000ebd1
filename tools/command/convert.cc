#include <ostream>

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
  std::vector<passes::Change> changes;
  WithPath(input, [&] { changes = passes::Optimize(model); });
  const size_t nodes_after = CountNodes(model);
  if (!location.empty()) MoveLargeTensors(model, location, settings.save);
  WriteModel(ir::encode_model_proto(std::move(model)), input, settings);

  std::ostream& out = ReportStream(settings);
  for (const passes::Change& change : changes) out << change.what << ": " << change.count << '\n';
  if (changes.empty()) out << "nothing to optimize\n";
  out << "nodes: " << nodes_before << " -> " << nodes_after << '\n';
}

}  // namespace

ExitStatus Convert(const Input& input, const ConvertSettings& settings) {
  const Payloads payloads = WritesInline(settings) ? Payloads::kAll : Payloads::kInline;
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
