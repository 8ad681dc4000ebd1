#include "tools/command/info_json.h"

#include <nlohmann/json.hpp>

#include "onnxlight/analysis/wording.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using Json = nlohmann::ordered_json;

Json WeightsJson(const analysis::WeightSummary& weights) {
  Json json = {{"tensors", weights.total.tensors},
               {"bytes", weights.total.bytes},
               {"types", Json::array()},
               {"files", Json::array()}};
  for (const auto& [type, tally] : weights.by_type) {
    json["types"].push_back({{"type", type}, {"tensors", tally.tensors}, {"bytes", tally.bytes}});
  }
  for (const analysis::DataFileSummary& file : weights.files) {
    Json entry = {{"location", file.location},
                  {"tensors", file.content.tensors},
                  {"bytes", file.content.bytes}};
    if (file.problem.empty()) {
      entry["file_bytes"] = file.file_bytes;
    } else {
      entry["problem"] = file.problem;
    }
    json["files"].push_back(std::move(entry));
  }
  return json;
}

Json PortsJson(const std::vector<analysis::PortSummary>& ports) {
  Json json = Json::array();
  for (const auto& [name, type] : ports) json.push_back({{"name", name}, {"type", type}});
  return json;
}

Json MultiplyAddsJson(const workbench::ModelCost& cost) {
  return {{"known", cost.known_multiply_adds},
          {"by_operator", Json::object_t(cost.by_operator.begin(), cost.by_operator.end())},
          {"open_nodes", cost.open_nodes},
          {"open_dims", cost.open_dims},
          {"formula", cost.formula}};
}

// In ASCII, so that no name can act on a terminal.
std::string Dumped(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

std::string InfoJson(const std::string& path, const ModelProto& model,
                     const analysis::ModelSummary& summary, const workbench::ModelCost& cost,
                     const std::map<std::string, uint64_t>& unsupported) {
  Json info = {{"file", path},
               {"ir_version", model.ir_version()},
               {"producer_name", model.producer_name()},
               {"producer_version", model.producer_version()},
               {"graph", model.graph().name()},
               {"opsets", Json::array()},
               {"metadata", Json::array()},
               {"inputs", PortsJson(summary.inputs)},
               {"outputs", PortsJson(summary.outputs)},
               {"nodes", summary.nodes},
               {"functions", model.functions_size()},
               {"operators", Json::object_t(summary.operators.begin(), summary.operators.end())},
               {"unsupported_operators", Json::object_t(unsupported.begin(), unsupported.end())},
               {"parameters", cost.parameters},
               {"multiply_adds", cost.multiply_adds ? Json(*cost.multiply_adds) : Json()},
               {"multiply_adds_detail", MultiplyAddsJson(cost)},
               {"weights", WeightsJson(summary.weights)}};
  for (const OperatorSetIdProto& opset : model.opset_import()) {
    info["opsets"].push_back(
        {{"domain", analysis::DomainText(opset.domain())}, {"version", opset.version()}});
  }
  for (const StringStringEntryProto& entry : model.metadata_props()) {
    info["metadata"].push_back({{"key", entry.key()}, {"value", entry.value()}});
  }
  return Dumped(info);
}

std::string InfoJson(const std::string& path, const workbench::CheckpointSummary& summary) {
  Json info = {{"file", path},
               {"format", "safetensors"},
               {"metadata", Json::array()},
               {"tensors", Json::array()},
               {"weights", WeightsJson(summary.weights)}};
  for (const auto& [key, value] : summary.metadata) {
    info["metadata"].push_back({{"key", key}, {"value", value}});
  }
  for (const workbench::StoredTensor& tensor : summary.tensors) {
    info["tensors"].push_back({{"name", tensor.name},
                               {"type", tensor.type},
                               {"dtype", tensor.dtype},
                               {"shape", tensor.shape},
                               {"bytes", tensor.bytes}});
  }
  return Dumped(info);
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
