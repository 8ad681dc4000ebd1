#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "onnxlight/model/location.h"
#include "onnxlight/model/reference.h"
#include "onnxlight/wire/byte_block.h"
#include "tools/command/describe.h"
#include "tools/command/model_file.h"

#include "onnxlight/weights/checkpoint.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using Json = nlohmann::ordered_json;
using utils::Printable;

struct Tally {
  void Add(uint64_t size) {
    ++tensors;
    bytes += std::min(size, UINT64_MAX - bytes);
  }

  uint64_t tensors = 0;
  uint64_t bytes = 0;
};

void CountOperators(const utils::RepeatedPtrField<NodeProto>& nodes,
                    std::map<std::string, uint64_t>& counts) {
  for (const NodeProto& node : nodes) {
    ++counts[OperatorText(node)];
    for (const auto& subgraph : SubgraphsOf(node)) CountOperators(subgraph.second->node(), counts);
  }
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
    return 0;  // The check verb reports such a shape.
  }
}

// The size of a data file, or why it has none.
Json DescribeFile(const std::string& model_path, const std::string& location, const Tally& tally) {
  Json file = {{"location", location}, {"tensors", tally.tensors}, {"bytes", tally.bytes}};
  try {
    const wire::os::FileInfo info = wire::os::Stat(
        external::DataFolder::OfModel(model_path).Resolve(external::NormalLocation(location)));
    if (info.kind != wire::os::FileInfo::kRegular) throw std::runtime_error("missing");
    file["file_bytes"] = info.size;
  } catch (const std::runtime_error& error) {
    file["problem"] = error.what();
  }
  return file;
}

Json DescribeTotals(const Tally& total, const std::map<std::string, Tally>& by_type) {
  Json weights = {{"tensors", total.tensors},
                  {"bytes", total.bytes},
                  {"types", Json::array()},
                  {"files", Json::array()}};
  for (const auto& [type, tally] : by_type) {
    weights["types"].push_back(
        {{"type", type}, {"tensors", tally.tensors}, {"bytes", tally.bytes}});
  }
  return weights;
}

Json DescribeWeights(const ModelProto& model, const std::string& path) {
  Tally total;
  std::map<std::string, Tally> by_type;
  std::map<std::string, Tally> by_file;
  wire::ForEachTensor(model, [&](Message& message) {
    const auto& tensor = static_cast<const TensorProto&>(message);
    const uint64_t size = PayloadSize(tensor);
    total.Add(size);
    by_type[tensors::NameOf(tensor.data_type())].Add(size);
    if (tensor.data_location() != TensorProto::EXTERNAL) return;
    std::string location;
    for (const StringStringEntryProto& entry : tensor.external_data()) {
      if (entry.key() == "location") location = entry.value();
    }
    by_file[location].Add(size);
  });
  Json weights = DescribeTotals(total, by_type);
  for (const auto& [location, tally] : by_file)
    weights["files"].push_back(DescribeFile(path, location, tally));
  return weights;
}

Json Describe(const ModelProto& model, const std::string& path) {
  const GraphProto& graph = model.graph();
  Json info = {{"file", path},
               {"ir_version", model.ir_version()},
               {"producer_name", model.producer_name()},
               {"producer_version", model.producer_version()},
               {"graph", graph.name()}};
  for (const char* list : {"opsets", "metadata", "inputs", "outputs"}) info[list] = Json::array();
  for (const OperatorSetIdProto& opset : model.opset_import()) {
    info["opsets"].push_back(
        {{"domain", DomainText(opset.domain())}, {"version", opset.version()}});
  }
  for (const StringStringEntryProto& entry : model.metadata_props()) {
    info["metadata"].push_back({{"key", entry.key()}, {"value", entry.value()}});
  }
  // Old exporters list every weight as an input too.
  std::set<std::string_view> weights;
  for (const TensorProto& tensor : graph.initializer()) weights.insert(tensor.name());
  for (const ValueInfoProto& value : graph.input()) {
    if (weights.contains(value.name())) continue;
    info["inputs"].push_back({{"name", value.name()}, {"type", TypeText(value.type())}});
  }
  for (const ValueInfoProto& value : graph.output()) {
    info["outputs"].push_back({{"name", value.name()}, {"type", TypeText(value.type())}});
  }
  std::map<std::string, uint64_t> counts;
  CountOperators(graph.node(), counts);
  for (const FunctionProto& function : model.functions()) CountOperators(function.node(), counts);
  uint64_t nodes = 0;
  for (const auto& count : counts) nodes += count.second;
  info["nodes"] = nodes;
  info["functions"] = model.functions_size();
  info["operators"] = Json::object_t(counts.begin(), counts.end());
  info["weights"] = DescribeWeights(model, path);
  return info;
}

std::string Text(const Json& value) { return Printable(value.get<std::string>()); }

std::string TallyText(const Json& tally) {
  return CountText(tally["tensors"], "tensor") + ", " + SizeText(tally["bytes"]);
}

