#include "onnxlight/workbench/test_case.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/compare.h"
#include "onnxlight/workbench/files/file_bytes.h"
#include "onnxlight/workbench/value_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

namespace os = wire::os;
using namespace core::runtime;
using wire::Fail;

constexpr int kDeepestSearch = 8;  // Links may lead in a circle.

bool IsPresent(const std::string& path) { return os::Stat(path).kind != os::FileInfo::kMissing; }
bool IsRegular(const std::string& path) { return os::Stat(path).kind == os::FileInfo::kRegular; }

std::vector<std::string> Subfolders(const std::string& folder) {
  os::File::OpenToRead(folder);  // One that cannot be read must not pass for empty.
  std::vector<std::string> folders;
  for (const std::string& name : os::ListFolder(folder)) {
    if (name == "." || name == "..") continue;
    std::string path = os::Join(folder, name);
    if (os::Stat(path).kind == os::FileInfo::kFolder) folders.push_back(std::move(path));
  }
  std::ranges::sort(folders);
  return folders;
}

bool IsDataSet(const std::string& folder) {
  return os::NameOf(folder).starts_with("test_data_set_");
}

// Empty if there is none.
std::string ModelIn(const std::string& folder) {
  for (const char* name : {"model.onnx", "model.ort"}) {
    if (IsPresent(os::Join(folder, name))) return os::Join(folder, name);
  }
  return {};
}

// A case is given by its model file, or by its folder.
void FindCases(const std::string& path, int depth, std::vector<std::string>& cases) {
  if (IsRegular(path) || !ModelIn(path).empty() ||
      std::ranges::any_of(Subfolders(path), IsDataSet)) {
    cases.push_back(path);
  } else if (depth < kDeepestSearch) {
    for (const std::string& folder : Subfolders(path)) FindCases(folder, depth + 1, cases);
  }
}

Tolerance ReadTolerance(const std::string& path) {
  const Tolerance defaults;
  if (!IsPresent(path)) return defaults;
  try {
    const utils::MemoryRange content = ReadAllBytes(path);
    const auto json = nlohmann::json::parse(content.bytes);
    return {json.value("rtol", defaults.rtol), json.value("atol", defaults.atol)};
  } catch (const nlohmann::json::exception& error) {
    Fail({"data.json: ", utils::Printable(error.what())});
  }
}

// Reads PREFIX0.pb, PREFIX1.pb and so on, for as many ports as there are files.
std::vector<Value> ReadNumbered(const std::string& prefix, const std::vector<Port>& ports) {
  std::vector<Value> values;
  while (true) {
    const std::string path = wire::Concat({prefix, values.size(), ".pb"});
    if (!IsPresent(path)) return values;
    if (values.size() == ports.size())
      Fail({"the model has no place for ", utils::Printable(path)});
    values.push_back(ReadValue(path, ports[values.size()].type));
  }
}

void RunDataSet(const RuntimeSession& session, RuntimeContext& rt, const std::string& folder,
                Tolerance tolerance) {
  std::vector<Port> ports = session.inputs();
  // Files for the inputs that have an initializer are mostly left out.
  if (!IsPresent(os::Join(folder, wire::Concat({"input_", std::ssize(ports) - 1, ".pb"})))) {
    std::stable_partition(ports.begin(), ports.end(),
                          [](const Port& port) { return !port.has_default; });
  }
  NamedValues inputs;
  size_t next = 0;
  for (Value& value : ReadNumbered(os::Join(folder, "input_"), ports)) {
    inputs[ports[next++].name] = std::move(value);
  }
  const std::vector<Value> expected = ReadNumbered(os::Join(folder, "output_"), session.outputs());
  if (expected.size() != session.outputs().size())
    Fail({"output_", expected.size(), ".pb is missing"});
  const NamedValues outputs = session.Run(inputs, rt);
  for (size_t index = 0; index < expected.size(); ++index) {
    const std::string& name = session.outputs()[index].name;
    const std::string difference = DescribeDifference(outputs.at(name), expected[index], tolerance);
    if (!difference.empty()) Fail({"output ", utils::Quoted(name), ": ", difference});
  }
}

void RunCase(const std::string& path, RuntimeContext& rt, const EngineOptions& options,
             TestResult& result) {
  const bool is_file = IsRegular(path);
  const std::string folder = is_file ? os::FolderOf(path) : path;
  const std::string model = is_file ? path : ModelIn(path);
  if (model.empty()) Fail({"it has no model.onnx"});
  std::vector<std::string> sets = Subfolders(folder);
  std::erase_if(sets, std::not_fn(IsDataSet));
  if (sets.empty()) Fail({"it has no test_data_set_0"});
  const Tolerance tolerance = ReadTolerance(os::Join(folder, "data.json"));
  const RuntimeSession session = OpenSession(model, rt, options);
  for (const std::string& set : sets) {
    try {
      RunDataSet(session, rt, set, tolerance);
    } catch (const std::exception& error) {
      result.failure = utils::Printable(os::NameOf(set)) + ": " + error.what();
      break;
    }
  }
  result.warnings = session.Warnings();
}

}  // namespace

std::vector<std::string> FindTestCases(const utils::PathRef& path) {
  const std::string shown = utils::Printable(path.str());
  if (!IsPresent(path.str())) Fail(wire::kBadInput, {shown, ": there is no such folder"});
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
