#include "onnxlight/analysis/summary.h"

#include <set>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/model/location.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void CountOperators(const utils::RepeatedPtrField<NodeProto>& nodes, ModelSummary& summary) {
  ops::ForEachNode(nodes, [&](const NodeProto& node, int /*depth*/) {
    ++summary.nodes;
    ++summary.operators[OperatorText(node)];
  });
}

uint64_t PayloadSize(const TensorProto& tensor) {
  const tensors::TensorView view(tensor);
  if (!view.is_marked_external() && !view.has_typed_values()) {
    return tensor.raw_data().size() + wire::SkippedSize(view.raw_data());
  }
  uint64_t size = 0;
  for (const std::string& text : tensor.string_data()) size += text.size();
  try {
    return view.RawSize().value_or(size);
  } catch (const std::invalid_argument&) {
    return 0;  // The checker reports such a shape.
  }
}

DataFileSummary SummarizeFile(const std::string& model_path, const std::string& location,
                              const Tally& content) {
  DataFileSummary file{location, content, 0, ""};
  try {
    const wire::os::FileInfo info = wire::os::Stat(
        external::DataFolder::OfModel(model_path).Resolve(external::NormalLocation(location)));
    if (info.kind == wire::os::FileInfo::kRegular) {
      file.file_bytes = info.size;
    } else {
      file.problem = "missing";
    }
  } catch (const std::runtime_error& error) {
    file.problem = error.what();
  }
  return file;
}

WeightSummary SummarizeWeights(const ModelProto& model, const std::string& model_path) {
  WeightSummary weights;
  std::map<std::string, Tally> by_file;
  wire::ForEachTensor(model, [&](Message& message) {
    const auto& tensor = static_cast<const TensorProto&>(message);
    const uint64_t size = PayloadSize(tensor);
    weights.total.Add(size);
    weights.by_type[tensors::NameOf(tensor.data_type())].Add(size);
    if (tensor.data_location() != TensorProto::EXTERNAL) return;
    std::string location;
    for (const StringStringEntryProto& entry : tensor.external_data()) {
      if (entry.key() == "location") location = entry.value();
    }
    by_file[location].Add(size);
  });
  for (const auto& [location, content] : by_file) {
    weights.files.push_back(SummarizeFile(model_path, location, content));
  }
  return weights;
}

}  // namespace

ModelSummary Summarize(const ModelProto& model, const utils::PathRef& model_path) {
  const GraphProto& graph = model.graph();
  ModelSummary summary;
  // Old exporters list every weight as an input too.
  std::set<std::string_view> weights;
  for (const TensorProto& tensor : graph.initializer()) weights.insert(tensor.name());
  for (const ValueInfoProto& value : graph.input()) {
    if (weights.contains(value.name())) continue;
    summary.inputs.push_back({value.name(), TypeText(value.type())});
  }
  for (const ValueInfoProto& value : graph.output()) {
    summary.outputs.push_back({value.name(), TypeText(value.type())});
  }
  CountOperators(graph.node(), summary);
  for (const FunctionProto& function : model.functions()) CountOperators(function.node(), summary);
  summary.weights = SummarizeWeights(model, model_path.str());
  return summary;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