void PrintSection(const std::string& title,
                  const std::vector<std::pair<std::string, std::string>>& rows) {
  if (rows.empty()) return;
  size_t width = 0;
  for (const auto& row : rows) width = std::max(width, std::min<size_t>(row.first.size(), 48));
  std::cout << title << '\n' << std::left;
  for (const auto& [name, value] : rows) {
    std::cout << "  " << std::setw(static_cast<int>(width)) << name << "  " << value << '\n';
  }
}

template <class Describe>
void PrintList(const std::string& title, const Json& list, const char* key, Describe describe) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Json& item : list) rows.emplace_back(Text(item[key]), describe(item));
  PrintSection(title, rows);
}

void PrintMetadata(const Json& metadata) {
  PrintList("metadata", metadata, "key", [](const Json& entry) {
    const std::string value = entry["value"];
    return Printable(value.substr(0, 80)) + (value.size() > 80 ? "..." : "");
  });
}

void PrintWeights(const Json& weights) {
  PrintList("weights (" + TallyText(weights) + ")", weights["types"], "type", TallyText);
  PrintList("data files", weights["files"], "location", [](const Json& file) {
    return TallyText(file) + "; " +
           (file.contains("problem") ? Text(file["problem"])
                                     : "the file has " + SizeText(file["file_bytes"]));
  });
}

void PrintModel(const Json& info) {
  PrintSection(Text(info["file"]),
               {{"IR version", info["ir_version"].dump()},
                {"producer", Text(info["producer_name"]) + " " + Text(info["producer_version"])},
                {"graph", Text(info["graph"])}});
  PrintList("opsets", info["opsets"], "domain",
            [](const Json& opset) { return opset["version"].dump(); });
  PrintMetadata(info["metadata"]);
  for (const char* list : {"inputs", "outputs"}) {
    PrintList(list, info[list], "name", [](const Json& value) { return Text(value["type"]); });
  }
  std::multimap<uint64_t, std::string, std::greater<>> by_count;
  for (const auto& item : info["operators"].items()) by_count.emplace(item.value(), item.key());
  std::vector<std::pair<std::string, std::string>> operators;
  operators.reserve(by_count.size());
  for (const auto& [count, name] : by_count)
    operators.emplace_back(Printable(name), std::to_string(count));
  const std::string functions =
      info["functions"] == 0 ? "" : ", " + CountText(info["functions"], "function");
  PrintSection("operators (" + CountText(info["nodes"], "node") + functions + ")", operators);
  PrintWeights(info["weights"]);
}

Json DescribeCheckpoint(const std::string& path) {
  const auto checkpoint = weights::Checkpoint::Open(path);
  Json info = {{"file", path}, {"format", "safetensors"}};
  for (const char* list : {"metadata", "tensors"}) info[list] = Json::array();
  Tally total;
  std::map<std::string, Tally> by_type;
  std::map<const weights::SafetensorsFile*, Tally> by_file;
  for (const auto& [file, entry] : checkpoint.tensors()) {
    const std::string type = tensors::NameOf(entry->type);
    for (Tally* tally : {&total, &by_type[type], &by_file[file]}) tally->Add(entry->byte_size);
    info["tensors"].push_back({{"name", entry->name},
                               {"type", type + entry->shape.ToString()},
                               {"dtype", weights::DtypeName(entry->type)},
                               {"shape", std::vector(entry->shape.begin(), entry->shape.end())},
                               {"bytes", entry->byte_size}});
  }
  info["weights"] = DescribeTotals(total, by_type);
  std::set<std::pair<std::string, std::string>> metadata;
  for (const weights::SafetensorsFile& file : checkpoint.files()) {
    metadata.insert(file.metadata().begin(), file.metadata().end());
    info["weights"]["files"].push_back({{"location", wire::os::NameOf(file.path())},
                                        {"tensors", by_file[&file].tensors},
                                        {"bytes", by_file[&file].bytes},
                                        {"file_bytes", wire::os::Stat(file.path()).size}});
  }
  for (const auto& [key, value] : metadata) {
    info["metadata"].push_back({{"key", key}, {"value", value}});
  }
  return info;
}

void PrintCheckpoint(const Json& info) {
  PrintSection(Text(info["file"]), {{"format", Text(info["format"])}});
  PrintMetadata(info["metadata"]);
  PrintList("tensors", info["tensors"], "name",
            [](const Json& tensor) { return Text(tensor["type"]); });
  PrintWeights(info["weights"]);
}

bool IsCheckpoint(const std::string& path) {
  const std::string extension = ExtensionOf(path);
  return extension == ".safetensors" ||
         (extension == ".json" && ExtensionOf(path.substr(0, path.rfind('.'))) == ".index");
}

}  // namespace

ExitStatus Info(const Input& input, bool as_json) {
  const bool is_checkpoint = IsCheckpoint(input.path);
  const Json info = is_checkpoint ? DescribeCheckpoint(input.path)
                                  : Describe(ReadModel(input, Payloads::kSmall), input.path);
  if (as_json) {
    std::cout << info.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
  } else if (is_checkpoint) {
    PrintCheckpoint(info);
  } else {
    PrintModel(info);
  }
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
