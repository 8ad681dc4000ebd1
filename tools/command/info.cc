#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/runnable.h"
#include "tools/command/info_json.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using analysis::CountText;
using analysis::SizeText;
using utils::Printable;

// A title, and two columns under it. One with no rows is left out.
class Section {
 public:
  explicit Section(const std::string& title) : title_(Printable(title)) {}

  Section& Add(const std::string& name, const std::string& value) {
    rows_.emplace_back(Printable(name), Printable(value));
    return *this;
  }

  void Print() const {
    if (rows_.empty()) return;
    constexpr size_t kWidestName = 48;
    size_t width = 0;
    for (const auto& row : rows_) width = std::max(width, std::min(row.first.size(), kWidestName));
    std::cout << title_ << '\n' << std::left;
    for (const auto& [name, value] : rows_) {
      std::cout << "  " << std::setw(static_cast<int>(width)) << name << "  " << value << '\n';
    }
  }

 private:
  std::string title_;
  std::vector<std::pair<std::string, std::string>> rows_;
};

std::string TallyText(const analysis::Tally& tally) {
  return CountText(tally.tensors, "tensor") + ", " + SizeText(tally.bytes);
}

std::string Shortened(const std::string& value) {
  constexpr size_t kLongest = 80;
  return value.size() > kLongest ? value.substr(0, kLongest) + "..." : value;
}

template <class Item>
void PrintTypes(const char* title, const std::vector<Item>& items) {
  Section section(title);
  for (const Item& item : items) section.Add(item.name, item.type);
  section.Print();
}

void PrintWeights(const analysis::WeightSummary& weights) {
  Section types("weights (" + TallyText(weights.total) + ")");
  for (const auto& [type, tally] : weights.by_type) types.Add(type, TallyText(tally));
  types.Print();
  Section files("data files");
  for (const analysis::DataFileSummary& file : weights.files) {
    const std::string state =
        file.problem.empty() ? "the file has " + SizeText(file.file_bytes) : file.problem;
    files.Add(file.location, TallyText(file.content) + "; " + state);
  }
  files.Print();
}

void PrintOperators(const analysis::ModelSummary& summary, int function_count) {
  std::multimap<uint64_t, std::string, std::greater<>> by_count;
  for (const auto& [name, count] : summary.operators) by_count.emplace(count, name);
  const std::string functions =
      function_count == 0 ? "" : ", " + CountText(function_count, "function");
  Section operators("operators (" + CountText(summary.nodes, "node") + functions + ")");
  for (const auto& [count, name] : by_count) operators.Add(name, std::to_string(count));
  operators.Print();
}

// Such as "25530472 (25.5 M)".
std::string LargeNumberText(uint64_t number) {
  constexpr std::pair<double, const char*> kUnits[] = {
      {1e12, "T"}, {1e9, "G"}, {1e6, "M"}, {1e3, "K"}};
  for (const auto& [size, unit] : kUnits) {
    const double scaled = static_cast<double>(number) / size;
    if (scaled >= 0.9995) return absl::StrFormat("%d (%.3g %s)", number, scaled, unit);
  }
  return std::to_string(number);
}

void PrintCost(const workbench::ModelCost& cost) {
  Section section("cost");
  section.Add("parameters", LargeNumberText(cost.parameters));
  if (cost.multiply_adds) {
    section.Add("multiply-adds", LargeNumberText(*cost.multiply_adds)).Print();
    return;
  }
  std::string count = cost.formula;
  if (count.empty()) {
    count = "unknown for " + CountText(cost.open_nodes, "node");
    if (cost.known_multiply_adds > 0) {
      count += "; the others have " + LargeNumberText(cost.known_multiply_adds);
    }
  }
  section.Add("multiply-adds", count);
  if (cost.open_dims.empty()) {
    section.Add("left open by",
                "sizes that the graph does not settle; --shape sets those of inputs");
  } else {
    section.Add("left open by",
                absl::StrJoin(cost.open_dims, ", ") + "; set them with --dim or --shape");
  }
  section.Print();
}

void PrintUnsupported(const std::map<std::string, uint64_t>& operators) {
  Section section("unsupported operators");
  for (const auto& [name, count] : operators) section.Add(name, std::to_string(count));
  section.Print();
}

void PrintModel(const std::string& path, const ModelProto& model,
                const analysis::ModelSummary& summary) {
  Section(path)
      .Add("IR version", std::to_string(model.ir_version()))
      .Add("producer", model.producer_name() + " " + model.producer_version())
      .Add("graph", model.graph().name())
      .Print();
  Section opsets("opsets");
  for (const OperatorSetIdProto& opset : model.opset_import()) {
    opsets.Add(analysis::DomainText(opset.domain()), std::to_string(opset.version()));
  }
  opsets.Print();
  Section metadata("metadata");
  for (const StringStringEntryProto& entry : model.metadata_props()) {
    metadata.Add(entry.key(), Shortened(entry.value()));
  }
  metadata.Print();
  PrintTypes("inputs", summary.inputs);
  PrintTypes("outputs", summary.outputs);
  PrintOperators(summary, model.functions_size());
  PrintWeights(summary.weights);
}

void PrintCheckpoint(const std::string& path, const workbench::CheckpointSummary& summary) {
  Section(path).Add("format", "safetensors").Print();
  Section metadata("metadata");
  for (const auto& [key, value] : summary.metadata) metadata.Add(key, Shortened(value));
  metadata.Print();
  PrintTypes("tensors", summary.tensors);
  PrintWeights(summary.weights);
}

void DescribeCheckpoint(const std::string& path, bool as_json) {
  const workbench::CheckpointSummary summary = workbench::SummarizeCheckpoint(path);
  if (!as_json) return PrintCheckpoint(path, summary);
  std::cout << InfoJson(path, summary) << '\n';
}

// A copy in which the graph has only its name.
ModelProto HeadOf(ModelProto& model) {
  GraphProto graph;
  graph.set_name(model.graph().name());
  model.mutable_graph()->Swap(&graph);
  ModelProto head = model;
  model.mutable_graph()->Swap(&graph);
  return head;
}

void DescribeModel(const Input& input, const InfoSettings& settings) {
  ModelProto model = ReadModel(input, Payloads::kSmall);
  const analysis::ModelSummary summary = analysis::Summarize(model, input.path);
  const std::map<std::string, uint64_t> unsupported = workbench::FindUnsupportedOperators(model);
  const ModelProto head = HeadOf(model);
  const workbench::ModelCost cost = workbench::CountCost(std::move(model), settings.sizes);
  if (settings.as_json) {
    std::cout << InfoJson(input.path, head, summary, cost, unsupported) << '\n';
    return;
  }
  PrintModel(input.path, head, summary);
  PrintCost(cost);
  PrintUnsupported(unsupported);
}

}  // namespace

ExitStatus Info(const Input& input, const InfoSettings& settings) {
  if (workbench::IsCheckpointFile(input.path)) {
    DescribeCheckpoint(input.path, settings.as_json);
  } else {
    DescribeModel(input, settings);
  }
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
