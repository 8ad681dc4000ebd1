#include "onnxlight/analysis/check.h"

#include <set>

#include "onnxlight/analysis/check/calls.h"
#include "onnxlight/analysis/check/structure.h"
#include "onnxlight/analysis/check/types.h"
#include "onnxlight/wire/reflection.h"
#include "onnxlight/wire/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace checking {
namespace {

constexpr int64_t kIrWithFunctions = 8;

void CheckHeader(const ModelProto& model, Findings& findings) {
  const Place place("model");
  if (!model.has_ir_version()) {
    findings.Add(Breach::kFatal, place, {"it has no IR version"});
  } else if (model.ir_version() <= 0) {
    findings.Add(Breach::kTolerated, place,
                 {"IR version ", model.ir_version(), " is not positive"});
  }
  if (model.ir_version() > IR_VERSION) {
    findings.Add(Breach::kTolerated, place,
                 {"IR version ", model.ir_version(), " is newer than ", int{IR_VERSION},
                  ", the newest that we know"});
  }
  std::set<std::string_view> keys;
  for (const StringStringEntryProto& entry : model.metadata_props()) {
    if (keys.insert(entry.key()).second) continue;
    findings.Add(Breach::kTolerated, place,
                 {"metadata key ", utils::Quoted(entry.key()), " is used twice"});
  }
}

// The path to the first field of the type `string` that is not UTF-8; empty if there is none.
std::string FindBrokenText(const Message& message) {
  const wire::MessageTable& table = message._type();
  for (uint32_t number = 0; number < table.count; ++number) {
    const wire::FieldEntry& field = table.fields[number];
    const bool is_text = field.type == wire::Type::kString;
    if (!is_text && field.type != wire::Type::kMessage) continue;
    for (int index = 0, count = wire::CountValues(message, field); index < count; ++index) {
      const void* value = wire::ValueAt(message, field, index);
      const std::string inner = is_text ? "" : FindBrokenText(*static_cast<const Message*>(value));
      if (is_text ? wire::IsUtf8(wire::BytesOf(field, value)) : inner.empty()) continue;
      const std::string subscript = field.is_repeated() ? wire::Concat({"[", index, "]"}) : "";
      return wire::Concat({field.name, subscript, is_text ? "" : ".", inner});
    }
  }
  return "";
}

void CheckTrainingTensors(const ModelProto& model, Findings& findings) {
  const StorageChecker storage(model.ir_version(), findings);
  const Place place("training info");
  findings.set_unseen_by_onnx(true);
  for (const TrainingInfoProto& training : model.training_info()) {
    wire::ForEachTensor(training, [&](Message& tensor) {
      storage.Tensor(static_cast<TensorProto&>(tensor), place);
    });
  }
  findings.set_unseen_by_onnx(false);
}

void CheckStructure(const ModelProto& model, const ops::CallGraph& calls, Findings& findings) {
  if (const std::string path = FindBrokenText(model); !path.empty()) {
    findings.Add(Breach::kTolerated, Place("model"), {path, " is not UTF-8"});
  }
  OperatorChecker operators(model, calls, findings);
  StructureChecker structure(model, operators, findings);
  structure.MainGraph();
  findings.set_unseen_by_onnx(model.ir_version() < kIrWithFunctions);
  for (const FunctionProto& function : model.functions()) structure.Function(function);
  CheckTrainingTensors(model, findings);
}

}  // namespace
}  // namespace checking

CheckReport CheckModel(const ModelProto& model, const CheckOptions& options) {
  checking::Findings findings(options);
  checking::CheckHeader(model, findings);
  const ops::CallGraph calls = checking::CheckCalls(model, findings);
  checking::CheckStructure(model, calls, findings);
  if (!findings.has_fatal()) checking::CheckTypes(model, calls, findings);
  return findings.Take();
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
