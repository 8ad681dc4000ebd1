// Runs cases in the ONNX test layout: a model, and test_data_set_K/input_N.pb and output_N.pb.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/workbench/engine.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The cases at or under `path`, in the order of their names. A case is its folder, or its model
// file. Throws utils::BadInputError if there is none.
ONNX_LIGHT_WORKBENCH_API std::vector<std::string> FindTestCases(const utils::PathRef& path);

// The outcome of one case. Its texts are safe to print.
struct TestResult {
  // Whether the case ran, and each output of each of its data sets was as expected.
  bool passed() const { return failure.empty(); }

  std::string failure;  // The first output that differs, or why the case could not run.
  std::vector<std::string> warnings;  // Those of the session.
};

// Compares at the tolerances of the case's data.json, or else the default ones. It does not throw.
ONNX_LIGHT_WORKBENCH_API TestResult RunTestCase(const utils::PathRef& path,
                                                core::runtime::RuntimeContext& rt,
                                                const EngineOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
