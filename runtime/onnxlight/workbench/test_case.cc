#include "onnxlight/workbench/test_case.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/compare.h"
#include "onnxlight/workbench/value_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

namespace fs = std::filesystem;
using namespace core::runtime;
using wire::Fail;

constexpr int kDeepestSearch = 8;  // Links may lead in a circle.

std::vector<fs::path> Subfolders(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

bool IsDataSet(const fs::path& folder) {
  return folder.filename().string().starts_with("test_data_set_");
}

// Empty if there is none.
fs::path ModelIn(const fs::path& folder) {
  for (const char* name : {"model.onnx", "model.ort"}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return {};
}

// A case is given by its model file, or by its folder.
void FindCases(const fs::path& path, int depth, std::vector<std::string>& cases) {
  if (fs::is_regular_file(path) || !ModelIn(path).empty() ||
      std::ranges::any_of(Subfolders(path), IsDataSet)) {
    cases.push_back(path.string());
  } else if (depth < kDeepestSearch) {
    for (const fs::path& folder : Subfolders(path)) FindCases(folder, depth + 1, cases);
  }
}

Tolerance ReadTolerance(const fs::path& path) {
  const Tolerance defaults;
  if (!fs::exists(path)) return defaults;
  try {
    const auto json = nlohmann::json::parse(std::ifstream(path));
    return {json.value("rtol", defaults.rtol), json.value("atol", defaults.atol)};
  } catch (const nlohmann::json::exception& error) {
    Fail({"data.json: ", utils::Printable(error.what())});
  }
}

// Reads PREFIX0.pb, PREFIX1.pb and so on, for as many ports as there are files.
std::vector<Value> ReadNumbered(const fs::path& prefix, const std::vector<Port>& ports) {
  std::vector<Value> values;
  while (true) {
    const std::string path = wire::Concat({prefix.string(), values.size(), ".pb"});
    if (!fs::exists(path)) return values;
    if (values.size() == ports.size())
      Fail({"the model has no place for ", utils::Printable(path)});
    values.push_back(ReadValue(path, ports[values.size()].type));
  }
}

void RunDataSet(const RuntimeSession& session, RuntimeContext& rt, const fs::path& folder,
                Tolerance tolerance) {
  std::vector<Port> ports = session.inputs();
  // Files for the inputs that have an initializer are mostly left out.
  if (!fs::exists(folder / wire::Concat({"input_", std::ssize(ports) - 1, ".pb"}))) {
    std::stable_partition(ports.begin(), ports.end(),
                          [](const Port& port) { return !port.has_default; });
  }
  NamedValues inputs;
  size_t next = 0;
  for (Value& value : ReadNumbered(folder / "input_", ports)) {
    inputs[ports[next++].name] = std::move(value);
  }
  const std::vector<Value> expected = ReadNumbered(folder / "output_", session.outputs());
  if (expected.size() != session.outputs().size())
    Fail({"output_", expected.size(), ".pb is missing"});
  const NamedValues outputs = session.Run(inputs, rt);
  for (size_t index = 0; index < expected.size(); ++index) {
    const std::string& name = session.outputs()[index].name;
    const std::string difference = DescribeDifference(outputs.at(name), expected[index], tolerance);
    if (!difference.empty()) Fail({"output ", utils::Quoted(name), ": ", difference});
  }
}

void RunCase(const fs::path& path, RuntimeContext& rt, const EngineOptions& options,
             TestResult& result) {
  const bool is_file = fs::is_regular_file(path);
  const fs::path folder = is_file ? fs::absolute(path).parent_path() : path;
  const fs::path model = is_file ? path : ModelIn(path);
  if (model.empty()) Fail({"it has no model.onnx"});
  std::vector<fs::path> sets = Subfolders(folder);
  std::erase_if(sets, std::not_fn(IsDataSet));
  if (sets.empty()) Fail({"it has no test_data_set_0"});
  const Tolerance tolerance = ReadTolerance(folder / "data.json");
  const RuntimeSession session = OpenSession(model, rt, options);
  for (const fs::path& set : sets) {
    try {
      RunDataSet(session, rt, set, tolerance);
    } catch (const std::exception& error) {
      result.failure = utils::Printable(set.filename().string()) + ": " + error.what();
      break;
    }
  }
  result.warnings = session.Warnings();
}

}  // namespace

std::vector<std::string> FindTestCases(const utils::PathRef& path) {
  const std::string shown = utils::Printable(path.str());
  if (!fs::exists(path.str())) Fail(wire::kBadInput, {shown, ": there is no such folder"});
  std::vector<std::string> cases;
  FindCases(path.str(), 0, cases);
  if (cases.empty()) Fail(wire::kBadInput, {shown, ": no folder in it has a model.onnx"});
  return cases;
}

TestResult RunTestCase(const utils::PathRef& path, RuntimeContext& rt,
                       const EngineOptions& options) {
  TestResult result;
  try {
    RunCase(path.str(), rt, options, result);
  } catch (const std::exception& error) {
    result.failure = error.what();
  }
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
