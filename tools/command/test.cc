#include <iostream>

#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/test_case.h"
#include "tools/command/errors.h"
#include "tools/command/run_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

workbench::TestResult RunCase(const Input& input, const std::string& path,
                              const KernelSettings& kernels, core::runtime::RuntimeContext& rt) {
  ProgressBar bar("reading");
  return workbench::RunTestCase(path, rt, EngineOptionsOf(input, kernels, bar));
}

}  // namespace

ExitStatus Test(const Input& input, const std::vector<std::string>& paths,
                const KernelSettings& kernels) {
  std::vector<std::string> cases;
  for (const std::string& path : paths) {
    const std::vector<std::string> found = workbench::FindTestCases(path);
    cases.insert(cases.end(), found.begin(), found.end());
  }
  core::runtime::RuntimeContext rt = MakeContext(input);
  size_t failed = 0;
  for (const std::string& path : cases) {
    const workbench::TestResult result = RunCase(input, path, kernels, rt);
    PrintWarnings(path, result.warnings);
    if (result.passed()) continue;
    ++failed;
    std::cout << "FAILED " << utils::Printable(path) << ": " << WithFlagHint(result.failure)
              << std::endl;
  }
  std::cout << cases.size() - failed << " passed, " << failed << " failed\n";
  return failed == 0 ? kFine : kBadInput;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
